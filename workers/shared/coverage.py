"""Count the articles that a run could not consider."""

from itertools import pairwise

import numpy as np

from pnrelabel.db.computed import leads
from pnrelabel.db.corpus import articles
from pnrelabel.db.corpus.heading_counts import INDEXED, UNINDEXED
from pnrelabel.db.labels import pools
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Scope, own_headings
from pnrelabel.workers.facts import Coverage, Leads
from pnrelabel.workers.shared.candidates import heading_counts
from pnrelabel.workers.task import Task

ANY_TIME = 100_000  # a year after every article's


def coverage(task: Task, db: Connection) -> Coverage:
    """A run on all concepts has a host for any heading that has concepts, so it leaves out only unindexed articles."""
    counts = heading_counts(task, db)
    read = counts[UNINDEXED] * task.request.looks_outside
    left_out = {"no_headings": counts[UNINDEXED] - read}
    if not task.request.is_whole:
        own = pools.of_run(db, task.run.id, "publish")
        of_any_time = _candidates(task, db, own, ANY_TIME)
        considered = _considered(task, db, own) if any(pool.gold for pool in own) else of_any_time
        # A concept that is not back-filled is looked for in every article without headings.
        unread = of_any_time.unindexed - considered.unindexed if all(pool.gold for pool in own) else 0
        left_out["newer"] = of_any_time.indexed - considered.indexed + unread
        left_out["other_headings"] = counts[INDEXED] - of_any_time.indexed
        read -= unread
    found = {cause: count for cause, count in left_out.items() if count}
    return Coverage(articles=counts[INDEXED] + counts[UNINDEXED], from_text=read, left_out=found)


def _considered(task: Task, db: Connection, own: list[pools.Pool]) -> leads.Counted:
    """Each pool reaches up to its own year, so they are added up for one span of years after another."""
    years, total = [pool.target.scope.indexed_before or ANY_TIME for pool in own], np.zeros(2, int)
    for first, end in pairwise([0, *sorted(set(years))]):
        reaching = [pool for pool, year in zip(own, years, strict=True) if year >= end]
        total += np.subtract(
            _candidates(task, db, reaching, end), _candidates(task, db, reaching, first) if first else 0
        )
    return leads.Counted(*total.tolist())


def _candidates(task: Task, db: Connection, own: list[pools.Pool], before: int) -> leads.Counted:
    """The articles from before a year that have a heading of one of the pools, or a lead to one."""
    headings = frozenset(ui for pool in own for ui in pool.headings or own_headings(pool.target.label))
    scope, uis = Scope(indexed_before=before), [pool.concept_ui for pool in own if task.request.looks_outside]
    led = leads.count(db, [(task.facts[Leads].search_of(ui), ui) for ui in uis], task.select(scope), headings)
    return led._replace(indexed=led.indexed + articles.count(db, task.select(scope, headings)))
