"""What a run found."""

from pathlib import Path
from typing import Any

from pnrelabel import diff
from pnrelabel.client.session import Session
from pnrelabel.db.labels import evaluations
from pnrelabel.inputs import Where
from pnrelabel.models.errors import NotFoundError


class Reports(Session):
    def evaluation(self, run: int) -> dict[str, Any]:
        """The measures that are stored with a run."""
        with self._store.begin() as db:
            if result := evaluations.of_run(db, run):
                return result
        raise NotFoundError(f"run {run} has no measures")

    def report(self, out: Where, *, run: int | None = None, notice: str = "") -> None:
        """Write a run's report as one HTML file: by default, the last published run's. `notice` stands at its top."""
        from pnrelabel.report import write_report

        with self._store.begin() as db:
            write_report(db, Path(out), run, notice)

    def diff(self, *runs: int, out: Where | None = None) -> dict[str, Any]:
        """Compare the labels of two runs, the old one first. `out` gets every differing pair, as TSV.

        One run is compared with what was published when it ended. By default it is the last published run.
        """
        with self._store.begin() as db:
            return diff.of_runs(db, runs, Path(out) if out else None)

    def diff_mesh(self, old: int, new: int, *, out: Where | None = None) -> dict[str, Any]:
        """The change list between two loaded years of MeSH. `out` gets it as TSV."""
        with self._store.begin() as db:
            return diff.of_mesh(db, old, new, Path(out) if out else None)
