"""What an operator does to a run that has ended."""

from pnrelabel.db.labels import published
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import holds, pruning, runs
from pnrelabel.job import Job
from pnrelabel.models.errors import NotFoundError, UsageError
from pnrelabel.running.session import Session
from pnrelabel.workers import planning


def retry(session: Session, run_id: int, detach: bool) -> Job:
    session.check_detach(detach)
    with session.store.begin() as db:
        planning.retry(db, runs.get(db, run_id))
    return session.follow(run_id, detach)


def publish(db: Connection, run_id: int) -> None:
    published.hold_still(db)
    published.publish(db, runs.with_labels(db, run_id).id)
    runs.end(db, run_id, "done", was="held")
    holds.end_with(db, run_id, knowingly=True)


def roll_back(db: Connection, run_id: int | None) -> int:
    published.hold_still(db)
    if (run_id := run_id or published.latest(db)) is None:
        raise NotFoundError("nothing is published")
    if not runs.get(db, run_id).published:
        raise UsageError(f"run {run_id} is not published")
    published.withdraw(db, run_id)
    if published.lacks_pruned_labels(db):
        raise UsageError(
            f"run {run_id} cannot be rolled back, since the labels from before it have been pruned; "
            "label again, or choose a run with `pnrelabel runs publish`"
        )
    runs.end(db, run_id, "held", holds.ROLLED_BACK, was="done")
    holds.begin(db, run_id)
    return run_id


def prune(session: Session, keep: int, *, scheduled_only: bool = False) -> list[int]:
    if keep < 0:
        raise UsageError("--keep cannot be negative")
    pruned = session.store.transact(lambda db: pruning.prune(db, keep, scheduled_only=scheduled_only))
    session.store.drop_unused_copies()
    if session.broker is None:
        with session.store.autocommit() as db:
            pruning.vacuum(db)
    return pruned
