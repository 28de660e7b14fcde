"""CO for one article: which provider speaks for which concept, and which finds are worth keeping."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import dataclass

from pnrelabel.models.article import Article
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.text.words import Memo
from pnrelabel.models.weak.concept_occurrence import Matcher
from pnrelabel.models.weak.matching.coding import BREAK


@dataclass(frozen=True, slots=True)
class Mentions:
    """What one SemMedDB load says of one article."""

    cuis: Collection[int]
    known: Collection[int]  # every CUI that the load holds for any article


def by_terms(matcher: Matcher, article: Article, among: Set[str] | None = None) -> dict[str, str]:
    """Concept -> reason."""
    prose = article.text
    text = BREAK.join([prose, *article.keywords])
    return {
        ui: f"{'term' if start < len(prose) else 'keyword'}: {text[start:end]}"
        for ui, (start, end) in matcher.find(text, among).items()
    }


class OccurrenceFinder:
    def __init__(self, vocabulary: Vocabulary, cuis: Mapping[str, Collection[int]]) -> None:
        self._vocabulary = vocabulary
        self._hosts = Memo(self._find_hosts)
        self._matcher = Matcher(
            vocabulary.concepts.values(), self._hosts.__getitem__, lambda ui: vocabulary.holders[ui].concepts
        )
        self._cuis = cuis
        self._concepts: dict[int, list[str]] = defaultdict(list)
        for concept_ui in vocabulary.concepts:
            for cui in cuis.get(concept_ui, ()):
                self._concepts[cui].append(concept_ui)
        self._lineage = Memo[str, frozenset[str]](
            lambda ui: vocabulary.lineage(ui) if ui in vocabulary.descriptors else frozenset()
        )

    def above(self, article: Article) -> set[str]:
        """Its headings and their ancestors."""
        return set[str]().union(*map(self._lineage.__getitem__, article.headings))

    def find(
        self, article: Article, mentions: Iterable[Mentions] = (), hosts: Set[str] | None = None
    ) -> dict[str, str]:
        """Concept -> reason, for those of the hosts that occur in the article. By default the hosts are `above` it."""
        above = self.above(article) if hosts is None else hosts
        found = by_terms(self._matcher, article, above)
        from_semmeddb: dict[str, str] = {}
        for load in mentions:
            found = {ui: why for ui, why in found.items() if not any(c in load.known for c in self._cuis.get(ui, ()))}
            from_semmeddb |= {ui: f"SemMedDB: C{cui:07d}" for cui in load.cuis for ui in self._concepts.get(cui, ())}
        return found | {ui: why for ui, why in from_semmeddb.items() if not above.isdisjoint(self._hosts[ui])}

    def _find_hosts(self, concept_ui: str) -> tuple[str, ...]:
        holder = self._vocabulary.holders[concept_ui]
        stands_in = concept_ui == holder.preferred.ui and self._vocabulary.is_leaf(holder.ui)
        return (holder.ui, *self._vocabulary.parents(holder.ui)) if stands_in else (holder.ui,)
