"""A Celery worker, and the processes of its pool.

Those are forked on Linux and spawned on macOS. A spawned one inherits nothing but the app's configuration, so it finds
the task by importing this module, and its settings in that configuration.
"""

import logging
import math
import os
import socket
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache

from celery import current_app, shared_task, signals
from pydantic import SecretStr
from sqlalchemy.exc import DBAPIError

from pnrelabel.db.work import presence
from pnrelabel.workers.monitoring import logs
from pnrelabel.workers.runtime.broker import TASK, Broker, BrokerError
from pnrelabel.workers.runtime.repeat import repeating
from pnrelabel.workers.settings import Settings
from pnrelabel.workers.store import DatabaseAwayError, Store

log = logging.getLogger(__name__)

START_SECONDS = 120  # Celery's own 4 would kill a spawned process in its imports, on a busy machine


def serve(store: Store, broker_url: str, queues: Collection[str], concurrency: int) -> None:
    """Returns when the worker has been told to stop."""
    with store.scratch() as metrics_folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(metrics_folder)
        from pnrelabel.workers.monitoring import endpoint, metrics

        def announce(seconds: float) -> None:
            with _trying_again(), store.autocommit(wait=False) as db:
                presence.announce(db, name, queues, seconds)

        def reconcile() -> None:
            announce(3 * every)
            with _trying_again():
                sender.reconcile(store)

        name, every = f"pnrelabel-{os.getpid()}@{socket.gethostname()}", min(10, store.settings.lease_seconds / 2)
        app, sender = Broker(broker_url).app, Broker(broker_url)
        urls = {"database_url": SecretStr(store.url), "broker_url": SecretStr(broker_url)}
        app.conf.update(
            imports=[__name__],
            worker_proc_alive_timeout=START_SECONDS,
            pnrelabel_settings=store.settings.model_copy(update={**urls, "outage_seconds": math.inf}),
        )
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


def _run(item_id: int) -> None:
    from pnrelabel.workers.monitoring import watching  # only once the folder for the metrics is named

    store, broker = _of_this_process()
    with _trying_again():
        watching.run_watched(store, item_id)
        broker.dispatch(store)


@cache
def _of_this_process() -> tuple[Store, Broker]:
    """Connections must not cross a fork, and neither may CUDA: each process of the pool makes its own."""
    settings: Settings = current_app.conf.pnrelabel_settings
    assert settings.database_url
    assert settings.broker_url
    if not logging.getLogger().handlers:
        logs.start(settings)
    return Store(settings, settings.database_url.get_secret_value()), Broker(settings.broker_url.get_secret_value())


@contextmanager
def _trying_again() -> Iterator[None]:
    try:
        yield
    except (BrokerError, DatabaseAwayError, DBAPIError) as error:
        log.warning("%s; trying again shortly", error)


shared_task(name=TASK)(_run)
signals.setup_logging.connect(lambda **_: None, weak=False)  # with a receiver, Celery leaves logging alone
