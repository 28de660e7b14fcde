"""The handle of an enqueued run."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pnrelabel.db.sql import Connection
from pnrelabel.db.work import ledger, presence, pruning, runs
from pnrelabel.db.work.ledger import QUEUES
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.running import views
from pnrelabel.tables import Progress
from pnrelabel.workers.runtime.local import work_through
from pnrelabel.workers.runtime.repeat import repeating
from pnrelabel.workers.store import DatabaseAwayError, Store, riding_out

if TYPE_CHECKING:
    from pnrelabel.workers.runtime.broker import Broker

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25
UNSERVED_SECONDS = 3
HELD = (
    "run {0} is held back, so users see the labels from before, except those of deleted articles; "
    "if it is right, run `pnrelabel runs publish {0}`"
)
UNSERVED = "run %d is waiting: no worker serves the %s queue; start one with `pnrelabel worker --queues %s`"


class JobError(PnrelabelError):
    """The run failed or was cancelled. `job.result()` still says what it finished."""

    def __init__(self, job: "Job", message: str) -> None:
        super().__init__(message)
        self.job = job


class Job:
    """The handle of a run. `id` is the run's number."""

    def __init__(self, store: Store, run_id: int, broker: "Broker | None" = None) -> None:
        self.id = run_id
        self._store = store
        self._broker = broker

    def state(self) -> str:
        """`running`, `done`, `held` (finished, but not published), `failed` or `cancelled`."""
        return self._store.transact(lambda db: runs.state(db, self.id))

    def progress(self) -> Progress:
        """For each stage so far: its `kind` and `title`, and how many `items` are `done`, `running` and `failed`."""
        return self._store.transact(lambda db: views.progress(db, self.id))

    def cancel(self) -> bool:
        """Stop the run; nothing of it is published. False if it had already ended."""

        def cancel(db: Connection) -> bool:
            ledger.interrupt(db, self.id)  # a slow or frozen worker may have the run's row locked
            return runs.cancel(db, self.id, f"run {self.id} was cancelled")

        return self._store.transact(cancel)

    def wait(
        self, on_progress: Callable[[Progress], None] | None = None, *, timeout: float | None = None
    ) -> dict[str, Any]:
        """Return the result, or raise JobError. Without a broker, this is what does the work.

        After `timeout` seconds it raises TimeoutError, and the run stays as it is. Without a broker, an item
        that has begun is finished first.
        """
        deadline, due = time.monotonic() + (math.inf if timeout is None else timeout), 0.0

        def report() -> None:
            nonlocal due
            if on_progress and (began := time.monotonic()) >= due:
                with riding_out(), suppress(DatabaseAwayError):
                    with self._store.autocommit(wait=False) as db:
                        progress = views.progress(db, self.id)
                    on_progress(progress)
                due = began + 20 * (time.monotonic() - began)  # a large run takes a while to count

        with repeating(report, POLL_SECONDS):
            if self._broker is None:
                work_through(self._store, self.id, deadline)
                with riding_out(), self._store.autocommit() as db:
                    pruning.vacuum(db)
            self._await_workers(deadline)
        due = 0.0
        report()
        result = self.result()
        if result["state"] in ("failed", "cancelled"):
            raise JobError(self, result["error"])
        if result["state"] == "held":
            log.warning(HELD.format(self.id))
        return result

    def _await_workers(self, deadline: float) -> None:
        said: list[str] = []
        patience = time.monotonic() + UNSERVED_SECONDS
        while True:
            with riding_out(), self._store.autocommit() as db:
                if runs.state(db, self.id) != "running":
                    return
                if time.monotonic() > deadline:
                    raise TimeoutError(f"run {self.id} is still running")
                if time.monotonic() > patience:
                    before, said = said, presence.unserved(db, self.id, QUEUES)
                    if said and said != before:
                        log.warning(UNSERVED, self.id, " or ".join(said), ",".join(said))
                    patience = time.monotonic() + UNSERVED_SECONDS
            time.sleep(POLL_SECONDS / 5)

    def result(self) -> dict[str, Any]:
        """What the run has to report so far, as `--json` prints it."""
        return self._store.transact(lambda db: views.result(db, self.id))
