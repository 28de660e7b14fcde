"""DBM: a multi-label model trained on ALO3's weak labels, with one output per label."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits

from pnrelabel.models.candidates import Candidates
from pnrelabel.models.encoder.encoder import Encoder
from pnrelabel.models.encoder.training import Examples, History, Loss, Watcher, fine_tune
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.models.label import Label
from pnrelabel.models.recipe import FineTuning
from pnrelabel.models.weak.bases import Positives, Verdict, at_least_one_of_three

Flags = NDArray[np.bool_]  # one row an article, one column a label
ROWS_FOR_PRIOR = 5000
FOCAL_ALPHA, FOCAL_GAMMA = 0.5, 2.0
REBALANCE_ALPHA, REBALANCE_BETA, REBALANCE_GAMMA = 0.1, 10.0, 0.05


class WeaklyLabelled(NamedTuple):
    """The candidates of all the labels, in PMID order. No gold is among them."""

    texts: list[str]
    valid: Flags  # whether the article is a candidate of the label
    positive: Flags  # whether ALO3 gives it the label


def weakly_labelled(labels: Iterable[tuple[Label, Candidates]]) -> WeaklyLabelled:
    rows: dict[int, int] = {}
    texts: list[str] = []
    columns = []
    for label, candidates in labels:
        for article in candidates.articles:
            if rows.setdefault(article.pmid, len(texts)) == len(texts):
                texts.append(article.text)
        own = np.array([rows[pmid] for pmid in candidates.pmids], dtype=np.intp)
        columns.append((own, own[list(at_least_one_of_three(label, candidates))]))
    valid, positive = np.zeros((2, len(texts), len(columns)), dtype=bool)
    for column, (own, found) in enumerate(columns):
        valid[own, column] = positive[found, column] = True
    by_pmid = [rows[pmid] for pmid in sorted(rows)]
    return WeaklyLabelled([texts[row] for row in by_pmid], valid[by_pmid], positive[by_pmid])


def undersample(valid: Flags, positive: Flags, ratio: float, rng: np.random.Generator) -> NDArray[np.intp]:
    """Drop all-negative articles, each only while every label that it is valid for has negatives to spare."""
    negatives, allowed = (valid & ~positive).sum(axis=0), ratio * positive.sum(axis=0)
    kept = np.ones(len(valid), dtype=bool)
    for row in rng.permutation(np.flatnonzero(~positive.any(axis=1))):
        if (negatives > allowed)[valid[row]].all():
            negatives -= valid[row]
            kept[row] = False
    return np.flatnonzero(kept)


def split(valid: Flags, positive: Flags, tuning: FineTuning, seed: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows that a seed trains on, and those that it validates on."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(undersample(valid, positive, tuning.negatives_per_positive, rng))
    held_out = max(1, min(round(len(rows) * tuning.validation_share), tuning.max_validation or len(rows)))
    return rows[held_out:], rows[:held_out]


def rebalanced_focal_loss(frequencies: torch.Tensor) -> Loss:
    """Focal BCE in which a label weighs more, the rarer it is among the labels of its article."""
    inverse = 1 / frequencies.clamp(min=1)

    def loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        rarity = inverse.to(logits)
        # An article with no label divides by zero, which the sigmoid turns into the highest weight.
        ratio = rarity / (targets * rarity).sum(dim=1, keepdim=True)
        weights = REBALANCE_ALPHA + torch.sigmoid(REBALANCE_BETA * (ratio - REBALANCE_GAMMA))
        entropy = binary_cross_entropy_with_logits(logits, targets, reduction="none")
        balance = torch.where(targets > 0, FOCAL_ALPHA, 1 - FOCAL_ALPHA)
        return (weights * balance * (1 - torch.exp(-entropy)) ** FOCAL_GAMMA * entropy).mean()

    return loss


def train_dbm(
    encoder: Encoder,
    texts: Sequence[str],
    valid: Flags,
    positive: Flags,
    tuning: FineTuning,
    seed: int,
    watcher: Watcher,
) -> History:
    training, validation = (
        Examples([texts[row] for row in rows], torch.from_numpy(positive[rows]))
        for rows in split(valid, positive, tuning, seed)
    )
    if not training.targets.any():
        raise PnrelabelError("DBM has nothing to learn from: ALO3 finds too few articles for these labels")
    loss = rebalanced_focal_loss(training.targets.sum(dim=0))
    encoder.start_at(_best_constant(loss, training.targets[:ROWS_FOR_PRIOR].float()))
    return fine_tune(encoder, training, validation, loss, tuning, seed, watcher)


def _best_constant(loss: Loss, targets: torch.Tensor) -> float:
    """A head that starts at 0 spends its first steps on learning that labels are rare, and flattens the encoder."""
    return min(
        (-step / 10 for step in range(50)), key=lambda logit: loss(torch.full_like(targets, logit), targets).item()
    )


def vote(logits: Sequence[NDArray[np.float32]]) -> NDArray[np.float64]:
    """The share of the seeds that say yes, or 0 where fewer than half do: three of six is positive."""
    share = np.mean([seed_logits >= 0 for seed_logits in logits], axis=0)
    return np.where(share >= 0.5, share, 0.0)


def verdicts(shares: NDArray[np.float64], seeds: int) -> Positives:
    """`shares` is one label's column of a `vote`."""
    found = ((row, share) for row, share in enumerate(shares.tolist()) if share)
    return {row: Verdict("dbm", share, f"{round(share * seeds)} of {seeds} seeds") for row, share in found}
