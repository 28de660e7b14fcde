"""Write labels to files."""

from pathlib import Path

from pnrelabel.client.session import Session
from pnrelabel.db import runs
from pnrelabel.export import write_tsv
from pnrelabel.inputs import Where


class Exports(Session):
    def export(self, out: Where, *, run: int | None = None) -> int:
        """Write the published labels, or one run's, as TSV. Returns the number of rows."""
        with self._store.begin() as db:
            return write_tsv(db, Path(out), run and runs.with_labels(db, run).id)
