"""The paper's tables and figures, from the outcomes of a test."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.label import Label
from pnrelabel.models.quality import measures
from pnrelabel.models.quality.measures import Counts
from pnrelabel.models.screen.decision import THRESHOLDS

RELIABILITY_EDGES = (0.1, 0.2, 0.4, 0.6, 0.8, 1.0)


@dataclass(frozen=True)
class Outcomes:
    """One entry a pair. Pairs that are negative for everyone at every threshold can be left out."""

    labels: Sequence[Label]
    label_rows: NDArray[np.intp]
    gold: NDArray[np.bool_]
    bases: Mapping[str, NDArray[np.bool_]]
    probabilities: NDArray[np.float64]  # 0 for pairs that were not scored

    def counts(self, base: str, threshold: float = 1.0) -> Counts:
        predicted = self.bases[base] | (self.probabilities > threshold)
        return measures.count(self.label_rows, self.gold, predicted, len(self.labels))


def evaluate(outcomes: Outcomes, threshold: float | None) -> dict[str, Any]:
    """Without a threshold there is no relabeler, and only the base methods are measured."""
    cut, swept = (1.0, ()) if threshold is None else (threshold, THRESHOLDS)
    methods = [row for base in outcomes.bases for row in _method_rows(outcomes, base, cut)]
    return {
        "labels": len(outcomes.labels),
        "gold": int(outcomes.gold.sum()),
        "threshold": threshold,
        "methods": [row for row in methods if swept or not row["relabelled"]],
        "per_label": _per_label(outcomes, cut),
        "sweep": [{"threshold": t, **asdict(measures.measure(outcomes.counts("co", t)))} for t in swept],
        "reliability": _reliability(outcomes),
    }


def _method_rows(outcomes: Outcomes, base: str, threshold: float) -> list[dict[str, Any]]:
    before, after = outcomes.counts(base), outcomes.counts(base, threshold)
    resampled = measures.bootstrap(before), measures.bootstrap(after)
    rows = [
        {
            "base": base,
            "relabelled": relabelled,
            **asdict(measures.measure(counts)),
            "micro_f1_interval": measures.interval(micro),
            "macro_f1_interval": measures.interval(macro),
        }
        for relabelled, counts, (micro, macro) in zip((False, True), (before, after), resampled, strict=True)
    ]
    rows[1]["wilcoxon_p"] = measures.wilcoxon(before, after)
    rows[1]["micro_f1_gain_interval"] = measures.interval(resampled[1][0] - resampled[0][0])
    rows[1]["macro_f1_gain_interval"] = measures.interval(resampled[1][1] - resampled[0][1])
    return rows


def _per_label(outcomes: Outcomes, threshold: float) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [
        {"concept_ui": label.ui, "descriptor_ui": label.gold, "name": label.name} for label in outcomes.labels
    ]
    for method, counts in (("co", outcomes.counts("co")), ("relabelled", outcomes.counts("co", threshold))):
        for row, (hits, wrong, missed), scores in zip(rows, counts.tolist(), measures.per_label(counts), strict=True):
            row["gold"] = hits + missed
            row[method] = dict(zip(("precision", "recall", "f1"), scores.tolist(), strict=True), hits=hits, wrong=wrong)
    return rows


def _reliability(outcomes: Outcomes) -> list[dict[str, float]]:
    """For each band of probability, the share of its pairs that is right."""
    bands = np.digitize(outcomes.probabilities, RELIABILITY_EDGES, right=True)
    return [
        {
            "probability": float(outcomes.probabilities[inside].mean()),
            "right": float(outcomes.gold[inside].mean()),
            "pairs": int(inside.sum()),
        }
        for band in range(1, len(RELIABILITY_EDGES))
        if (inside := bands == band).any()
    ]
