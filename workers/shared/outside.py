"""The candidates that a pool has apart from those with its headings: leads, and the user's examples."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from pnrelabel.db.computed import leads
from pnrelabel.db.corpus import articles
from pnrelabel.db.labels.pools import Pool
from pnrelabel.db.sql import Connection, Numbers
from pnrelabel.models.candidates import Scope
from pnrelabel.workers.facts import Leads, Relabeler
from pnrelabel.workers.task import Task

NOTHING = np.empty(0, np.int32)


def may_have_some(task: Task, db: Connection, own: Sequence[Pool]) -> set[int]:
    """The ids of the pools for which `new_outside` is worth asking."""
    found = {pool.id for pool in own if pool.tailoring}
    for (search_id, since), ids in _plain(task, own).items():
        found.update(map(ids.__getitem__, leads.with_any(db, search_id, ids, since, _least(task))))
    return found


def new_outside(task: Task, db: Connection, own: Sequence[Pool]) -> dict[int, Numbers]:
    """By pool, those that the run has to look at. A lead of a wide search can also have the pool's headings."""
    found = {pool.id: all_outside(task, db, pool, pool.since) for pool in own if pool.tailoring}
    for (search_id, since), ids in _plain(task, own).items():
        led = leads.pmids(db, search_id, ids, task.select(Scope(), since=since), _least(task))
        found |= {ids[ui]: pmids for ui, pmids in led.items()}
    return found


def all_outside(task: Task, db: Connection, pool: Pool, since: int = 0) -> Numbers:
    """However unlikely, since a lesson can raise them."""
    target, ui, led = pool.target, pool.concept_ui, NOTHING
    if task.request.looks_outside and (search_id := task.facts[Leads].search_of(ui)):
        led = leads.pmids(db, search_id, [ui], task.select(target.scope, since=since)).get(ui, NOTHING)
    examples = articles.among(db, task.select(target.scope, since=since), target.examples) if target.examples else ()
    return np.union1d(led, np.array(examples, np.int32))


def _plain(task: Task, own: Sequence[Pool]) -> dict[tuple[int, int], dict[str, int]]:
    """(The common search, a part) -> the concepts and ids of the pools that are not tailored and go on from there."""
    searches, groups = task.facts.get(Leads), defaultdict[tuple[int, int], dict[str, int]](dict)
    if searches and (search_id := searches.searches.get(Leads.COMMON)):
        for pool in own:
            if pool.purpose == "publish" and not pool.tailoring:
                groups[search_id, pool.since][pool.concept_ui] = pool.id
    return groups


def _least(task: Task) -> float:
    relabeler = task.facts.get(Relabeler)
    return relabeler.text_threshold if relabeler and relabeler.has_screen else -1
