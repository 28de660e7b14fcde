"""List and manage runs."""

from typing import Any

from pnrelabel import views
from pnrelabel.client.session import Session
from pnrelabel.db.corpus import vocabularies
from pnrelabel.db.labels import published
from pnrelabel.db.work import pruning, runs
from pnrelabel.job import Job
from pnrelabel.models.errors import NotFoundError, UsageError


class Runs(Session):
    def status(self) -> dict[str, Any]:
        """What the store holds, and how far the unfinished runs are."""
        with self._store.begin() as db:
            return views.status(db)

    def mesh_years(self) -> list[int]:
        """The loaded years of MeSH."""
        with self._store.begin() as db:
            return list(vocabularies.by_year(db))

    def runs(self, *, limit: int = 20) -> list[dict[str, Any]]:
        """Every unfinished run and the latest ones, the newest first."""
        with self._store.begin() as db:
            return views.recent_runs(db, limit)

    def show_run(self, run: int) -> dict[str, Any]:
        """A run's MeSH year, sources, model and settings, its stages, and the items that were set aside."""
        with self._store.begin() as db:
            return views.record(db, run)

    def job(self, run: int) -> Job:
        """The handle of an earlier run."""
        with self._store.begin() as db:
            return Job(self._store, runs.get(db, run).id, self._broker)

    def retry(self, run: int, *, detach: bool = False) -> Job:
        """Go on with a failed or cancelled run. Its finished items stay finished."""
        self._check_detach(detach)
        with self._store.begin() as db:
            runs.retry(db, runs.get(db, run))
        return self._follow(run, detach)

    def publish(self, run: int) -> None:
        """Make a run's labels the visible ones: those of a run that was held back, or of an earlier one."""
        with self._store.begin() as db:
            published.hold_still(db)
            published.publish(db, runs.with_labels(db, run).id)
            runs.end(db, run, "done", was="held")

    def rollback(self, run: int | None = None) -> int:
        """Take a run's labels back, by default the last published run's, and return its number.

        The labels from before it are visible again. The run is held back, and can be published again.
        """
        with self._store.begin() as db:
            published.hold_still(db)
            if (run := run or published.latest(db)) is None:
                raise NotFoundError("nothing is published")
            if not runs.get(db, run).published:
                raise UsageError(f"run {run} is not published")
            published.withdraw(db, run)
            runs.end(db, run, "held", "it was rolled back", was="done")
        return run

    def prune(self, *, keep: int = 10) -> list[int]:
        """Delete old runs and what only they needed, and return their numbers.

        The last `keep` stay, and so do those that are unfinished, visible, or needed to roll back to one that stays.
        """
        if keep < 0:
            raise UsageError("--keep cannot be negative")
        return self._store.transact(lambda db: pruning.prune(db, keep))
