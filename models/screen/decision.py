"""Which PN pairs to read, and the probability that each is a false negative."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.screen.classifier import Classifier, Floats

SCREEN_FILE, JOINER_FILE = "screen.npz", "joiner.npz"
# The paper's grid, continued downwards for calibrated probabilities.
THRESHOLDS = (*(n / 1000 for n in range(50, 500, 25)), *(n / 100 for n in range(50, 90, 5)))
THRESHOLDS += tuple(n / 1000 for n in range(900, 1001, 5))


def probability(logits: Floats) -> NDArray[np.float64]:
    return np.asarray(np.exp(-np.logaddexp(0, -logits.astype(np.float64))))


@dataclass(frozen=True)
class Decider:
    """Everything around the encoder. Without a screen it reads every pair and trusts the encoder's logit."""

    screen: Classifier | None = None
    joiner: Classifier | None = None

    def screened(self, signals: Floats) -> Floats:
        """The screen's logit for each pair."""
        return self.screen.logits(signals) if self.screen else np.zeros(len(signals), np.float32)

    def passes(self, screened: Floats, cut: float) -> NDArray[np.bool_]:
        return probability(screened) >= (cut if self.screen else 0)

    def probabilities(self, logits: Floats, screened: Floats) -> NDArray[np.float64]:
        return probability(self.joiner.logits(np.column_stack([logits, screened])) if self.joiner else logits)

    def save(self, folder: Path) -> None:
        for classifier, name in ((self.screen, SCREEN_FILE), (self.joiner, JOINER_FILE)):
            if classifier:
                classifier.save(folder / name)

    @classmethod
    def load(cls, folder: Path) -> Self:
        paths = folder / SCREEN_FILE, folder / JOINER_FILE
        return cls(*(Classifier.load(path) if path.exists() else None for path in paths))
