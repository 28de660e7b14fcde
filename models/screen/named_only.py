"""Concepts that get CO and nothing more."""

import re

from pnrelabel.models.label import Label
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.text.keys import name_keys

# MeSH's branches for elements, organic compounds, sugars and lipids. Proteins and nucleic acids are elsewhere.
SMALL_MOLECULES = ("D01", "D02", "D03", "D04", "D09", "D10")
CLASS_NAME = re.compile(r"[^isu]s\b")  # MeSH names a class of substances in the plural
# Indexers tick these for whoever was studied, so they say nothing of an article's subject.
CHECK_TAGS = frozenset(
    {"D006801", "D000818", "D008297", "D005260", "D011247"}  # Humans, Animals, Male, Female, Pregnancy
    | {"D007231", "D007223", "D002675", "D002648", "D000293"}  # from Infant, Newborn to Adolescent
    | {"D055815", "D000328", "D008875", "D000368", "D000369"}  # from Young Adult to Aged, 80 and over
)


def named_only(label: Label, vocabulary: Vocabulary) -> bool:
    """Whether the label gets CO and nothing more, because only its name tells its articles from its host's.

    That is so for a trade name or a lab code. Where MeSH has not tagged them, the host gives them away. The concepts
    of one small molecule are its brands, codes, salts and isomers. One large molecule also has real kinds, but
    those are named after it ("DNA, Bacterial"), and its brands are not. It is also so under a check tag: few of the
    articles with "Adolescent" are about adolescence.
    """
    if label.ui not in vocabulary.concepts:  # a user's own
        return False
    if label.hosts[0] in CHECK_TAGS:
        return True
    if any(term.tag in ("TRD", "LAB") for term in label.concept.terms if term.text == label.concept.name):
        return True
    host = vocabulary.descriptors[label.hosts[0]]
    if "D" not in host.categories or CLASS_NAME.search(host.name):
        return False
    if any(number.startswith(SMALL_MOLECULES) for number in host.tree_numbers):
        return True
    host_words = {word for term in host.preferred.terms for word in name_keys(term.text)}
    return host_words.union(name_keys(host.name)).isdisjoint(name_keys(label.name))
