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
from pnrelabel.models.screen.second_pass import SecondPass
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
    dominates: NDArray[np.bool_]  # whether the pair's label has most of its host's articles

    @classmethod
    def of(cls, dataset: Iterable[LabelPairs], selection: Selection) -> Self:
        parts = [_thinned(pairs, selection) for pairs in dataset if len(pairs.pmids)]
        if not any(part.gold.any() for part in parts):
            raise PnrelabelError("no article has a training label, so there is nothing to learn; load more articles")
        # Another run may be replacing the signals of the first pass with those of the second, which include them.
        names = min((list(part.signals) for part in parts), key=len)
        signals = {name: np.concatenate([part.signals[name] for part in parts]) for name in names}
        return cls(signals, *map(np.concatenate, zip(*(part[1:] for part in parts), strict=True)))

    def first_pass(self, seed: int, without_fold: int | None = None) -> Trees:
        return self._fit(self.folds != without_fold, seed)

    def second_pass(self, seed: int) -> SecondPass:
        return SecondPass(part=self._fit(~self.dominates, seed), most=self._fit(self.dominates, seed))

    def _fit(self, wanted: NDArray[np.bool_], seed: int) -> Trees:
        rows = wanted if self.gold[wanted].any() else slice(None)  # a tiny dataset can lack such labels
        signals = {name: column[rows] for name, column in self.signals.items()}
        return Trees.fit(signals, self.gold[rows], self.weights[rows], seed)


def _thinned(pairs: LabelPairs, selection: Selection) -> Table:
    """A random part of the pairs, with weights that make up for the rest."""
    is_near = pairs.hit | (pairs.signals["term_stems"] >= 0.5) | (pairs.signals["standard_text_cosine"] >= 1)
    kinds = np.where(pairs.gold, 2, is_near)
    shares = np.minimum(1, np.array([MOST_EASY, MOST_OF_A_KIND, MOST_OF_A_KIND])[kinds] / np.bincount(kinds)[kinds])
    kept = np.random.default_rng(seed_for(selection.seed, pairs.label.ui)).random(len(kinds)) < shares
    some, weights = pairs.take(kept), (pairs.weight(selection) / shares[kept]).astype(np.float32)
    fold, dominates = (np.full(len(weights), x) for x in (fold_of(pairs.label), pairs.gold.mean() > 0.5))
    return Table(some.signals, some.gold, weights, fold, dominates)
