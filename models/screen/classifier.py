"""A small, smooth classifier over a table of signals: a few one-layer networks, averaged."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

MEMBERS = 4
HIDDEN = 32
BATCH = 512
STEPS = 1000
LEARNING_RATE = 0.01
# A Gaussian prior on the weights. Its pull fades as rows are added, so a few hundred rows give a nearly linear model.
PRIOR = 4.0
DECAY = 2e-3  # stays however many rows there are, since the rows of one label are far from independent
LIMIT = 6.0  # deviations from the mean; a row unlike any in training must not get an extreme logit


@dataclass(frozen=True, slots=True, eq=False)
class Classifier:
    mean: Floats
    scale: Floats
    inner: Floats  # [signals, units]
    inner_bias: Floats
    outer: Floats  # [units]
    linear: Floats  # [signals]
    bias: Floats

    @classmethod
    def fit(cls, signals: Floats, targets: NDArray[np.bool_], seed: int = 0) -> Self:
        """Minimise the log loss, so that the logits are calibrated."""
        if not len(signals) or len(signals) != len(targets) or not np.isfinite(signals).all():
            raise ValueError("a classifier needs at least one row, finite signals and one target per row")
        mean = signals.mean(axis=0, dtype=np.float64).astype(np.float32)
        deviation = signals.std(axis=0, dtype=np.float64)
        scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 1e-6).astype(np.float32)
        rows = np.clip((signals - mean) * scale, -LIMIT, LIMIT).astype(np.float32)
        random = np.random.default_rng(seed)
        members = [_train(rows, targets.astype(bool), random) for _ in range(MEMBERS)]
        inner, inner_bias, outer, linear, bias = zip(*members, strict=True)
        # The mean of the members' logits is one wider network.
        return cls(
            mean,
            scale,
            np.hstack(inner),
            np.hstack(inner_bias),
            np.hstack(outer) / np.float32(MEMBERS),
            np.mean(linear, axis=0),
            np.mean(bias, axis=0),
        )

    def logits(self, signals: Floats) -> Floats:
        rows = np.clip((signals - self.mean) * self.scale, -LIMIT, LIMIT).astype(np.float32)
        hidden = np.maximum(rows @ self.inner + self.inner_bias, 0)
        return np.asarray(hidden @ self.outer + rows @ self.linear + self.bias, np.float32)

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, **{field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            return cls(*(arrays[field.name] for field in fields(cls)))


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)


def _train(rows: Floats, targets: NDArray[np.bool_], random: np.random.Generator) -> list[Floats]:
    """Adam for a fixed number of steps, so that a million rows take no longer than a thousand."""
    count, width = rows.shape
    rate = (targets.sum() + 0.5) / (count + 1)
    # Positives are rare, so they are drawn more often than their share, and weigh less by as much.
    boost = np.where(targets, max(1.0, 0.25 / rate), 1.0)
    drawn = boost / count
    batches = random.choice(count, (STEPS, min(BATCH, 2 * count)), p=drawn / drawn.sum())
    weight = (drawn.sum() / boost / batches.shape[1]).astype(np.float32)
    start = (
        random.normal(0, width**-0.5, (width, HIDDEN)),
        np.zeros(HIDDEN),
        random.normal(0, 0.1, HIDDEN),
        np.zeros(width),
        np.array([np.log(rate / (1 - rate))]),
    )
    inner, inner_bias, outer, linear, bias = parameters = [array.astype(np.float32) for array in start]
    moments = [(np.zeros_like(array), np.zeros_like(array)) for array in parameters]
    decay = DECAY + PRIOR / count
    for step, batch in enumerate(batches, 1):
        x = rows[batch]
        hidden = np.maximum(x @ inner + inner_bias, 0)
        error = (_sigmoid(hidden @ outer + x @ linear + bias) - targets[batch]) * weight[batch]
        back = np.outer(error, outer) * (hidden > 0)
        gradients = (
            x.T @ back + decay * inner,
            back.sum(axis=0),
            error @ hidden + decay * outer,
            error @ x + decay * linear,
            error.sum(),
        )
        pace = LEARNING_RATE * (1 - step / STEPS) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for array, gradient, (first, second) in zip(parameters, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient * gradient - second)
            array -= pace * first / (np.sqrt(second) + 1e-8)
            array[np.abs(array) < 1e-12] = 0  # a dead unit decays into denormal numbers, which are very slow
    return parameters
