"""The pairs of a dataset's labels, and how they are split and sampled for training."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.dataset.selection import seed_for
from pnrelabel.models.dataset.summary import PairCount
from pnrelabel.models.label import Label
from pnrelabel.models.recipe import Recipe, Selection, Training

Indexes = NDArray[np.intp]


@dataclass(frozen=True)
class LabelPairs:
    """A label's candidates. Those that CO does not find are its PN pairs."""

    label: Label
    pmids: NDArray[np.int32]
    gold: NDArray[np.bool_]
    hit: NDArray[np.bool_]  # CO finds the label
    signals: dict[str, NDArray[np.floating]]  # none without a screen

    @property
    def missed(self) -> NDArray[np.bool_]:
        """The false negatives."""
        return self.gold & ~self.hit

    def take(self, rows: Indexes | NDArray[np.bool_]) -> "LabelPairs":
        columns = {name: column[rows] for name, column in self.signals.items()}
        return LabelPairs(self.label, self.pmids[rows], self.gold[rows], self.hit[rows], columns)

    def weight(self, selection: Selection) -> float:
        """Of each pair. Without it a few huge labels would decide everything."""
        most = selection.full_weight_articles
        return min(1, most / max(int(self.gold.sum()), 1)) if most else 1


def split(pairs: LabelPairs, training: Training, seed: int) -> tuple[Indexes, Indexes, Indexes]:
    """Training, validation and test pairs, from one uniform draw each."""
    draws = np.random.default_rng(seed_for(seed, pairs.label.ui)).random(len(pairs.pmids))
    part = np.digitize(draws, [training.test_share, training.test_share + training.validation_share])
    return np.flatnonzero(part == 2), np.flatnonzero(part == 1), np.flatnonzero(part == 0)


def undersample(pairs: LabelPairs, recipe: Recipe, rng: np.random.Generator) -> LabelPairs:
    """The positives of one label, and a bounded number of its negatives."""
    positives = rng.permutation(np.flatnonzero(pairs.gold))[: recipe.dataset.full_weight_articles]
    kept = max(recipe.train.min_negatives, int(recipe.train.negatives_per_positive * len(positives)))
    return pairs.take(np.sort(np.concatenate([positives, rng.permutation(np.flatnonzero(~pairs.gold))[:kept]])))


def count_pairs(
    training: Iterable[LabelPairs], calibration: Iterable[LabelPairs], recipe: Recipe
) -> dict[str, PairCount]:
    """The PN pairs, by what they are used for."""
    splits = "training", "validation", "test"
    counts = {use: PairCount(pairs=0, false_negatives=0) for use in (*splits, "calibration")}

    def add(use: str, gold: NDArray[np.bool_]) -> None:
        counts[use]["pairs"] += len(gold)
        counts[use]["false_negatives"] += int(gold.sum())

    for pairs in training:
        negatives = pairs.take(~pairs.hit)
        for use, rows in zip(splits, split(negatives, recipe.train, recipe.dataset.seed), strict=True):
            add(use, negatives.gold[rows])
    for pairs in calibration:
        add("calibration", pairs.gold[~pairs.hit])
    return counts
