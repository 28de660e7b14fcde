"""What an operator does to a run that has ended."""

from pnrelabel.db.labels import published
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import pruning, runs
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


def roll_back(db: Connection, run_id: int | None) -> int:
    published.hold_still(db)
    if (run_id := run_id or published.latest(db)) is None:
        raise NotFoundError("nothing is published")
    if not runs.get(db, run_id).published:
        raise UsageError(f"run {run_id} is not published")
    published.withdraw(db, run_id)
    runs.end(db, run_id, "held", "it was rolled back", was="done")
    return run_id


def prune(session: Session, keep: int) -> list[int]:
    if keep < 0:
        raise UsageError("--keep cannot be negative")
    return session.store.transact(lambda db: pruning.prune(db, keep))
