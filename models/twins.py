"""Twins: concepts of one descriptor whose names differ in one qualifying word, as early and late onset do."""

from collections.abc import Iterable
from itertools import product

from pnrelabel.models.vocabulary import Concept, Term
from pnrelabel.models.words import normal, spellings


def twins(concept: Concept, siblings: Iterable[Concept]) -> list[str]:
    own = _names(concept)
    others = (other for other in siblings if other.subordinate and other.ui != concept.ui)
    return [other.ui for other in others if any(_contrast(*pair) for pair in product(own, _names(other)))]


def _names(concept: Concept) -> set[tuple[str, ...]]:
    """The words of its name, in natural order."""
    terms = [term.text for term in concept.terms or (Term(concept.name),) if term.text == concept.name]
    return {tuple(map(normal, spellings(" ".join(reversed(text.split(", ")))))) for text in terms or [concept.name]}


def _contrast(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    """The last word names the thing, and "Breast Cancer" does not exclude "Breast Carcinoma"; unless it is a number."""
    lone = set(ours) - set(theirs), set(theirs) - set(ours)
    if len(ours) < 2 or not all(len(words) == 1 for words in lone):
        return False
    return all(word != name[-1] or len(word) <= 3 for (word,), name in zip(lone, (ours, theirs), strict=True))
