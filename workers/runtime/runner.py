"""Run one item under a lease. The command and the Celery workers both come through here."""

import logging
import time
from contextlib import AbstractContextManager, suppress

from pnrelabel.db.connection import is_passing
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import ledger, runs
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.workers import planning
from pnrelabel.workers.runtime.repeat import repeating
from pnrelabel.workers.runtime.stalls import Stalled, Watch
from pnrelabel.workers.runtime.tuning import rare_collections
from pnrelabel.workers.settings import Settings
from pnrelabel.workers.store import DatabaseAwayError, Store, riding_out
from pnrelabel.workers.task import Task

log = logging.getLogger(__name__)

BEAT_SECONDS = 0.5
# Younger transactions may be those of the threads that show progress and serve metrics.
STATEMENT_SECONDS = 5.0
# After this many claims every fault counts, since an item can be what brings the database down.
FREE_CLAIMS = 20


def run_item(store: Store, item_id: int, *, expendable: bool = False) -> Task | None:
    """The finished task. None if the item was not there to take, or did not succeed.

    An `expendable` process is one that is replaced if it ends.
    """
    item = None
    with riding_out(), store.autocommit() as db:
        item = ledger.claim(db, item_id, store.settings.lease_seconds)
    if item is None:
        return None
    if item.attempts > store.settings.max_attempts:
        store.transact(lambda db: _give_up(db, item))
        return None
    watch = Watch(store.settings, expendable)
    try:
        with store.autocommit() as db:
            task = Task(store, item, db)
        if planning.is_outdated(task.run, task.request):
            log.warning("%s", planning.OUTDATED.format(item.run_id))
            store.transact(lambda db: planning.give_up(db, task.run))
            return None
        with watch.listening(), _renewing(task, watch), rare_collections(), watch.interruptible():
            planning.do_item(task)
    except (KeyboardInterrupt, SystemExit):
        with riding_out(), suppress(DatabaseAwayError), store.autocommit(wait=False) as db:
            _give_back(db, item)
        raise
    except DatabaseAwayError:
        raise
    except Stalled:
        return None
    except Exception as error:
        if watch.stopped:  # the stall is on record, and this error follows from it
            return None
        _record_failure(store, item, error)
        if type(error).__name__ == "AcceleratorError":  # a CUDA context does not recover; a new process gets one
            raise SystemExit(str(error)) from error
        return None
    return task


def _record_failure(store: Store, item: ledger.Item, error: Exception) -> None:
    if (isinstance(error, ledger.LeaseLostError) or is_passing(error)) and item.lease <= FREE_CLAIMS:
        log.info("%s was cancelled, taken over or cut off from the database", _name(item))
        store.transact(lambda db: _give_back(db, item))
        return
    expected = isinstance(error, PnrelabelError)
    message = str(error) if expected else f"{_name(item)}: {type(error).__name__}: {error}"
    message = message.replace("\0", "\\0").encode(errors="backslashreplace").decode()  # as PostgreSQL can store it
    log.log(logging.INFO if expected else logging.WARNING, "%s", message, exc_info=not expected)
    store.transact(lambda db: _count_failure(db, store.settings, item, message, final=expected))


def _count_failure(db: Connection, settings: Settings, item: ledger.Item, message: str, final: bool = False) -> None:
    if final or item.attempts >= settings.max_attempts:
        _set_aside(db, item, message)
    else:
        ledger.release(db, item, message, delay=item.attempts**2 * settings.lease_seconds / 60)


def _give_back(db: Connection, item: ledger.Item) -> None:
    ledger.refund(db, item)
    ledger.release(db, item)


def _give_up(db: Connection, item: ledger.Item) -> None:
    message = f"{_name(item)}: its process died {item.attempts - 1} times; out of memory?"
    log.warning("%s", message)
    _set_aside(db, item, message)
    ledger.refund(db, item)  # this claim was no attempt


def _set_aside(db: Connection, item: ledger.Item, message: str) -> None:
    with suppress(ledger.LeaseLostError), db.begin_nested():
        if item.kind == ledger.PLAN:
            runs.end(db, item.run_id, "failed", message)
        ledger.close(db, item, error=message)


def _name(item: ledger.Item) -> str:
    return f"{item.kind} {item.key}"


def _renewing(task: Task, watch: Watch) -> AbstractContextManager[None]:
    """Keep the lease for as long as the item makes progress."""
    settings = task.store.settings
    seconds, statement_seconds = settings.lease_seconds, min(STATEMENT_SECONDS, settings.stall_idle_seconds / 4)
    written, renewed = task.shown, time.monotonic()

    def beat() -> None:
        nonlocal written, renewed
        watch.note_life()
        if watch.stopped:
            return
        with riding_out(), suppress(DatabaseAwayError), task.store.autocommit(wait=False) as db:
            if (shown := task.shown) != written or time.monotonic() - renewed > seconds / 4:
                task.lease_lost = not ledger.renew(db, task.item, seconds, *shown)
                written, renewed = shown, time.monotonic()
            ledger.evict(db)  # the item may be waiting for a frozen process's lock
            if cause := watch.overdue(shown, ledger.is_in_statement(db, statement_seconds)):
                _stop(db, task, watch, cause)

    return repeating(beat, min(BEAT_SECONDS, seconds / 4, settings.stall_idle_seconds / 4))


def _stop(db: Connection, task: Task, watch: Watch, cause: str) -> None:
    """The attempt counts as failed, whether or not the item's own thread ever returns."""
    item, note = task.item, task.shown[1]
    message = f"{_name(item)}: {cause}" + (f"; its last report: {note}" if note else "")
    log.warning("%s", message)
    watch.stopped = task.lease_lost = True
    try:
        ledger.interrupt_self(db)  # it may hold the locks that recording needs
        ledger.note_hang(db, item)
        task.store.transact(lambda own: _count_failure(own, task.store.settings, item, message))
    finally:
        watch.break_in()
