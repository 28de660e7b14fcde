"""FGSI measures, from each label's counts."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, stats
from sklearn.metrics import precision_recall_fscore_support

from pnrelabel.models.quality.results import Interval, LabelScores, Measures

# One row a label: true positives, false positives, false negatives.
Counts = NDArray[np.number]
Floats = NDArray[np.float64]
RESAMPLES = 2000


def count(labels: NDArray[np.intp], gold: NDArray[np.bool_], predicted: NDArray[np.bool_], size: int) -> Counts:
    """`labels` gives the row of each pair's label, from 0 to `size`."""
    kinds = (gold & predicted, ~gold & predicted, gold & ~predicted)
    return np.stack([np.bincount(labels[kind], minlength=size) for kind in kinds], axis=1)


def has_gold(counts: Counts) -> NDArray[np.bool_]:
    """Macro averages are over these labels: recall means nothing for the others."""
    return np.asarray(counts[:, 0] + counts[:, 2] > 0)


def per_label(counts: Counts, beta: float = 1.0) -> Floats:
    """Precision, recall and F of each label. Where one is undefined it is 0."""
    size = len(counts)
    if not counts.any():
        return np.zeros((size, 3))
    # Three weighted samples stand for all of a label's pairs. A spare column keeps one label multi-label.
    one_hot = sparse.eye(size, size + 1, dtype=np.int8)
    gold, predicted = (sparse.kron(one_hot, np.c_[kinds], format="csr") for kinds in ([1, 0, 1], [1, 1, 0]))
    gold.eliminate_zeros()
    predicted.eliminate_zeros()
    scores = precision_recall_fscore_support(
        gold, predicted, beta=beta, labels=np.arange(size), sample_weight=counts.ravel(), zero_division=0
    )
    return np.stack(scores[:3], axis=1)


def golds(counts: Counts) -> list[int]:
    return [int(hits + missed) for hits, _, missed in counts]


def label_scores(counts: Counts) -> list[LabelScores]:
    rows = zip(per_label(counts).tolist(), counts.tolist(), strict=True)
    return [
        LabelScores(precision=precision, recall=recall, f1=f1, hits=hits, wrong=wrong)
        for (precision, recall, f1), (hits, wrong, _) in rows
    ]


def micro(counts: Counts, beta: float = 1.0) -> Floats:
    return np.asarray(per_label(counts.sum(axis=0, keepdims=True), beta)[0])


def macro(counts: Counts, beta: float = 1.0) -> Floats:
    scores = per_label(counts[has_gold(counts)], beta)
    return np.asarray(scores.mean(axis=0)) if len(scores) else np.zeros(3)


def measure(counts: Counts) -> Measures:
    f1 = per_label(counts[has_gold(counts)])[:, 2]
    pooled, averaged = micro(counts).tolist(), macro(counts).tolist()
    return Measures(
        micro_precision=pooled[0],
        micro_recall=pooled[1],
        micro_f1=pooled[2],
        macro_precision=averaged[0],
        macro_recall=averaged[1],
        macro_f1=averaged[2],
        f1_variance=float(f1.var()) if len(f1) else 0.0,
    )


def wilcoxon(before: Counts, after: Counts) -> float:
    """The one-sided p-value that per-label F1 is higher after than before."""
    gains = (per_label(after) - per_label(before))[has_gold(before), 2].round(12)  # so that equal gains tie
    return float(stats.wilcoxon(gains[gains != 0], alternative="greater").pvalue) if gains.any() else 1.0


def bootstrap(counts: Counts) -> tuple[Floats, Floats]:
    """Micro-F1 and macro-F1 on resamples of the labels. Methods on the same labels get the same resamples."""
    size = len(counts)
    weights = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), RESAMPLES)
    counted = weights * has_gold(counts)
    return per_label(weights @ counts)[:, 2], counted @ per_label(counts)[:, 2] / np.maximum(counted.sum(axis=1), 1)


def interval(resampled: Floats) -> Interval:
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(low), float(high)
