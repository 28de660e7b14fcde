"""Prometheus gauges of the whole installation. Every worker and the scheduler serve the same values."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import cast

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy.exc import SQLAlchemyError

from pnrelabel.db.sql import Connection
from pnrelabel.db.work import ledger, monitoring, presence, schedule
from pnrelabel.db.work.ledger import QUEUES
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.workers.runtime.broker import Broker
from pnrelabel.workers.store import Store

log = logging.getLogger(__name__)

WAIT_SECONDS = 5.0  # half of Prometheus's patience, so that a frozen database does not cost the counters too
MEASURES = [f"{average}_{name}" for average in ("micro", "macro") for name in ("precision", "recall", "f1")]
# Each one's labels and meaning.
GAUGES = {
    "database_up": ((), "1 if this process could read the gauges from PostgreSQL. At 0 it serves none of them."),
    "broker_up": ((), "1 if this process could reach Redis. Absent without a broker."),
    "broker_messages": (("queue",), "Messages that wait in Redis."),
    "workers": (("queue",), "Live workers that serve the queue."),
    "backlog_items": (("queue",), "Items that are waiting or running."),
    "backlog_age_seconds": (("queue",), "Age of the oldest of them."),
    "work_done_items": (("queue",), "Work done on the unfinished runs. A running item counts by its share."),
    "runs_running": ((), "Unfinished runs."),
    "run_progress_ratio": (("kind",), "How far each stage of the unfinished runs is, from 0 to 1."),
    "failed_items": (("queue",), "Items that were set aside, in runs that nobody has retried or replaced."),
    "hung_items": (("queue",), "Items that were stopped in the last day for making no progress, and are not done."),
    "runs_held": ((), "Scheduled runs that are held back while a hold is open."),
    "poll_age_seconds": ((), "Time since the scheduler's last poll. Absent before the first."),
    "poll_interval_seconds": ((), "The time that it should leave between polls."),
    "poll_failed": ((), "1 if the last poll failed."),
    "source_missing_files": ((), "Files that the source lacked at the last poll, though it had later ones."),
    "source_failing_files": ((), "Files that the scheduler's newest run has failed to load."),
    "source_skipped_files": ((), "Files that the scheduler passes over, after `pnrelabel skip`."),
    "scheduled_run_stopped": ((), "1 if the scheduler's newest run has failed or was cancelled."),
    "published_age_seconds": ((), "Time since the last run was published."),
    "published_f1_drop": ((), "Its fall in micro-F1 from the published run before; 0 if it was held and accepted."),
    "fgsi": (
        ("evaluation", "method", "measure"),
        "FGSI measures of the `latest` evaluation, and of the last `published` run that has one.",
    ),
}

Sample = tuple[str, tuple[str, ...], float]


class Gauges(Collector):
    def __init__(self, store: Store, broker: Broker | None) -> None:
        self._store = store
        self._readings = [_Reading("database_up", self._read_database)]
        if broker:
            self._readings.append(_Reading("broker_up", lambda: _read_broker(broker)))

    def collect(self) -> Iterator[GaugeMetricFamily]:
        families = {
            name: GaugeMetricFamily(f"pnrelabel_{name}", meaning, labels=labels)
            for name, (labels, meaning) in GAUGES.items()
        }
        deadline = time.monotonic() + WAIT_SECONDS
        for reading in self._readings:
            reading.begin()
        for reading in self._readings:
            for name, labels, value in reading.result(deadline):
                families[name].add_metric(labels, value)
        yield from families.values()

    def _read_database(self) -> list[Sample]:
        with self._store.engine.begin() as db:  # the store's own `begin` would wait for the database
            monitoring.limit_time(db, WAIT_SECONDS)
            return [*_work(db), *_schedule(db), *_quality(db)]


class _Reading:
    """Asks a server in a thread, and never twice at once, so that one that hangs holds up nothing."""

    def __init__(self, up: str, read: Callable[[], list[Sample]]) -> None:
        self._up, self._read = up, read
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._down: list[Sample] = [(up, (), 0)]
        self._samples = self._down

    def begin(self) -> None:
        with self._lock:
            if not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def result(self, deadline: float) -> list[Sample]:
        with self._lock:
            thread = self._thread
        assert thread
        thread.join(deadline - time.monotonic())
        return self._down if thread.is_alive() else self._samples

    def _run(self) -> None:
        samples = self._down
        try:
            samples = [(self._up, (), 1), *self._read()]
        except (PnrelabelError, SQLAlchemyError) as error:
            log.warning("%s is 0: %s", self._up, getattr(error, "orig", error))
        finally:
            self._samples = samples


def _read_broker(broker: Broker) -> list[Sample]:
    return [("broker_messages", (queue,), length) for queue, length in broker.lengths().items()]


def _work(db: Connection) -> Iterator[Sample]:
    rows, failed, hung = monitoring.open_items(db), monitoring.failed_items(db), monitoring.hung_items(db)
    serving = Counter(queue for worker in presence.workers(db) for queue in worker.queues)
    for queue in QUEUES:
        own = [row for row in rows if row.queue == queue]
        backlog = [row for row in own if row.state in ("pending", "running")]
        yield "workers", (queue,), serving[queue]
        yield "backlog_items", (queue,), sum(row.items for row in backlog)
        yield "backlog_age_seconds", (queue,), max((row.age for row in backlog), default=0)
        yield "work_done_items", (queue,), round(sum(row.work for row in own), 6)  # the order must not show
        yield "failed_items", (queue,), failed.get(queue, 0)
        yield "hung_items", (queue,), hung.get(queue, 0)
    for kind in sorted({row.kind for row in rows} - {ledger.PLAN}):
        own = [row for row in rows if row.kind == kind]
        yield "run_progress_ratio", (kind,), sum(row.work for row in own) / sum(row.items for row in own)
    yield "runs_running", (), monitoring.running_runs(db)


def _schedule(db: Connection) -> Iterator[Sample]:
    yield "runs_held", (), monitoring.held_runs(db)
    yield "source_failing_files", (), len(schedule.failing_files(db))
    yield "source_skipped_files", (), len(schedule.skipped(db))
    yield "scheduled_run_stopped", (), schedule.has_stopped(db)
    if poll := monitoring.last_poll(db):
        yield "poll_age_seconds", (), poll.age
        yield "poll_interval_seconds", (), poll.every_seconds
        yield "poll_failed", (), poll.error is not None
        yield "source_missing_files", (), poll.missing_files


def _quality(db: Connection) -> Iterator[Sample]:
    measured = monitoring.published_measures(db)
    shown = {"latest": monitoring.latest_measures(db), "published": next(iter(measured.values()), [])}
    for evaluation, methods in shown.items():
        for row in methods:
            method = row["base"] + "+relabel" * row["relabelled"]
            figures = cast(Mapping[str, float], row)
            yield from (("fgsi", (evaluation, method, measure), figures[measure]) for measure in MEASURES)
    if run := monitoring.last_published(db):
        f1 = [methods[-1]["micro_f1"] for methods in measured.values()]
        compared = len(f1) == 2 and run.id in measured and not run.accepted
        yield "published_age_seconds", (), run.age
        yield "published_f1_drop", (), max(f1[1] - f1[0], 0) if compared else 0
