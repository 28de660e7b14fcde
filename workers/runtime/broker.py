"""Carry item ids to Celery workers over Redis. Messages may be lost or repeated: the ledger decides."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery
from kombu.exceptions import OperationalError
from redis import Redis, RedisError

from pnrelabel.db.sql import Connection
from pnrelabel.db.work import outbox
from pnrelabel.db.work.ledger import QUEUES
from pnrelabel.models.errors import PnrelabelError, UsageError
from pnrelabel.workers.store import Store

TASK = "pnrelabel.run_item"
SOCKET_SECONDS = 15


class Broker:
    def __init__(self, url: str) -> None:
        if not url.startswith(("redis://", "rediss://")):
            raise UsageError("PNRELABEL_BROKER_URL must look like redis://host:6379/0")
        self._redis = Redis.from_url(url, socket_timeout=SOCKET_SECONDS, socket_connect_timeout=SOCKET_SECONDS)
        self.app = Celery("pnrelabel", broker=url, set_as_current=False)
        self.app.conf.update(
            accept_content=["json"],
            task_ignore_result=True,
            # A busy worker must hold no second item, which an idle one could run.
            task_acks_late=True,
            worker_prefetch_multiplier=1,
            worker_lost_wait=1,  # until then a killed child's message keeps its successor idle
            # By default Celery verifies nothing. Options in the URL replace this, and redis then verifies by default.
            broker_use_ssl=url.startswith("rediss://") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            # A message that the visibility timeout repeats finds its item held or done, so the default will do.
            broker_transport_options={"socket_timeout": SOCKET_SECONDS, "socket_keepalive": True},
        )

    def dispatch(self, store: Store) -> None:
        """Send the new items."""
        with store.autocommit() as db:
            self._send(db, outbox.unsent(db))

    def reconcile(self, store: Store) -> None:
        """Send those too whose message or whose worker was lost."""
        empty = [queue for queue, length in self.lengths().items() if not length]
        with store.autocommit(wait=False) as db:
            self._send(db, outbox.lost(db, empty, store.settings.lease_seconds))

    def lengths(self) -> dict[str, int]:
        with _reaching():
            return {queue: self._redis.llen(queue) for queue in QUEUES}

    def _send(self, db: Connection, items: list[outbox.Message]) -> None:
        if not items:
            return
        try:
            with _reaching():
                self._redis.ping()  # Celery takes seconds to give up
                for item_id, queue in items:
                    self.app.send_task(TASK, [item_id], queue=queue, ignore_result=True)
        except BrokerError:
            outbox.not_sent(db, [item_id for item_id, _ in items])
            raise

    def close(self) -> None:
        self._redis.close()
        self.app.close()


class BrokerError(PnrelabelError):
    """The run is safe in the ledger, and goes on when Redis is back."""


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (RedisError, OperationalError) as error:
        raise BrokerError(f"cannot reach the broker: {error}") from None
