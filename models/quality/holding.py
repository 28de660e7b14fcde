"""The gate's rules: reasons not to publish labels that nobody has looked at."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

JUMPS_NAMED = 5
MOST_LOST = 0.05  # of all the labels that a run replaces, or of a host's articles
MOST_DESCRIPTORS_LOST = 0.1  # each year of MeSH has had more descriptors than the one before


@dataclass(frozen=True)
class Limits:
    f1_drop: float
    jump_factor: float
    jump_labels: int


class Count(NamedTuple):
    labels: int
    host_articles: int
    from_text: int = 0  # of its labels. They come with unindexed articles, which do not make the host grow


class Compared(NamedTuple):
    """One concept, as users see it now and as they would see it afterwards."""

    ui: str
    name: str
    old: Count
    new: Count  # all 0 if the run lacks the concept
    asked: bool = False  # someone has just asked for it to be labelled in another way
    watched: bool = False  # nobody is there to see whether a rise is right, or it is part of an open hold

    @property
    def lost(self) -> int:
        """Its labels that nobody asked to lose. A change of method does not explain a host's lost articles."""
        is_explained = self.asked and self.new.host_articles >= (1 - MOST_LOST) * self.old.host_articles
        return 0 if is_explained else max(0, self.old.labels - self.new.labels)

    def has_jumped(self, limits: Limits) -> bool:
        """A label may grow with its host. It may not shrink with it, since that is how lost articles would look."""
        old, new = self.old, self.new
        growth = max(1, new.host_articles / max(old.host_articles, 1))
        risen = self.watched and new.labels - new.from_text > limits.jump_factor * growth * max(old.labels, 1)
        fallen = self.lost > 0 and new.labels < old.labels / limits.jump_factor
        return (risen or fallen) and abs(new.labels - old.labels) >= limits.jump_labels


def of_counts(concepts: Sequence[Compared], limits: Limits) -> list[str]:
    jumps = sorted((c for c in concepts if c.has_jumped(limits)), key=lambda c: -abs(c.old.labels - c.new.labels))
    found = [f"{c.name} ({c.ui}) went from {c.old.labels:,} to {c.new.labels:,} articles" for c in jumps[:JUMPS_NAMED]]
    if len(jumps) > JUMPS_NAMED:
        found.append(f"and {len(jumps) - JUMPS_NAMED:,} more labels jumped")
    lost, total = sum(c.lost for c in concepts), sum(c.old.labels for c in concepts)
    if not jumps and lost >= limits.jump_labels and lost > MOST_LOST * total:
        found.append(f"{lost:,} of {total:,} labels would be lost")
    return found


def of_mesh(vanished: Sequence[Compared], labels_left: int, descriptors: tuple[int, int]) -> list[str]:
    """`vanished` are the concepts that the new MeSH lacks. `descriptors` counts those of the old one and the new."""
    lost, (before, now) = sum(concept.old.labels for concept in vanished), descriptors
    if lost and (not labels_left or now < (1 - MOST_DESCRIPTORS_LOST) * before):
        return [f"MeSH went from {before:,} to {now:,} descriptors, and lacks the concepts of {lost:,} labels"]
    return []


def of_baseline(retired_articles: int, limits: Limits) -> list[str]:
    """NLM announces deletions as they happen, so a whole baseline lacks hardly any citation."""
    is_short = retired_articles >= limits.jump_labels
    return [f"the new baseline lacks {retired_articles:,} articles that have labels"] if is_short else []


def of_quality(old_f1: float, new_f1: float, limits: Limits) -> list[str]:
    return [f"held-out micro-F1 fell from {old_f1:.3f} to {new_f1:.3f}"] if old_f1 - new_f1 > limits.f1_drop else []
