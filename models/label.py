"""A label is a concept, with the descriptors whose articles can have it."""

from dataclasses import dataclass, replace
from typing import Literal

from pnrelabel.models.article import Article
from pnrelabel.models.mesh.vocabulary import Concept, Vocabulary

TERMS_READ = 4


@dataclass(frozen=True, slots=True)
class Label:
    concept: Concept
    name: str
    hosts: tuple[str, ...]
    host_name: str
    # Set when a descriptor stands in for a subordinate concept. NLM's heading is then the gold.
    gold: str | None = None

    @property
    def ui(self) -> str:
        return self.concept.ui

    def text(self, style: Literal["name", "terms"]) -> str:
        """What the encoder reads."""
        if style == "name":
            return self.name
        terms = dict.fromkeys([self.name, *(term.text for term in self.concept.terms if not term.permuted)])
        return f"{'; '.join(list(terms)[:TERMS_READ])} ({self.host_name})"

    def hide_gold(self, article: Article) -> Article:
        """The article as NLM would have indexed it, were this label only a concept of its host."""
        if self.gold not in article.headings:
            return article
        return replace(article, headings=tuple(sorted({*article.headings, self.hosts[0]} - {self.gold})))


def concept_label(vocabulary: Vocabulary, concept_ui: str) -> Label:
    concept, host = vocabulary.concepts[concept_ui], vocabulary.holders[concept_ui]
    return Label(concept, concept.name, (host.ui,), host.name)


def stand_in(vocabulary: Vocabulary, descriptor_ui: str, hosts: tuple[str, ...]) -> Label:
    """Treat a descriptor as a subordinate concept of `hosts`."""
    descriptor = vocabulary.descriptors[descriptor_ui]
    host_name = vocabulary.descriptors[hosts[0]].name
    return Label(descriptor.preferred, descriptor.name, hosts, host_name, gold=descriptor_ui)
