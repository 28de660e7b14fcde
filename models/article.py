"""An article as the method sees it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Article:
    pmid: int
    title: str
    abstract: str = ""
    headings: tuple[str, ...] = ()  # descriptor UIs
    journal: str = ""  # NLM's unique id of the journal
    year: int | None = None
    keywords: tuple[str, ...] = ()  # the authors' own

    @property
    def text(self) -> str:
        return f"{self.title} {self.abstract}".strip()
