"""Run one item under a lease. The command and the Celery workers both come through here."""

import logging
import time
from contextlib import AbstractContextManager, suppress
from pkgutil import resolve_name

from sqlalchemy.exc import DBAPIError

from pnrelabel.db import ledger, runs
from pnrelabel.db.sql import Connection
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.workers.repeat import repeating
from pnrelabel.workers.store import DatabaseAwayError, Store, riding_out
from pnrelabel.workers.task import Task

log = logging.getLogger(__name__)

# Named and not imported, so that a process loads torch only if it gets an item that needs it.
JOBS = {
    ledger.PLAN: "pipeline:plan",
    "mesh": "jobs.ingest:load_mesh",
    "medline": "jobs.ingest:load_medline",
    "retrobm": "jobs.ingest:load_retrobm",
    "predictions": "jobs.ingest:load_predictions",
    "umls": "jobs.ingest:load_umls",
    "sentences": "jobs.semmeddb:load_sentences",
    "entities": "jobs.semmeddb:load_entities",
    "retire": "jobs.retire:retire",
    "count": "jobs.match:count_headings",
    "match": "jobs.match:match",
    "fetch": "jobs.neural:fetch_models",
    "embed": "jobs.neural:embed",
    "names": "jobs.neural:embed_names",
    "pairs": "jobs.pairs:build_pairs",
    "train": "jobs.train:train",
    "calibrate": "jobs.train:calibrate",
    "dbm": "jobs.dbm:train",
    "survey": "jobs.survey:survey",
    "label": "jobs.label:label",
    "score": "jobs.score:score",
    "evaluate": "jobs.evaluate:evaluate",
}
BEAT_SECONDS = 0.5


def run_item(store: Store, item_id: int) -> Task | None:
    """The finished task. None if the item was not there to take, or did not succeed."""
    with riding_out(), store.autocommit() as holder:
        item = ledger.claim(holder, item_id, store.settings.lease_seconds)
        if item is None:
            return None
        try:
            if item.attempts > store.settings.max_attempts:
                raise PnrelabelError(f"{_name(item)}: its process died {item.attempts - 1} times; out of memory?")
            task = Task(store, item, holder)
            with _renewing(holder, task):
                _do(task)
        except ledger.LeaseLostError:
            log.info("%s was cancelled, or taken over by another worker", _name(item))
        except KeyboardInterrupt:
            with store.begin() as db:
                ledger.release(db, item, None)
            raise
        except DatabaseAwayError:
            raise
        except Exception as error:
            _record_failure(store, item, error)
            if type(error).__name__ == "AcceleratorError":  # a CUDA context does not recover; a new process gets one
                raise SystemExit(str(error)) from error
        else:
            return task
    return None


def _do(task: Task) -> None:
    job = resolve_name(f"pnrelabel.workers.{JOBS[task.item.kind]}")
    if "url" in task.payload:
        resolve_name("pnrelabel.workers.jobs.download:load_from_url")(task, job)
    else:
        job(task)


def _record_failure(store: Store, item: ledger.Item, error: Exception) -> None:
    expected = isinstance(error, PnrelabelError)
    message = str(error) if expected else f"{_name(item)}: {type(error).__name__}: {error}"
    log.log(logging.INFO if expected else logging.WARNING, "%s", message, exc_info=not expected)
    with suppress(ledger.LeaseLostError), store.begin() as db:
        if expected or item.attempts >= store.settings.max_attempts:
            if item.kind == ledger.PLAN:
                runs.end(db, item.run_id, "failed", message)
            ledger.close(db, item, error=message)
        else:
            ledger.release(db, item, message, delay=item.attempts**2 * store.settings.lease_seconds / 60)


def _name(item: ledger.Item) -> str:
    return f"{item.kind} {item.key}"


def _renewing(holder: Connection, task: Task) -> AbstractContextManager[None]:
    seconds = task.store.settings.lease_seconds
    written, renewed = task.shown, time.monotonic()

    def beat() -> None:
        nonlocal written, renewed
        if task.shown != written or time.monotonic() - renewed > seconds / 4:
            written, renewed = task.shown, time.monotonic()
            try:
                task.lease_lost = not ledger.renew(holder, task.item, seconds, *written)
                ledger.evict(holder)  # the job may be waiting for a frozen process's lock
            except DBAPIError:
                holder.rollback()  # the next beat connects again

    return repeating(beat, min(BEAT_SECONDS, seconds / 4))
