"""What is left to gain from reviewing a concept: which articles to ask about, and how many are still missing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.screen.decision import Reals

AIM = 0.8  # of the threshold. Asking a little below it tells more about how many articles are missing


class Completeness(NamedTuple):
    """Expected numbers of articles, among the concept's candidates."""

    found: float  # labelled, and right
    wrong: float  # labelled, and not right
    missing: float

    @property
    def recall(self) -> float | None:
        return self.found / total if (total := self.found + self.missing) else None


class Prospects(NamedTuple):
    """A concept's candidates that have no decision, or a sample of them."""

    pmids: NDArray[np.int32]
    chances: Reals
    thresholds: Reals
    is_labelled: NDArray[np.bool_]
    weights: Reals  # the articles that each stands for
    confirmed: int  # the accepted articles and the examples, which are not among them
    sees_misses: bool  # false for a concept that only its name can tell

    def unsure(self, size: int) -> list[int]:
        """Those near their threshold, on either side. In the order of their PMIDs, which gives nothing away."""
        rows = np.flatnonzero(self.chances > 0)
        nearest = rows[np.argsort(np.abs(self.chances - AIM * self.thresholds)[rows], kind="stable")[:size]]
        return sorted(self.pmids[nearest].tolist())

    def completeness(self) -> Completeness:
        right = self.weights * self.chances
        found, labelled = float(right[self.is_labelled].sum()), float(self.weights[self.is_labelled].sum())
        return Completeness(self.confirmed + found, labelled - found, float(right[~self.is_labelled].sum()))
