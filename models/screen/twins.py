"""Twins: concepts of one descriptor whose names differ in one qualifying word, as early and late onset do.

The model sees so little difference between them that it often gives an article both. Mostly one is wrong.
"""

from collections.abc import Iterable, Mapping

from pnrelabel.models.mesh.vocabulary import Descriptor
from pnrelabel.models.text.words import normal, spellings

SHORT = 3  # a last word of this length is a number or a letter, as in "Type IIa"


def twins(descriptor: Descriptor) -> dict[str, list[str]]:
    """The twins of each subordinate concept that has any."""
    names = {concept.ui: _words(concept.name) for concept in descriptor.concepts if concept.subordinate}
    found = {ui: [other for other in names if _contrast(name, names[other])] for ui, name in names.items()}
    return {ui: others for ui, others in found.items() if others}


def is_outdone(concept_ui: str, its_twins: Iterable[str], chances: Mapping[str, float]) -> bool:
    """Of twins, only the likelier gets an article. `chances` has the concepts that it could get."""
    return any(chances.get(twin, 0) > chances[concept_ui] for twin in its_twins)


def _words(name: str) -> list[str]:
    """In natural order."""
    return [normal(word) for word in spellings(" ".join(reversed(name.split(", "))))]


def _contrast(ours: list[str], theirs: list[str]) -> bool:
    """The last word names the thing, and "Breast Cancer" does not exclude "Breast Carcinoma"."""
    lone = set(ours) - set(theirs), set(theirs) - set(ours)
    if min(len(ours), len(theirs)) < 2 or any(len(words) != 1 for words in lone):
        return False
    return all(word != name[-1] or len(word) <= SHORT for (word,), name in zip(lone, (ours, theirs), strict=True))
