"""Give each of a run's labels its pool: an earlier one to go on with, or a new one."""

from collections.abc import Sequence
from functools import cache

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import files
from pnrelabel.db.labels import pools
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Target, outgrown, own_headings
from pnrelabel.workers.jobs.candidates import heading_counts
from pnrelabel.workers.jobs.rules import twins_of
from pnrelabel.workers.request import fingerprint
from pnrelabel.workers.task import Task


def open_pools(task: Task, db: Connection, purpose: pools.Purpose, targets: Sequence[Target]) -> None:
    facts, counts, shared = task.facts, heading_counts(task, db), _method(task, db)

    @cache
    def family_size(hosts: tuple[str, ...]) -> int:
        return sum(counts[ui] for ui in task.vocabulary.family(hosts))

    def method_of(target: Target) -> str:
        if purpose == "test":
            return fingerprint(shared, target)
        # A concept's target follows from the vocabulary. But a twin that the run leaves out cannot outdo it.
        absent = [] if task.request.is_whole else [ui for ui in twins_of(task, target.label) if ui not in present]
        return fingerprint(shared, absent) if absent else shared

    present = {target.label.ui for target in targets}
    methods = list(map(method_of, targets))
    earlier = {} if task.request.fresh else pools.complete(db, set(methods))
    kept, opened = [], []
    for method, target in zip(methods, targets, strict=True):
        label = target.label
        sizes = [sum(counts[ui] for ui in target.headings or own_headings(label)), family_size(label.hosts)]
        pool = earlier.get((method, label.ui))
        if pool and not any(map(outgrown, pool.sizes, sizes)):
            kept.append((pool.id, label.ui, sizes[0], min(pool.through, facts.through)))
        else:
            opened.append((method, target, sizes))
    ids = pools.create(db, facts.mesh_year, facts.model, opened)
    new = [(pool_id, target.label.ui, sizes[0], 0) for pool_id, (_, target, sizes) in zip(ids, opened, strict=True)]
    pools.add_to_run(db, task.run.id, purpose, facts.through, kept + new)


def _method(task: Task, db: Connection) -> str:
    facts, bases = task.facts, task.request.bases
    relabeler = facts.model and (trained.model(db, facts.model).folder, facts.threshold, task.recipe.screen.cut)
    imported = "imported" in bases and files.loaded(db, "predictions")
    dbm = "dbm" in bases and task.run.id  # it is trained on the corpus of the day
    return fingerprint(facts.matching, task.recipe.candidates, bases, facts.model, relabeler, imported, dbm)
