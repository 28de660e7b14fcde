"""Run an item, and tell the log and the metrics how it went."""

import logging
import time

from pnrelabel.db.work import monitoring
from pnrelabel.workers.monitoring import logs, metrics
from pnrelabel.workers.runtime.repeat import repeating
from pnrelabel.workers.runtime.runner import run_item
from pnrelabel.workers.store import Store

log = logging.getLogger(__name__)

GPU_SECONDS = 10
FATES = {"pending": (logging.WARNING, "will run again"), "failed": (logging.ERROR, "is set aside")}


def run_watched(store: Store, item_id: int) -> None:
    if (item := _look_at(store, item_id)) is None:  # its run was pruned
        return
    with logs.about(run=item.run_id, item=item_id, kind=item.kind):
        began = time.monotonic()
        with repeating(metrics.record_gpu, GPU_SECONDS):
            task = run_item(store, item_id, expendable=True)
        seconds = time.monotonic() - began
        with logs.about(seconds=round(seconds, 3)):
            if task:
                metrics.record(task, seconds)
                metrics.record_gpu()
                log.info("%s %s is done", item.kind, item.key)
            elif (now := _look_at(store, item_id)) and now.lease > item.lease and now.failed and now.error:
                metrics.FAILURES.labels(item.kind).inc()
                level, fate = FATES[now.state]
                log.log(level, "attempt %d failed, and the item %s: %s", now.attempts, fate, now.error)


def _look_at(store: Store, item_id: int) -> monitoring.ItemState | None:
    with store.autocommit() as db:
        return monitoring.item(db, item_id)
