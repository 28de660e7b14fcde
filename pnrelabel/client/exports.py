"""Write labels to files."""

import math
from collections.abc import Sequence
from pathlib import Path

from pnrelabel import export, inputs
from pnrelabel.client.jobs import chosen
from pnrelabel.client.labels import Labels, checked_sources
from pnrelabel.db.labels import labels
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import runs
from pnrelabel.inputs import Articles, Names, Where
from pnrelabel.models.errors import UsageError
from pnrelabel.workers.request import Entry


class Exports(Labels):
    def export(
        self,
        out: Where,
        *,
        run: int | None = None,
        format: str | None = None,
        concepts: Names | None = None,
        descriptors: Sequence[str] = (),
        sources: Sequence[str] = (),
        min_score: float | None = None,
        articles: Articles = None,
        extras: Sequence[str] = (),
    ) -> int:
        """Write the published labels, or one run's. Returns the number of records.

        `out` is a file, whose suffix gives the format and may be followed by .gz, or "-" for stdout.
        `concepts` is a list of ids or names, or the path of a file that lists them.
        `articles` is a file of citations, such as a saved search, or a list of PMIDs.
        `extras` adds columns: title, year, run_id, mesh_year or model.
        """
        planned = export.plan(Path(out), format, [extras] if isinstance(extras, str) else extras)
        named, kept = chosen(concepts, descriptors), checked_sources(sources)
        if min_score is not None and not math.isfinite(min_score):
            raise UsageError(f"the minimum score must be a number such as 0.9, not {min_score}")
        with self._store.begin() as db:
            found = runs.with_labels(db, run) if run else None
            uis = self._selected(db, found, **named) if any(named.values()) else None
            return export.write(db, planned, labels.Filter(run, uis, kept, min_score, inputs.pmids(articles)))

    def _selected(
        self, db: Connection, run: runs.Run | None, concepts: list[Entry], descriptors: list[Entry]
    ) -> list[str]:
        """As in `relabel`, a descriptor's id among the concepts stands for all of its concepts."""
        entries = concepts + descriptors
        found = self._concepts(db, entries, run.facts["mesh_year"] if run else None)
        whole = [
            one
            for place, (entry, one) in enumerate(zip(entries, found, strict=True))
            if place >= len(concepts) or entry.text.strip().upper() == one.descriptor_ui
        ]
        # A promoted concept is found by its own descriptor, and by the host that its labels were made under.
        hosted = labels.hosted_by(db, {one.descriptor_ui for one in whole}, run.id if run else None)
        return sorted({*hosted, *(one.concept_ui for one in found)})
