"""Choose thresholds on labels that training never saw, and measure what the encoder adds on them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.card import CurvePoint, EncoderGain
from pnrelabel.models.dataset.pairs import LabelPairs
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.models.quality import measures
from pnrelabel.models.recipe import Selection
from pnrelabel.models.screen.decision import THRESHOLDS, Reals, with_hits_lifted

BETAS = {"precise": 0.5, "balanced": 1.0, "recall": 2.0}


class HeldOut(NamedTuple):
    """The pairs of the calibration labels, in one row."""

    labels: NDArray[np.intp]
    gold: NDArray[np.bool_]
    hit: NDArray[np.bool_]
    full_weight_articles: int | None

    @classmethod
    def of(cls, dataset: Sequence[LabelPairs], selection: Selection) -> Self:
        if not any(pairs.gold.any() for pairs in dataset):
            raise PnrelabelError(
                "no article has one of the calibration labels, so there is nothing to choose a threshold with; "
                "load more articles or raise dataset.calibration_share"
            )
        return cls(
            np.arange(len(dataset)).repeat([len(pairs.gold) for pairs in dataset]),
            np.concatenate([pairs.gold for pairs in dataset]),
            np.concatenate([pairs.hit for pairs in dataset]),
            selection.full_weight_articles,
        )

    def counts(self, probabilities: Reals, threshold: float) -> measures.Counts:
        """Each label's, weighted, as they would be published. An infinite probability marks one that always stands."""
        given = with_hits_lifted(probabilities, self.hit) > threshold
        counts = measures.count(self.labels, self.gold, given, self.labels.max() + 1)
        return np.asarray(counts * self._label_weights(given)[:, None])

    def sweep(self, probabilities: Reals) -> list[measures.Counts]:
        return [self.counts(probabilities, threshold) for threshold in THRESHOLDS]

    def weights(self, probabilities: Reals) -> Reals:
        """Of each pair."""
        return self._label_weights(np.minimum(probabilities, 1))[self.labels]

    def _label_weights(self, given: Reals | NDArray[np.bool_]) -> Reals:
        """So that no label decides alone, whether it has very many articles or is wrongly given them."""
        articles = (np.bincount(self.labels, self.gold) + np.bincount(self.labels, given)) / 2
        most = self.full_weight_articles
        return np.asarray(most / np.maximum(articles, most)) if most else np.ones(len(articles))

    def thresholds(self, probabilities: Reals, slack: float) -> dict[str, dict[str, float]]:
        """For each average and preset, the highest threshold whose F is within `slack` of the best."""
        sweep = self.sweep(probabilities)

        def choose(scores: list[float]) -> float:
            return max(t for t, score in zip(THRESHOLDS, scores, strict=True) if score >= max(scores) - slack)

        return {
            name: {preset: choose([average(counts, beta)[2] for counts in sweep]) for preset, beta in BETAS.items()}
            for name, average in (("micro", measures.micro), ("macro", measures.macro))
        }

    def curve(self, probabilities: Reals) -> list[CurvePoint]:
        points = (measures.micro(counts)[:2].round(4).tolist() for counts in self.sweep(probabilities))
        return [CurvePoint(threshold, *point) for threshold, point in zip(THRESHOLDS, points, strict=True)]

    def gain(self, screened: Reals, joined: Reals, read: NDArray[np.bool_]) -> EncoderGain:
        """Each is measured at its own best threshold."""
        alone, both = (max(measures.micro(counts)[2] for counts in self.sweep(p)) for p in (screened, joined))
        return EncoderGain(f1_without=alone, f1_with=both, share_read=float(read.mean()))
