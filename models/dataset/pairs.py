"""The PN pairs of a dataset's labels, and how they are split and sampled for training."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.candidates import Candidates
from pnrelabel.models.dataset.selection import seed_for
from pnrelabel.models.dataset.summary import PairCount
from pnrelabel.models.label import Label
from pnrelabel.models.recipe import Recipe, Training

Indexes = NDArray[np.intp]


@dataclass(frozen=True)
class LabelPairs:
    """A label's PN pairs, and what CO did with its other candidates."""

    label: Label
    pmids: NDArray[np.int32]
    missed: NDArray[np.bool_]  # the target: an FN
    signals: NDArray[np.float32]  # one row a pair; no columns without a screen
    co_hits: int
    co_wrong: int

    @classmethod
    def of(cls, label: Label, candidates: Candidates, signals: NDArray[np.float32]) -> Self:
        """`signals` has a row for each candidate."""
        co, gold = candidates.co(label.ui), candidates.gold
        negatives = np.array(candidates.pmids, dtype=np.int32)[~co]
        return cls(label, negatives, gold[~co], signals[~co], int((co & gold).sum()), int((co & ~gold).sum()))

    @property
    def candidates(self) -> int:
        return len(self.pmids) + self.co_hits + self.co_wrong


def split(pairs: LabelPairs, training: Training, seed: int) -> tuple[Indexes, Indexes, Indexes]:
    """Training, validation and test pairs, from one uniform draw each."""
    draws = np.random.default_rng(seed_for(seed, pairs.label.ui)).random(len(pairs.pmids))
    part = np.digitize(draws, [training.test_share, training.test_share + training.validation_share])
    return np.flatnonzero(part == 2), np.flatnonzero(part == 1), np.flatnonzero(part == 0)


def undersample(indexes: Indexes, missed: NDArray[np.bool_], training: Training, rng: np.random.Generator) -> Indexes:
    """Every FN of one label, and a bounded number of its TN."""
    positives, negatives = indexes[missed[indexes]], indexes[~missed[indexes]]
    kept = max(training.min_negatives, int(training.negatives_per_positive * len(positives)))
    return np.sort(np.concatenate([positives, rng.permutation(negatives)[:kept]]))


def count_pairs(
    training: Iterable[LabelPairs], calibration: Iterable[LabelPairs], recipe: Recipe
) -> dict[str, PairCount]:
    """By what the pairs are used for."""
    splits = "training", "validation", "test"
    counts = {use: PairCount(pairs=0, false_negatives=0) for use in (*splits, "calibration")}

    def add(use: str, missed: NDArray[np.bool_]) -> None:
        counts[use]["pairs"] += len(missed)
        counts[use]["false_negatives"] += int(missed.sum())

    for pairs in training:
        for use, rows in zip(splits, split(pairs, recipe.train, recipe.dataset.seed), strict=True):
            add(use, pairs.missed[rows])
    for pairs in calibration:
        add("calibration", pairs.missed)
    return counts
