"""From the screen's probability to a pair's last one: which pairs the encoder reads, and how much it counts."""

import json
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.floating]

JOINER_FILE = "joiner.json"
# The paper's grid, continued downwards for calibrated probabilities.
THRESHOLDS = (0.01, 0.02, 0.03, *(n / 1000 for n in range(50, 500, 25)), *(n / 100 for n in range(50, 90, 5)))
THRESHOLDS += tuple(n / 1000 for n in range(900, 1001, 5))
LEAST_FOR_HIT = 0.25
LEAST_FOR_TRUSTED_HIT = 0.6


def probability(logits: Reals) -> NDArray[np.float64]:
    return np.asarray(np.exp(-np.logaddexp(0, -logits.astype(np.float64))))


def logit(probabilities: Reals) -> Reals:
    inside = np.clip(probabilities, 1e-6, 1 - 1e-6)
    return np.asarray(np.log(inside / (1 - inside)))


def in_doubt(screened: Reals, cut: float) -> NDArray[np.bool_]:
    return (cut <= screened) & (screened <= 1 - cut)


def with_hits_lifted(learnt: Reals, hit: NDArray[np.bool_]) -> Reals:
    """A real concept is named more like its host than a stand-in is, so the model underrates its weakest hits."""
    return np.where(hit, LEAST_FOR_HIT + (1 - LEAST_FOR_HIT) * learnt, learnt)


def trusted(screened: Reals) -> Reals:
    """The probability of a kind of hit that is mostly right, and of which no stand-in's gold says anything.

    Those are hits in an article that has only a descendant of the host, and hits of a concept that is only a name, such
    as a brand. The screen merely ranks them.
    """
    return LEAST_FOR_TRUSTED_HIT + (1 - LEAST_FOR_TRUSTED_HIT) * screened


class Joiner(NamedTuple):
    """The weights of the two logits. As it stands, it trusts the encoder alone, as the paper does."""

    encoder: float = 1.0
    screen: float = 0.0
    bias: float = 0.0

    @classmethod
    def fit(cls, read: Reals, screened: Reals, gold: NDArray[np.bool_], weights: Reals) -> Self:
        """Both are logits."""
        from sklearn.linear_model import LogisticRegression  # takes a second to import

        if gold.all() or not gold.any():
            return cls(encoder=0.0, screen=1.0)
        fitted = LogisticRegression().fit(np.column_stack([read, screened]), gold, weights)
        return cls(*fitted.coef_[0].tolist(), *fitted.intercept_.tolist())

    def probabilities(self, read: Reals, screened: Reals) -> NDArray[np.float64]:
        return probability(self.encoder * read + self.screen * screened + self.bias)

    def save(self, folder: Path) -> None:
        (folder / JOINER_FILE).write_text(json.dumps(self._asdict()), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / JOINER_FILE).read_bytes()))
