"""Reasons not to publish labels that nobody has looked at."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

JUMPS_NAMED = 5


@dataclass(frozen=True)
class Limits:
    f1_drop: float
    jump_factor: float
    jump_labels: int


class Count(NamedTuple):
    labels: int
    host_articles: int


class Compared(NamedTuple):
    """One label, in the published run and in the new one."""

    name: str
    old: Count
    new: Count


def doubts(old_f1: float | None, new_f1: float | None, counts: Iterable[Compared], limits: Limits) -> list[str]:
    found = []
    if old_f1 is not None and new_f1 is not None and old_f1 - new_f1 > limits.f1_drop:
        found.append(f"held-out micro-F1 fell from {old_f1:.3f} to {new_f1:.3f}")
    jumps = [(name, old.labels, new.labels) for name, old, new in counts if _jumps(old, new, limits)]
    jumps.sort(key=lambda jump: -abs(jump[1] - jump[2]))
    found += [f"{name} went from {old:,} to {new:,} articles" for name, old, new in jumps[:JUMPS_NAMED]]
    return found + [f"and {len(jumps) - JUMPS_NAMED:,} more labels jumped"] * (len(jumps) > JUMPS_NAMED)


def _jumps(old: Count, new: Count, limits: Limits) -> bool:
    """A label may grow with its host. It may not shrink with it, since that is how lost articles would look."""
    growth = max(1, new.host_articles / max(old.host_articles, 1))
    risen = new.labels > limits.jump_factor * growth * max(old.labels, 1)
    fallen = new.labels < old.labels / limits.jump_factor
    return (risen or fallen) and abs(new.labels - old.labels) >= limits.jump_labels
