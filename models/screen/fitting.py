"""Fit the trees of one pass to a dataset's pairs."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.dataset.pairs import LabelPairs
from pnrelabel.models.dataset.selection import seed_for
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.models.label import Label
from pnrelabel.models.recipe import Selection
from pnrelabel.models.screen.postings import Floats
from pnrelabel.models.screen.signals import Columns
from pnrelabel.models.screen.trees import Trees

FOLDS = 3
# A label gives about this many pairs of each kind at most, so that memory follows the labels and not the corpus.
MOST_EASY, MOST_OF_A_KIND = 30, 100


def fold_of(label: Label) -> int:
    """The second pass learns from first trees that did not see the label's host, since none see a real concept."""
    return seed_for(0, label.hosts[0]) % FOLDS


class Table(NamedTuple):
    signals: Columns
    gold: NDArray[np.bool_]
    weights: Floats
    folds: NDArray[np.integer]

    @classmethod
    def of(cls, dataset: Iterable[LabelPairs], selection: Selection) -> Self:
        thinned = [_thinned(pairs, selection) for pairs in dataset if len(pairs.pmids)]
        if not any(pairs.gold.any() for pairs, _ in thinned):
            raise PnrelabelError("no article has a training label, so there is nothing to learn; load more articles")
        # Another run may be replacing the signals of the first pass with those of the second, which include them.
        names = min((list(pairs.signals) for pairs, _ in thinned), key=len)
        return cls(
            {name: np.concatenate([pairs.signals[name] for pairs, _ in thinned]) for name in names},
            np.concatenate([pairs.gold for pairs, _ in thinned]),
            np.concatenate([weights for _, weights in thinned]),
            np.concatenate([np.full(len(weights), fold_of(pairs.label)) for pairs, weights in thinned]),
        )

    def fit(self, seed: int, without_fold: int | None = None) -> Trees:
        rows = self.folds != without_fold
        rows |= not rows.any()  # a tiny dataset can lie in one fold
        signals = {name: column[rows] for name, column in self.signals.items()}
        return Trees.fit(signals, self.gold[rows], self.weights[rows], seed)


def _thinned(pairs: LabelPairs, selection: Selection) -> tuple[LabelPairs, Floats]:
    """A random part of the pairs, with weights that make up for the rest."""
    is_near = pairs.hit | (pairs.signals["term_stems"] >= 0.5) | (pairs.signals["standard_text_cosine"] >= 1)
    kinds = np.where(pairs.gold, 2, is_near)
    shares = np.minimum(1, np.array([MOST_EASY, MOST_OF_A_KIND, MOST_OF_A_KIND])[kinds] / np.bincount(kinds)[kinds])
    kept = np.random.default_rng(seed_for(selection.seed, pairs.label.ui)).random(len(kinds)) < shares
    return pairs.take(kept), (pairs.weight(selection) / shares[kept]).astype(np.float32)
