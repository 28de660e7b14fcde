"""The two searches for leads: one for all of MeSH's subordinate concepts, and a wider one for a few."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from pnrelabel.models.article import Article
from pnrelabel.models.candidates import Target
from pnrelabel.models.label import Label, concept_label
from pnrelabel.models.leads.lead import FAINT, STRONG, Lead
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.weak.occurrences import Mentions, OccurrenceFinder
from pnrelabel.models.weak.own_terms import OwnTerms

if TYPE_CHECKING:
    from pnrelabel.models.vectors.table import Vectors

Mentioned = Mapping[int, Iterable[Mentions]]  # by PMID


class _Search:
    def __init__(self, vocabulary: Vocabulary, vectors: "Vectors | None", labels: Sequence[Label]) -> None:
        self._uis = {label.ui for label in labels}
        self._holders = {vocabulary.holders[ui].ui for ui in self._uis if ui in vocabulary.holders}
        self._text_pass = None
        if vectors:
            from pnrelabel.models.leads.text_pass import TextPass  # imports SciPy and LightGBM

            self._text_pass = TextPass(vocabulary, vectors, labels)

    def _own(self, found: Mapping[str, str]) -> dict[str, str]:
        return {ui: reason for ui, reason in found.items() if ui in self._uis}

    def _leads(self, articles: Sequence[Article], named: Sequence[Mapping[str, str]]) -> Iterable[Lead]:
        rows = [row for row, article in enumerate(articles) if named[row] or not article.headings]
        if self._text_pass:
            return self._text_pass.leads([articles[row] for row in rows], [named[row] for row in rows])
        return (Lead(ui, articles[row].pmid, reason, None) for row in rows for ui, reason in named[row].items())


class CommonSearch(_Search):
    """An article without headings can lead to any concept. One with headings must have the concept in its title."""

    def __init__(self, vocabulary: Vocabulary, vectors: "Vectors | None", finder: OccurrenceFinder) -> None:
        uis = [ui for ui, concept in vocabulary.concepts.items() if concept.subordinate]
        super().__init__(vocabulary, vectors, [concept_label(vocabulary, ui) for ui in uis])
        self._vocabulary, self._finder = vocabulary, finder

    def leads(self, articles: Sequence[Article], mentioned: Mentioned) -> Iterator[Lead]:
        least = {article.pmid: STRONG if article.headings else FAINT for article in articles}
        named = [self._named(article, mentioned.get(article.pmid, ())) for article in articles]
        return (lead for lead in self._leads(articles, named) if lead.score is None or lead.score >= least[lead.pmid])

    def _named(self, article: Article, mentions: Iterable[Mentions]) -> dict[str, str]:
        if not article.headings:
            return self._own(self._finder.find(article, mentions, self._holders))
        if not self._text_pass:
            return {}
        in_title = self._own(self._finder.find(Article(article.pmid, article.title), (), self._holders))
        above = self._finder.above(article) if in_title else ()
        return {ui: reason for ui, reason in in_title.items() if self._vocabulary.holders[ui].ui not in above}


class WideSearch(_Search):
    """Every article that names one of these concepts, whatever its headings: their hosts are only someone's guess."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        vectors: "Vectors | None",
        finder: Callable[[], OccurrenceFinder],
        targets: Sequence[Target],
    ) -> None:
        """The finder takes seconds to build, and is asked for only if one of the concepts is MeSH's."""
        super().__init__(vocabulary, vectors, [target.label for target in targets])
        self._finder = finder() if self._holders else None
        self._own_terms = OwnTerms({t.label.ui: t.definition.wordings for t in targets if t.definition})

    def leads(self, articles: Sequence[Article], mentioned: Mentioned) -> Iterator[Lead]:
        named = [self._named(article, mentioned.get(article.pmid, ())) for article in articles]
        return (lead for lead in self._leads(articles, named) if lead.reason or (lead.score or 0) >= FAINT)

    def _named(self, article: Article, mentions: Iterable[Mentions]) -> dict[str, str]:
        by_mesh = self._finder.find(article, mentions, self._holders) if self._finder else {}
        return self._own_terms.find(article) | self._own(by_mesh)
