"""What users define themselves: a concept that MeSH lacks, or additions to one that it has."""

from dataclasses import dataclass

from pnrelabel.models.mesh.vocabulary import Concept, Descriptor, Term, Vocabulary

PREFIX = "U"  # of an own concept's id. MeSH's begin with C, D, M, Q or T


@dataclass(frozen=True, slots=True)
class Definition:
    ui: str
    name: str
    # The preferred concept of its descriptor, since that stays in MeSH when a descriptor is merged into another.
    host_concept_ui: str | None = None  # None for a concept of MeSH
    terms: tuple[str, ...] = ()
    not_terms: tuple[str, ...] = ()  # each rules an article out
    examples: tuple[int, ...] = ()  # PMIDs

    def host(self, vocabulary: Vocabulary) -> Descriptor | None:
        """None if this year of MeSH has no place for it."""
        return vocabulary.holders.get(self.host_concept_ui or self.ui)

    @property
    def wordings(self) -> tuple[str, ...]:
        """Those to look for, beside MeSH's."""
        return tuple(dict.fromkeys([self.name, *self.terms])) if self.host_concept_ui else self.terms

    def concept(self, vocabulary: Vocabulary) -> Concept:
        """The user's terms come first, since the vectors and the encoder read only the first few."""
        terms = tuple(map(Term, self.wordings))
        if self.host_concept_ui:
            return Concept(self.ui, self.name, preferred=False, terms=terms)
        known = vocabulary.concepts[self.ui]
        return Concept(known.ui, known.name, known.preferred, terms + known.terms, known.relation, known.scope_note)
