"""CO for one article: which provider speaks for which concept, and which finds are worth keeping."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from pnrelabel.models.article import Article
from pnrelabel.models.concept_occurrence import Matcher
from pnrelabel.models.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True)
class Mentions:
    """What one SemMedDB load says of one article."""

    cuis: Collection[int]
    known: Collection[int]  # every CUI that the load holds for any article


class OccurrenceFinder:
    def __init__(self, vocabulary: Vocabulary, cuis: Mapping[str, Collection[int]]) -> None:
        self._matcher = Matcher(vocabulary.concepts.values())
        self._cuis = cuis
        self._concepts: dict[int, list[str]] = defaultdict(list)
        for concept_ui in vocabulary.concepts:
            for cui in cuis.get(concept_ui, ()):
                self._concepts[cui].append(concept_ui)
        self._lineage = {ui: vocabulary.lineage(ui) for ui in vocabulary.descriptors}
        self._hosted = {ui: {concept.ui for concept in d.concepts} for ui, d in vocabulary.descriptors.items()}
        for descriptor in vocabulary.descriptors.values():
            if vocabulary.is_leaf(descriptor.ui):  # it may stand in for a concept of its parents
                for parent in vocabulary.parents(descriptor.ui):
                    self._hosted[parent].add(descriptor.preferred.ui)

    def find(self, article: Article, mentions: Iterable[Mentions] = ()) -> dict[str, str]:
        """Concept -> reason, for the concepts that occur in the article and for which it is valid."""
        above = set[str]().union(*(self._lineage.get(ui, ()) for ui in article.headings))
        valid = set[str]().union(*map(self._hosted.__getitem__, above))
        text = article.text
        found = {ui: f"term: {text[start:end]}" for ui, (start, end) in self._matcher.find(text, valid).items()}
        from_semmeddb: dict[str, str] = {}
        for load in mentions:
            found = {ui: why for ui, why in found.items() if not any(c in load.known for c in self._cuis.get(ui, ()))}
            from_semmeddb |= {ui: f"SemMedDB: C{cui:07d}" for cui in load.cuis for ui in self._concepts.get(cui, ())}
        return found | {ui: why for ui, why in from_semmeddb.items() if ui in valid}
