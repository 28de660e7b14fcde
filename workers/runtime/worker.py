"""A Celery worker process."""

import logging
import math
import os
import socket
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache

from celery import signals
from sqlalchemy.exc import DBAPIError

from pnrelabel.db.work import presence
from pnrelabel.workers.runtime.broker import TASK, Broker, BrokerError
from pnrelabel.workers.runtime.repeat import repeating
from pnrelabel.workers.store import DatabaseAwayError, Store

log = logging.getLogger(__name__)


def serve(store: Store, broker_url: str, queues: Collection[str], concurrency: int) -> None:
    """Returns when the worker has been told to stop."""
    with store.scratch() as metrics_folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(metrics_folder)
        from pnrelabel.workers.monitoring import endpoint, metrics, watching

        @cache
        def of_this_child() -> tuple[Store, Broker]:
            """Connections must not cross a fork, and neither may CUDA: each child makes its own."""
            store.engine.dispose(close=False)
            patient = store.settings.model_copy(update={"outage_seconds": math.inf})
            return Store(patient, store.url), Broker(broker_url)

        def run(item_id: int) -> None:
            own_store, own_broker = of_this_child()
            with _trying_again():
                watching.run_watched(own_store, item_id)
                own_broker.dispatch(own_store)

        def announce(seconds: float) -> None:
            with _trying_again(), store.autocommit(wait=False) as db:
                presence.announce(db, name, queues, seconds)

        def reconcile() -> None:
            announce(3 * every)
            with _trying_again():
                sender.reconcile(store)

        name, every = f"pnrelabel-{os.getpid()}@{socket.gethostname()}", min(10, store.settings.lease_seconds / 2)
        app, sender = Broker(broker_url).app, Broker(broker_url)
        app.task(run, name=TASK)
        signals.setup_logging.connect(lambda **_: None, weak=False)  # with a receiver, Celery leaves logging alone
        worker = app.Worker(
            hostname=name,
            queues=list(queues),
            concurrency=concurrency,
            pool="prefork",
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        with endpoint.serving(store, metrics.registry()):
            announce(3 * every)
            with repeating(reconcile, every):
                worker.start()
            announce(0)


@contextmanager
def _trying_again() -> Iterator[None]:
    try:
        yield
    except (BrokerError, DatabaseAwayError, DBAPIError) as error:
        log.warning("%s; trying again shortly", error)
