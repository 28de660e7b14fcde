"""Boosted trees that turn signals into a probability. They are saved in LightGBM's own text format."""

import gzip
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import lightgbm
import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.screen.decision import Reals
from pnrelabel.models.screen.postings import Floats

ROUNDS = 300
# The pairs of one label are far from independent, so the trees are small, see few of the signals, and cut at random.
SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.08,
    "extra_trees": True,
    "num_leaves": 24,
    "feature_fraction": 0.15,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
    # More gain little, and on a busy machine they wait for each other.
    "num_threads": 1,
}


class Trees:
    def __init__(self, booster: lightgbm.Booster) -> None:
        self._booster, self._names = booster, booster.feature_name()

    @classmethod
    def fit(
        cls, signals: Mapping[str, Reals], gold: NDArray[np.bool_], weights: Reals, seed: int = 0, **changes: float
    ) -> Self:
        """Minimise the log loss, so that the probabilities are calibrated. `changes` replace some of SETTINGS."""
        table = np.stack(list(signals.values()), axis=-1, dtype=np.float32)
        leaf = int(np.clip(len(gold) // 200, 2, 150))  # a small dataset must still be able to split
        settings = SETTINGS | {"min_data_in_leaf": leaf, "lambda_l2": 0.2 * leaf, "path_smooth": 2 * leaf, "seed": seed}
        return cls(
            lightgbm.train(
                settings | changes, lightgbm.Dataset(table, gold, weight=weights, feature_name=list(signals)), ROUNDS
            )
        )

    def probabilities(self, signals: Mapping[str, Reals]) -> Floats:
        """In the shape of the signals."""
        table = np.stack([signals[name] for name in self._names], axis=-1, dtype=np.float32)
        found = self._booster.predict(table.reshape(-1, len(self._names)), num_threads=1) if table.size else []
        return np.asarray(found, np.float32).reshape(table.shape[:-1])

    def save(self, path: Path) -> None:
        path.write_bytes(gzip.compress(self._booster.model_to_string().encode(), mtime=0))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(lightgbm.Booster(model_str=gzip.decompress(path.read_bytes()).decode()))
