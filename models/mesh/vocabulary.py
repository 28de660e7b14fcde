"""One year of MeSH: descriptors, their concepts and terms, and the tree that joins them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Term:
    text: str
    tag: str | None = None  # MeSH's LexicalTag: ABB, ACR, LAB, TRD, ...
    permuted: bool = False


@dataclass(frozen=True, slots=True)
class Concept:
    ui: str
    name: str
    preferred: bool
    terms: tuple[Term, ...] = ()
    relation: str | None = None  # to the preferred concept: NRW, BRD or REL
    scope_note: str = ""

    @property
    def subordinate(self) -> bool:
        return not self.preferred and self.relation not in ("BRD", "REL")


@dataclass(frozen=True, slots=True)
class Descriptor:
    ui: str
    name: str
    concepts: tuple[Concept, ...]
    tree_numbers: tuple[str, ...] = ()
    established: int | None = None
    # The names of the headings that NLM used for it before. They do not tell one edition of MeSH from another.
    previous_indexing: tuple[str, ...] = field(default=(), compare=False)

    @property
    def preferred(self) -> Concept:
        return next(concept for concept in self.concepts if concept.preferred)

    @property
    def categories(self) -> frozenset[str]:
        return frozenset(number[0] for number in self.tree_numbers)


class Vocabulary:
    def __init__(self, descriptors: Iterable[Descriptor]) -> None:
        self.descriptors = {descriptor.ui: descriptor for descriptor in descriptors}
        self.concepts = {c.ui: c for d in self.descriptors.values() for c in d.concepts}
        self.holders = {c.ui: d for d in self.descriptors.values() for c in d.concepts}
        self._owners = {number: d.ui for d in self.descriptors.values() for number in d.tree_numbers}
        self._below: dict[str, list[str]] = defaultdict(list)
        for number in self._owners:
            self._below[number.rpartition(".")[0]].append(number)

    def parents(self, ui: str) -> tuple[str, ...]:
        """In the order of the descriptor's sorted tree numbers."""
        above = (number.rpartition(".")[0] for number in sorted(self.descriptors[ui].tree_numbers))
        return tuple(dict.fromkeys(self._owners[number] for number in above if number in self._owners))

    def is_leaf(self, ui: str) -> bool:
        return not any(number in self._below for number in self.descriptors[ui].tree_numbers)

    def family(self, uis: Iterable[str]) -> frozenset[str]:
        """The descriptors and all their descendants, as PubMed explodes a heading."""
        found = set(uis)
        numbers = [number for ui in found for number in self.descriptors[ui].tree_numbers]
        while numbers:
            number = numbers.pop()
            found.add(self._owners[number])
            numbers.extend(self._below.get(number, ()))
        return frozenset(found)

    def lineage(self, ui: str) -> frozenset[str]:
        """The descriptor and all whose family it is in."""
        found = {ui}
        for number in self.descriptors[ui].tree_numbers:
            while (number := number.rpartition(".")[0]) in self._owners:
                found.add(self._owners[number])
        return frozenset(found)
