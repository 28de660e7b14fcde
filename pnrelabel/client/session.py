"""A client's settings, and its connections, which it opens on first use."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

from pnrelabel.db.connection import migrate
from pnrelabel.db.server.embedded import private_server, revive
from pnrelabel.job import Job
from pnrelabel.models.errors import UsageError
from pnrelabel.tables import Progress
from pnrelabel.workers.passwords import check_urls
from pnrelabel.workers.settings import read_settings
from pnrelabel.workers.store import Store, riding_out

if TYPE_CHECKING:
    from pnrelabel.workers.runtime.broker import Broker

log = logging.getLogger(__name__)


class Session:
    def __init__(self, on_progress: Callable[[Progress], None] | None = None, **settings: Any) -> None:
        self.settings = read_settings(**settings)
        check_urls(self.settings)
        self._on_progress = on_progress
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the database. A private one stops with its last user."""
        self._stack.close()
        for name in ("_store", "_broker"):
            vars(self).pop(name, None)

    @cached_property
    def _store(self) -> Store:
        settings = self.settings
        if settings.database_url:
            store = Store(settings, settings.database_url.get_secret_value())
        else:
            url = self._stack.enter_context(private_server(settings.home, settings.postgres_bin))
            store = Store(settings, url, revive=partial(revive, settings.home, settings.postgres_bin))
        self._stack.callback(store.close)
        migrate(store.engine)
        return store

    @cached_property
    def _broker(self) -> "Broker | None":
        if self.settings.broker_url is None:
            return None
        from pnrelabel.workers.runtime.broker import Broker

        broker = Broker(self.settings.broker_url.get_secret_value())
        self._stack.callback(broker.close)
        return broker

    def _check_detach(self, detach: bool) -> None:
        if self._broker is None and detach:  # in this order, a bad URL is reported before anything is enqueued
            raise UsageError("--detach needs workers, and so PNRELABEL_BROKER_URL")

    def _follow(self, run_id: int, detach: bool) -> Job:
        job = Job(self._store, run_id, self._broker)
        if self._broker:
            from pnrelabel.workers.runtime.broker import BrokerError

            try:
                with riding_out():
                    self._broker.dispatch(self._store)
            except BrokerError as error:
                log.warning("run %d is enqueued, and the workers begin it when Redis is back; %s", run_id, error)
        if not detach:
            job.wait(self._on_progress)
        return job
