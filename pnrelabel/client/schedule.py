"""Keep the labels up to date with a source."""

import logging

from pnrelabel.client.jobs import Changes, Jobs, request
from pnrelabel.db.work import presence, pruning
from pnrelabel.ingest.remote.urls import shown
from pnrelabel.job import Job
from pnrelabel.models.errors import PnrelabelError, UsageError
from pnrelabel.workers.request import Request

log = logging.getLogger(__name__)
HOUR = 3600.0


class Schedule(Jobs):
    def poll(
        self,
        *,
        model: str | None = None,
        weak_only: bool = False,
        recipe: str | None = None,
        changes: Changes = None,
        every: float = HOUR,
        detach: bool = False,
    ) -> Job | None:
        """Look at the source once, and load and label what is new. None if there is nothing to do.

        It uses the newest model, and trains one if there is none. `every` tells the alerts when to expect
        the next look, in seconds.
        """
        from pnrelabel.workers.schedule import polling

        def method() -> Request:
            if model or weak_only or any(recipe in (None, known["recipe"]) for known in self.models()):
                return request(**self._method(model, weak_only, recipe, changes))
            return request(**self._training(recipe or "default", changes, None))

        self._check_detach(detach)
        method()  # a wrong option is reported now, and not when the next version comes
        problem = "the poll failed; see the scheduler's log"
        try:
            run_id = polling.poll(self._store, self.settings.source, method)
            problem = ""
        except PnrelabelError as error:
            problem = str(error)
            raise
        finally:
            with self._store.begin() as db:
                presence.note_poll(db, shown(self.settings.source), every, problem or None)
        job = None if run_id is None else self._follow(run_id, detach)
        if job is None or not detach:
            self._store.transact(lambda db: pruning.prune(db, self.settings.keep_runs, scheduled_only=True))
        return job

    def scheduler(
        self,
        *,
        model: str | None = None,
        weak_only: bool = False,
        recipe: str | None = None,
        changes: Changes = None,
        every: float = HOUR,
    ) -> None:
        """Poll now and then every `every` seconds, until the process is stopped. Without a broker it also works."""
        from pnrelabel.workers.schedule.beat import beat

        def tick() -> None:
            detach = self._broker is not None
            try:
                self.poll(model=model, weak_only=weak_only, recipe=recipe, changes=changes, every=every, detach=detach)
            except UsageError:
                raise
            except Exception as error:
                log.error("%s; trying again in %g s", error, every, exc_info=not isinstance(error, PnrelabelError))

        if not every > 0:
            raise UsageError("--every takes a number of seconds above 0")
        beat(tick, every)
