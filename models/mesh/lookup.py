"""Find concepts and descriptors from what people type: an id, a name or a term, in any letter case."""

import re
from collections import defaultdict
from collections.abc import Iterable

from pnrelabel.models.errors import NotFoundError
from pnrelabel.models.mesh.vocabulary import Concept, Descriptor, Vocabulary

NEAREST = 3
POSSESSIVE = re.compile(r"['\u2019]s\b")  # MeSH mostly leaves it out


class Lookup:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._names: dict[str, dict[str, Concept]] = defaultdict(dict)
        self._terms: dict[str, dict[str, Concept]] = defaultdict(dict)
        for concept in vocabulary.concepts.values():
            self._names[plain(concept.name)][concept.ui] = concept
            for term in concept.terms:
                self._terms[plain(term.text)][concept.ui] = concept
        for descriptor in vocabulary.descriptors.values():
            self._names[plain(descriptor.name)][descriptor.preferred.ui] = descriptor.preferred

    def matches(self, typed: str) -> list[Concept]:
        """All that it can mean. A descriptor stands for its preferred concept."""
        ui = typed.strip().upper()
        if ui in self._vocabulary.concepts:
            return [self._vocabulary.concepts[ui]]
        if ui in self._vocabulary.descriptors:
            return [self._vocabulary.descriptors[ui].preferred]
        spellings = plain(typed), POSSESSIVE.sub("", plain(typed))
        known = (table[text] for text in spellings for table in (self._names, self._terms) if text in table)
        return list(next(known, {}).values())

    def concept(self, typed: str, others: Iterable[Concept] = ()) -> Concept:
        """`others` are not in this MeSH, but can be among the nearest that an error suggests."""
        found = self.matches(typed)
        if len(found) > 1:
            raise NotFoundError(f"{typed!r} can mean {_listed(found)}; give the id")
        if not found:
            nearest = self._nearest(plain(typed), others)
            raise NotFoundError(f"{typed!r} is not in this MeSH" + (f"; nearest: {_listed(nearest)}" * bool(nearest)))
        return found[0]

    def descriptor(self, typed: str) -> Descriptor:
        return self._vocabulary.holders[self.concept(typed).ui]

    def _nearest(self, typed: str, others: Iterable[Concept]) -> list[Concept]:
        """By names and terms, in any order of their words, as MeSH inverts many."""
        from rapidfuzz import fuzz, process  # only an error needs it

        known = self._terms | self._names | {plain(other.name): {other.ui: other} for other in others}
        close = process.extract(typed[:200], list(known), scorer=fuzz.token_sort_ratio, limit=30, score_cutoff=60)
        return list({ui: concept for name, *_ in close for ui, concept in known[name].items()}.values())[:NEAREST]


def plain(text: str) -> str:
    return " ".join(text.casefold().replace("-", " ").replace(",", " ").split())


def _listed(concepts: list[Concept]) -> str:
    return "; ".join(f"{concept.name} ({concept.ui})" for concept in concepts)
