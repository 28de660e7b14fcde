"""When a descriptor came into MeSH. NLM does not re-index, so no older article has it."""

from collections.abc import Mapping, Set

from pnrelabel.models.mesh.vocabulary import Descriptor, Vocabulary

# A year that lacks more descriptors than both of these is an excerpt, or too long ago to say when they came.
MOST_NEW, MOST_NEW_SHARE = 20, 0.1


def first_year(descriptor: Descriptor, lacking: int, having: int) -> int:
    """Given a year that lacks it, and a later one that has it."""
    return descriptor.established if descriptor.established and descriptor.established > lacking else having


def first_years(vocabulary: Vocabulary, year: int, earlier: Mapping[int, Set[str]]) -> dict[str, int]:
    """By descriptor, where MeSH says it or the descriptors of `earlier` years show it."""
    descriptors, found = vocabulary.descriptors, dict[str, int]()
    for other in sorted(earlier, reverse=True):
        lacking = descriptors.keys() - earlier[other] - found.keys()
        if len(lacking) <= max(MOST_NEW, MOST_NEW_SHARE * len(descriptors)):
            found |= {ui: first_year(descriptors[ui], other, year) for ui in lacking}
            year = other
    return {ui: d.established for ui, d in descriptors.items() if d.established} | found
