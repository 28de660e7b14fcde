"""The handle of an enqueued run."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pnrelabel.db import annotations, evaluations, ledger, runs, trained
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.workers.local import work_through
from pnrelabel.workers.repeat import repeating
from pnrelabel.workers.store import Store

if TYPE_CHECKING:
    from pnrelabel.workers.broker import Broker

Progress = list[dict[str, Any]]
POLL_SECONDS = 0.25
RECOVERED_SHOWN = 5
# What each kind of run reports, from its facts.
REPORTED = {
    "ingest": ("files",),
    "dataset": (),
    "train": ("model",),
    "relabel": ("mesh_year", "model", "threshold", "labels"),
    "evaluate": ("test",),
    "run": ("files", "mesh_year", "model", "threshold", "labels"),
}


class JobError(PnrelabelError):
    """The run failed. `job.result()` still says what it finished."""

    def __init__(self, job: "Job", message: str) -> None:
        super().__init__(message)
        self.job = job


class Job:
    """A run in the ledger. `id` is its number."""

    def __init__(self, store: Store, run_id: int, broker: "Broker | None" = None) -> None:
        self.id = run_id
        self._store = store
        self._broker = broker

    def state(self) -> str:
        """`running`, `done` or `failed`."""
        with self._store.begin() as db:
            return runs.state(db, self.id)

    def progress(self) -> Progress:
        """For each kind of item so far: how many there are, and how many are done, running and failed."""
        with self._store.begin() as db:
            return ledger.progress(db, self.id)

    def wait(self, on_progress: Callable[[Progress], None] | None = None) -> dict[str, Any]:
        """Return the result, or raise JobError. Without a broker, this is what does the work."""

        def report() -> None:
            if on_progress:
                on_progress(self.progress())

        with repeating(report, POLL_SECONDS):
            if self._broker is None:
                work_through(self._store, self.id)
            while self.state() == "running":
                time.sleep(POLL_SECONDS)
        report()
        result = self.result()
        if result["state"] == "failed":
            raise JobError(self, result["error"])
        return result

    def result(self) -> dict[str, Any]:
        """What the run has to report so far, as `--json` prints it."""
        with self._store.begin() as db:
            run = runs.get(db, self.id)
            result = {"run": run.id, "kind": run.kind, "state": run.state, "error": run.error}
            result |= {key: run.facts.get(key) for key in REPORTED[run.kind]}
            match run.kind:
                case "dataset":
                    result |= run.facts.get("dataset", {})
                case "train" if run.state == "done":
                    card = trained.model(db, run.facts["model"]).card
                    result |= {"threshold": card.threshold(card.recipe.decision), "seeds": card.seeds}
                case "evaluate":
                    result |= evaluations.of_run(db, run.id) or {}
                case "run":
                    result["evaluation"] = evaluations.of_run(db, run.id)
                    result["recovered"] = annotations.best_relabels(db, run.id, RECOVERED_SHOWN)
        return result
