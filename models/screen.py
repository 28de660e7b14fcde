"""The screen: each PN pair's probability of being a positive that CO missed, from cheap signals."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.bags import content_words
from pnrelabel.models.classifier import Classifier, Floats
from pnrelabel.models.errors import InputError
from pnrelabel.models.label import Label
from pnrelabel.models.signals import VERSION
from pnrelabel.models.vocabulary import Vocabulary

CUT = 0.05  # the encoder reads the pairs from this probability up

# MeSH's branches for elements, organic compounds, sugars and lipids. Proteins and nucleic acids are elsewhere.
SMALL_MOLECULES = ("D01", "D02", "D03", "D04", "D09", "D10")
CLASS_NAME = re.compile(r"[^isu]s\b")  # MeSH names a class of substances in the plural


def named_only(label: Label, vocabulary: Vocabulary) -> bool:
    """Whether the label gets CO and nothing more, because only its name tells its articles from its host's.

    That is so for a trade name or a lab code. Where MeSH has not tagged them, the host gives them away. The concepts
    of one small molecule are its brands, codes, salts and isomers. One large molecule also has real kinds, but
    those are named after it ("DNA, Bacterial"), and its brands are not.
    """
    if any(term.tag in ("TRD", "LAB") for term in label.concept.terms if term.text == label.concept.name):
        return True
    host = vocabulary.descriptors[label.hosts[0]]
    if "D" not in host.categories or CLASS_NAME.search(host.name):
        return False
    if any(number.startswith(SMALL_MOLECULES) for number in host.tree_numbers):
        return True
    host_words = {word for term in host.preferred.terms for word in content_words(term.text)}
    return host_words.union(content_words(host.name)).isdisjoint(content_words(label.name))


@dataclass(frozen=True, slots=True, eq=False)
class Screen:
    classifier: Classifier

    @classmethod
    def fit(
        cls, signals: Floats, missed: NDArray[np.bool_], seed: int = 0, weights: NDArray[np.floating] | None = None
    ) -> Self:
        """Learn from PN pairs only. `missed` marks those that have the gold heading."""
        return cls(Classifier.fit(signals, missed, seed, weights))

    def probabilities(self, signals: Floats) -> Floats:
        return self.classifier.probabilities(signals)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.classifier.save(folder / "screen.npz")
        (folder / "screen.json").write_text(json.dumps({"signals": VERSION}))

    @classmethod
    def load(cls, folder: Path) -> Self:
        if json.loads((folder / "screen.json").read_text())["signals"] != VERSION:
            raise InputError(folder, "this screen was fitted on the signals of another release; train it again")
        return cls(Classifier.load(folder / "screen.npz"))
