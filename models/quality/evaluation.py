"""The paper's tables and figures, from the outcomes of a test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.label import Label
from pnrelabel.models.quality import measures
from pnrelabel.models.quality.measures import Counts
from pnrelabel.models.quality.results import Band, LabelRow, Measured, MethodRow, support
from pnrelabel.models.screen.decision import THRESHOLDS
from pnrelabel.models.sources import INCLUDE_CO

RELIABILITY_EDGES = (0.1, 0.2, 0.4, 0.6, 0.8, 1.0)


@dataclass(frozen=True)
class Outcomes:
    """One entry a pair. Pairs that are negative for everyone at every threshold can be left out."""

    labels: Sequence[Label]
    label_rows: NDArray[np.intp]
    gold: NDArray[np.bool_]
    bases: Mapping[str, NDArray[np.bool_]]
    probabilities: NDArray[np.float64]  # 0 for pairs that were not scored
    judges_hits: bool = False  # whether the model may drop what CO finds

    def predicted(self, base: str, threshold: float | None = None) -> NDArray[np.bool_]:
        """Without a threshold, of the base alone."""
        predicted, hit = self.bases[base], self.bases["co"]
        if threshold is not None:
            above = self.probabilities > threshold
            kept = above | (not (self.judges_hits and base in INCLUDE_CO))
            predicted = np.where(hit, predicted & kept, predicted | above)
        return predicted

    def counts(self, base: str, threshold: float | None = None) -> Counts:
        return measures.count(self.label_rows, self.gold, self.predicted(base, threshold), len(self.labels))


def evaluate(outcomes: Outcomes, threshold: float | None) -> Measured:
    """Without a threshold there is no relabeler, and only the base methods are measured."""
    swept = () if threshold is None else THRESHOLDS
    methods = [row for base in outcomes.bases for row in _method_rows(outcomes, base, threshold)]
    per_label = _per_label(outcomes, threshold)
    return {
        **support([row["gold"] for row in per_label]),
        "threshold": threshold,
        "methods": [row for row in methods if swept or not row["relabelled"]],
        "per_label": per_label,
        "sweep": [{"threshold": t, **measures.measure(outcomes.counts("co", t))} for t in swept],
        "reliability": _reliability(outcomes),
    }


def _method_rows(outcomes: Outcomes, base: str, threshold: float | None) -> list[MethodRow]:
    """Without relabelling, and with it."""
    before, after = outcomes.counts(base), outcomes.counts(base, threshold)
    (micro_before, macro_before), (micro_after, macro_after) = measures.bootstrap(before), measures.bootstrap(after)
    plain: MethodRow = {
        "base": base,
        "relabelled": False,
        **measures.measure(before),  # type: ignore[typeddict-item]  # mypy asks for the optional keys too
        "micro_f1_interval": measures.interval(micro_before),
        "macro_f1_interval": measures.interval(macro_before),
    }
    relabelled: MethodRow = {
        "base": base,
        "relabelled": True,
        **measures.measure(after),
        "micro_f1_interval": measures.interval(micro_after),
        "macro_f1_interval": measures.interval(macro_after),
        "wilcoxon_p": measures.wilcoxon(before, after),
        "micro_f1_gain_interval": measures.interval(micro_after - micro_before),
        "macro_f1_gain_interval": measures.interval(macro_after - macro_before),
    }
    return [plain, relabelled]


def _per_label(outcomes: Outcomes, threshold: float | None) -> list[LabelRow]:
    before, after = outcomes.counts("co"), outcomes.counts("co", threshold)
    rows = zip(outcomes.labels, measures.golds(before), *map(measures.label_scores, (before, after)), strict=True)
    return [
        LabelRow(
            concept_ui=label.ui, descriptor_ui=label.gold, name=label.name, gold=gold, co=co, relabelled=relabelled
        )
        for label, gold, co, relabelled in rows
    ]


def _reliability(outcomes: Outcomes) -> list[Band]:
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
