"""The decision of the second pass, which first settles whether a concept is a part of its host or most of it.

One set of trees would hedge. For a concept that might be most of its host, it would give every article a middling
probability, and so flood those concepts that are not. Real concepts dominate less often than stand-ins do.
"""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from pnrelabel.models.screen.decision import Reals
from pnrelabel.models.screen.postings import Floats
from pnrelabel.models.screen.signals import Columns
from pnrelabel.models.screen.trees import Trees

FILES = "second-pass-part.txt.gz", "second-pass-most.txt.gz"
# Of the host's sample, as the first pass expects it. Between these two, the answer of `most` gradually takes over.
PART_UP_TO, MOST_FROM = 0.5, 0.6
# Likewise, articles that have all the words of a term. Without them a concept only sounds like its host, as "Scale
# Insects" sounds like "Hemiptera".
NAMING_ARTICLES = 1, 4
# Likewise, its share of the articles that name any concept of the host. Where authors mostly name the host itself, as
# they do "Prognosis", a narrower concept such as "Prognostic Factors" is not what most of them write about.
SHARE_OF_HITS = 0.2, 0.4
HOPELESS = 0.002  # a first probability below this stays as it is


class SecondPass(NamedTuple):
    part: Trees  # fitted to the labels that have at most half of their host's articles
    most: Trees  # fitted to the others

    def probabilities(self, signals: Columns) -> Floats:
        dominance, is_hopeful = _dominance(signals), signals["chance"] >= HOPELESS
        chances = np.where(is_hopeful, 0, signals["chance"]).astype(np.float32)
        for trees, weights in ((self.part, 1 - dominance), (self.most, dominance)):
            if (rows := is_hopeful & (weights > 0)).any():
                chances[rows] += weights[rows] * trees.probabilities({name: x[rows] for name, x in signals.items()})
        # Among the labels that `part` has learnt from, many hits mean bad hits. That does not hold for other concepts.
        return np.asarray(np.maximum(chances, signals["hit"] * signals["chance"]), np.float32)

    def save(self, folder: Path) -> None:
        for trees, name in zip(self, FILES, strict=True):
            trees.save(folder / name)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(Trees.load(folder / name) for name in FILES))


def _dominance(signals: Columns) -> Reals:
    """From 0 to 1. It takes all three kinds of evidence."""
    dominance = np.interp(signals["likely_share"], (PART_UP_TO, MOST_FROM), (0, 1))
    dominance *= np.interp(signals["naming_articles"], NAMING_ARTICLES, (0, 1))
    return np.asarray(dominance * np.interp(signals["share_of_hits"], SHARE_OF_HITS, (0, 1)))
