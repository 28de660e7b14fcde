"""Which PN pairs to read, and the probability that each is a false negative."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from pnrelabel.models.classifier import Classifier, Floats

SCREEN_FILE, JOINER_FILE = "screen.npz", "joiner.npz"


@dataclass(frozen=True)
class Decider:
    """Everything around the encoder. Without a screen it reads every pair and trusts the encoder's logit."""

    screen: Classifier | None = None
    joiner: Classifier | None = None

    def passes(self, signals: Floats, cut: float) -> NDArray[np.bool_]:
        if self.screen is None:
            return np.ones(len(signals), dtype=bool)
        return self.screen.probabilities(signals) >= cut

    def joined(self, logits: Floats, signals: Floats) -> Floats:
        assert self.screen
        return np.column_stack([logits, self.screen.logits(signals)])

    def probabilities(self, logits: Floats, signals: Floats) -> NDArray[np.float64]:
        if self.joiner:
            logits = self.joiner.logits(self.joined(logits, signals))
        return np.asarray(expit(logits.astype(np.float64)))

    def save(self, folder: Path) -> None:
        for classifier, name in ((self.screen, SCREEN_FILE), (self.joiner, JOINER_FILE)):
            if classifier:
                classifier.save(folder / name)

    @classmethod
    def load(cls, folder: Path) -> Self:
        paths = folder / SCREEN_FILE, folder / JOINER_FILE
        return cls(*(Classifier.load(path) if path.exists() else None for path in paths))
