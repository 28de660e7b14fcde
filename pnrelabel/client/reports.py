"""What a run found."""

from pathlib import Path
from typing import Any

from pnrelabel.client.session import Session
from pnrelabel.db import evaluations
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
