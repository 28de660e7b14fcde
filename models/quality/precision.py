"""A label's precision, from a reviewed sample."""

from collections.abc import Collection
from math import hypot, sqrt
from statistics import NormalDist
from typing import NamedTuple

Z = NormalDist().inv_cdf(0.975)
LEAST_PERCENT_DECIDED = 90  # of a sample's labels. With more gaps, what is left of it may not be random


class Tally(NamedTuple):
    labels: int
    reviewed: int  # only those of a random sample
    accepted: int


class Estimate(NamedTuple):
    precision: float
    low: float
    high: float


def wilson(accepted: int, reviewed: int) -> Estimate:
    """With its 95% interval. SciPy has this too, but takes longer to import than `show` may take to answer."""
    centre = (accepted + Z**2 / 2) / (reviewed + Z**2)
    half = Z * sqrt(accepted * (reviewed - accepted) / reviewed + Z**2 / 4) / (reviewed + Z**2)
    return Estimate(
        accepted / reviewed, centre - half if accepted else 0.0, centre + half if accepted < reviewed else 1.0
    )


def estimate(sources: Collection[Tally]) -> Estimate | None:
    """Each source counts by its number of labels, however often it was sampled. None until all have been.

    The interval squares and adds the weighted distances to their Wilson limits, as Newcombe's does for a difference.
    """
    if not sources or not all(source.reviewed for source in sources):
        return None
    total = sum(source.labels for source in sources)
    parts = [(source.labels, wilson(source.accepted, source.reviewed)) for source in sources]
    precision = sum(labels * part.precision for labels, part in parts) / total
    below = hypot(*(labels * (part.precision - part.low) for labels, part in parts)) / total
    above = hypot(*(labels * (part.high - part.precision) for labels, part in parts)) / total
    return Estimate(precision, max(precision - below, 0.0), min(precision + above, 1.0))
