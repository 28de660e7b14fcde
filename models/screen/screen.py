"""The screen's profiles and signals for a set of candidates."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.candidates import Candidates
from pnrelabel.models.label import Label
from pnrelabel.models.screen import signals
from pnrelabel.models.screen.bags import Reader
from pnrelabel.models.screen.classifier import Floats


class Screen:
    """Reads each article once, for all the labels that have it as a candidate."""

    def __init__(
        self, reader: Reader, to_profile: Sequence[Label], candidates: Candidates, vectors: NDArray[np.float16]
    ) -> None:
        self._reader, self._candidates = reader, candidates
        reader.learn_names(to_profile)
        self._bags = reader.read(candidates.articles, vectors)

    def profiles(self, labels: Sequence[Label], sample: list[int]) -> list[signals.Profile]:
        """For labels of one host. `sample` has the rows of a uniform draw from all their candidates."""
        drawn = self._candidates.take(sample)
        found = [drawn.co(label.ui) for label in labels]
        return signals.profiles(labels, self._bags.take(np.array(sample, np.intp)), found, self._reader)

    def signals(self, profiles: Sequence[signals.Profile], rows: list[int]) -> list[Floats]:
        return signals.signals(profiles, self._bags.take(np.array(rows, np.intp)))
