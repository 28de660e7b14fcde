"""Choose the articles that teach one label: those with a decision, the user's examples, and NLM's own."""

from math import log
from typing import NamedTuple

from pnrelabel.db.corpus import articles
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Scope, Target, own_headings
from pnrelabel.models.dataset.selection import seed_for
from pnrelabel.workers.task import Task

# A lesson takes time with the cube of its articles.
MOST_DECISIONS, MOST_NEWER, MOST_POSITIVES = 1500, 700, 300
FEWEST_NEWER = 4  # with the heading, and without it. One odd article must not decide about all the older ones


class Newer(NamedTuple):
    """Articles from a back-filled descriptor's own time. Whether they have its heading is their answer."""

    sample: list[int]  # uniform, of those with the heading or a host
    positives: list[int]  # more of those with the heading, which can be rare
    surplus: float  # the log of how much likelier one of those is to be here


class Material(NamedTuple):
    decisions: dict[int, bool]
    examples: set[int]
    newer: Newer

    @property
    def pmids(self) -> set[int]:
        return {*self.decisions, *self.examples, *self.newer.sample, *self.newer.positives}


NO_NEWER = Newer([], [], 0)


def material(task: Task, db: Connection, target: Target) -> Material:
    decisions = dict(sorted(target.decisions, key=lambda pair: seed_for(0, str(pair[0])))[:MOST_DECISIONS])
    examples = set(target.examples).difference(pmid for pmid, _ in target.decisions)
    return Material(decisions, examples, _newer(task, db, target) if target.is_backfill else NO_NEWER)


def _newer(task: Task, db: Connection, target: Target) -> Newer:
    scope = Scope(indexed_since=target.scope.indexed_before, dated=True)  # an undated article counts as older
    every, positive = (task.select(scope, uis) for uis in (own_headings(target.label), frozenset(target.label.hidden)))
    count, positives = articles.count(db, every), articles.count(db, positive)
    if min(positives, count - positives) < FEWEST_NEWER:
        return NO_NEWER
    # The two samples are in one order, so the larger share has the positives of the other.
    shares = min(1, MOST_NEWER / count), min(1, MOST_POSITIVES / positives)
    drawn = articles.sample(db, every, MOST_NEWER), articles.sample(db, positive, MOST_POSITIVES)
    return Newer(*drawn, log(max(shares) / shares[0]))
