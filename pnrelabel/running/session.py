"""A client's settings and its connections, which are opened on first use."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from pnrelabel.db.connection import migrate
from pnrelabel.db.server.embedded import private_server, revive
from pnrelabel.db.work import runs
from pnrelabel.ingest.remote import logins
from pnrelabel.job import Job
from pnrelabel.models.errors import UsageError
from pnrelabel.tables import Progress
from pnrelabel.workers import planning
from pnrelabel.workers.passwords import check_urls
from pnrelabel.workers.request import Request
from pnrelabel.workers.settings import Settings
from pnrelabel.workers.store import Store, riding_out

if TYPE_CHECKING:
    from pnrelabel.workers.runtime.broker import Broker

log = logging.getLogger(__name__)
T = TypeVar("T")


class Session:
    def __init__(self, settings: Settings, on_progress: Callable[[Progress], None] | None) -> None:
        check_urls(settings)
        self.settings = settings
        self.on_progress = on_progress
        self._stack = ExitStack()

    def close(self) -> None:
        self._stack.close()
        for name in ("store", "broker"):
            vars(self).pop(name, None)

    def until_closed(self, context: AbstractContextManager[T]) -> T:
        return self._stack.enter_context(context)

    @cached_property
    def store(self) -> Store:
        settings = self.settings
        if settings.database_url:
            store = Store(settings, settings.database_url.get_secret_value())
        else:
            url = self.until_closed(private_server(settings.home, settings.postgres_bin))
            store = Store(settings, url, revive=partial(revive, settings.home, settings.postgres_bin))
        self._stack.callback(store.close)
        migrate(store.engine)
        return store

    @cached_property
    def broker(self) -> "Broker | None":
        if self.settings.broker_url is None:
            return None
        from pnrelabel.workers.runtime.broker import Broker

        broker = Broker(self.settings.broker_url.get_secret_value())
        self._stack.callback(broker.close)
        return broker

    def start(self, kind: runs.Kind, request: Request, detach: bool) -> Job:
        self.check_detach(detach)
        if self.broker is None:
            logins.remember(source.given_url for source in request.sources if source.given_url)
        sources = [source.to_store(self.settings.source, self.broker is not None) for source in request.sources]
        request = request.model_copy(update={"sources": sources})
        return self.follow(self.store.transact(lambda db: planning.enqueue(db, kind, request)), detach)

    def check_detach(self, detach: bool) -> None:
        if self.broker is None and detach:  # in this order, a bad URL is reported before anything is enqueued
            raise UsageError("--detach needs workers, and so PNRELABEL_BROKER_URL")

    def follow(self, run_id: int, detach: bool) -> Job:
        """Tell the workers of an enqueued run, and wait for it unless it is detached."""
        job = Job(self.store, run_id, self.broker)
        if self.broker:
            from pnrelabel.workers.runtime.broker import BrokerError

            try:
                with riding_out():
                    self.broker.dispatch(self.store)
            except BrokerError as error:
                log.warning("run %d is enqueued, and the workers begin it when Redis is back; %s", run_id, error)
        if not detach:
            job.wait(self.on_progress)
        return job
