"""Give each of a run's labels its pool: an earlier one to go on with, or a new one."""

from collections.abc import Sequence
from functools import cache

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import files
from pnrelabel.db.labels import pools
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Target, outgrown, own_headings
from pnrelabel.workers.facts import Matching, Mesh, Relabeler
from pnrelabel.workers.request import fingerprint
from pnrelabel.workers.shared.candidates import heading_counts
from pnrelabel.workers.shared.relabeler import screen_key
from pnrelabel.workers.task import Task


def open_pools(task: Task, db: Connection, purpose: pools.Purpose, targets: Sequence[Target]) -> None:
    """The pools are made in the order of their hosts, so that siblings share their items."""
    targets = sorted(targets, key=lambda target: (target.label.hosts, target.label.ui))
    counts, through, relabeler = heading_counts(task, db), task.facts[Matching].through, task.facts.get(Relabeler)

    @cache
    def family_size(hosts: tuple[str, ...]) -> int:
        return sum(counts[ui] for ui in task.vocabulary.family(hosts))

    methods = _methods(task, db, purpose, targets)
    earlier = {} if task.request.fresh else pools.complete(db, set(methods))
    shares, opened = [], []
    for method, target in zip(methods, targets, strict=True):
        label = target.label
        sizes = [sum(counts[ui] for ui in target.headings or own_headings(label)), family_size(label.hosts)]
        pool = earlier.get((method, label.ui))
        if pool and not any(map(outgrown, pool.sizes, sizes)):
            shares.append(pools.Share(pool.id, label.ui, sizes[0], since=min(pool.through, through)))
        else:
            opened.append(pools.Opened(method, target, sizes))
    ids = pools.create(db, task.facts[Mesh].year, relabeler.model if relabeler else None, opened)
    for pool_id, new in zip(ids, opened, strict=True):
        shares.append(pools.Share(pool_id, new.target.label.ui, new.sizes[0], since=0))
    pools.add_to_run(db, task.run.id, purpose, through, shares)


def _methods(task: Task, db: Connection, purpose: pools.Purpose, targets: Sequence[Target]) -> list[str]:
    """For each target, a fingerprint of all that decides its labels, apart from the corpus."""
    shared = _shared_method(task, db)
    # A concept's target follows from the vocabulary.
    return [fingerprint(shared, target) if purpose == "test" else shared for target in targets]


def _shared_method(task: Task, db: Connection) -> str:
    bases, decision = task.request.bases, None
    if relabeler := task.facts.get(Relabeler):
        model = trained.model(db, relabeler.model)
        decision = relabeler, model.folder, screen_key(model), relabeler.runs_encoder and task.recipe.screen.cut
    imported = "imported" in bases and files.loaded(db, "predictions")
    dbm = "dbm" in bases and task.run.id  # it is trained on the corpus of the day
    return fingerprint(task.facts[Matching].signature, task.recipe.candidates, bases, decision, imported, dbm)
