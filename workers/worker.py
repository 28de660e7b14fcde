"""A Celery worker process."""

import logging
import os
import socket
import time
from collections.abc import Collection
from functools import cache, partial

from sqlalchemy.exc import DBAPIError

from pnrelabel.workers.broker import TASK, Broker, BrokerError
from pnrelabel.workers.repeat import repeating
from pnrelabel.workers.runner import run_item
from pnrelabel.workers.store import Store

log = logging.getLogger(__name__)


def serve(store: Store, broker_url: str, queues: Collection[str], concurrency: int) -> None:
    """Returns when the worker has been told to stop."""
    with store.scratch() as metrics_folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(metrics_folder)
        from pnrelabel.workers import metrics

        @cache
        def of_this_child() -> tuple[Store, Broker]:
            """Connections must not cross a fork, and neither may CUDA: each child makes its own."""
            store.engine.dispose(close=False)
            return Store(store.settings, store.url), Broker(broker_url)

        def run(item_id: int) -> None:
            own_store, own_broker = of_this_child()
            began = time.monotonic()
            if task := run_item(own_store, item_id):
                metrics.record(task, time.monotonic() - began)
            _dispatch(own_store, own_broker)

        app = Broker(broker_url).app
        app.task(run, name=TASK)
        worker = app.Worker(
            hostname=f"pnrelabel-{os.getpid()}@{socket.gethostname()}",
            queues=list(queues),
            concurrency=concurrency,
            pool="prefork",
            loglevel="INFO",
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        log.info("metrics are at http://%s:%d/metrics", store.settings.metrics_host, metrics.serve(store.settings))
        # This sends what was lost, and what was enqueued while the broker was away.
        with repeating(partial(_dispatch, store, Broker(broker_url)), min(10, store.settings.lease_seconds / 2)):
            worker.start()


def _dispatch(store: Store, broker: Broker) -> None:
    try:
        broker.dispatch(store)
    except (BrokerError, DBAPIError) as error:
        log.warning("%s; trying again shortly", error)
