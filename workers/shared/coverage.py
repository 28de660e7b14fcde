"""Count the articles that a run could not consider."""

from pnrelabel.db.computed import leads
from pnrelabel.db.corpus import articles
from pnrelabel.db.corpus.heading_counts import INDEXED, UNINDEXED
from pnrelabel.db.labels import pools
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Scope, own_headings
from pnrelabel.workers.facts import Coverage, Leads
from pnrelabel.workers.shared.candidates import heading_counts
from pnrelabel.workers.task import Task


def coverage(task: Task, db: Connection) -> Coverage:
    """A run on all concepts has a host for any heading that has concepts, so it leaves out only unindexed articles."""
    counts = heading_counts(task, db)
    read = counts[UNINDEXED] * task.request.looks_outside
    left_out = {"no_headings": counts[UNINDEXED] - read}
    if not task.request.is_whole:
        considered, newer = _indexed(task, db, pools.of_run(db, task.run.id, "publish"))
        left_out |= {"newer": newer, "other_headings": counts[INDEXED] - considered - newer}
    found = {cause: count for cause, count in left_out.items() if count}
    return Coverage(articles=counts[INDEXED] + counts[UNINDEXED], from_text=read, left_out=found)


def _indexed(task: Task, db: Connection, own: list[pools.Pool]) -> tuple[int, int]:
    """The indexed articles that are a candidate of any pool, and those that would be if they were older."""
    headings = frozenset(ui for pool in own for ui in pool.headings or own_headings(pool.target.label))
    years = [pool.target.scope.indexed_before for pool in own]
    scope = Scope(indexed_before=max(filter(None, years)) if all(years) else None)
    with_host = articles.count(db, task.select(Scope(), headings))
    in_scope = articles.count(db, task.select(scope, headings)) if scope.indexed_before else with_host
    searches = [(task.facts[Leads].search_of(pool.target.label.ui), pool.target.label.ui) for pool in own]
    led = leads.count_indexed(db, searches, task.select(scope), headings) if task.request.looks_outside else 0
    return in_scope + led, with_host - in_scope
