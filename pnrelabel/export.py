"""Labels as tab-separated text."""

import csv
from pathlib import Path

from pnrelabel.db import labels
from pnrelabel.db.sql import Connection
from pnrelabel.models.errors import UsageError
from pnrelabel.output import replacing

OTHER_FORMATS = (".csv", ".gz", ".json", ".jsonl", ".parquet", ".ris", ".xlsx")


def write_tsv(db: Connection, path: Path, run_id: int | None) -> int:
    """Returns the number of rows."""
    if path.suffix.lower() in OTHER_FORMATS:
        raise UsageError(f"{path} would hold tab-separated text; end its name in .tsv")
    count = 0
    with replacing(path) as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(labels.EXPORTED)
        for concept_ui, pmid, source, score, name, host, reason in labels.export(db, run_id):
            shown = "" if score is None else f"{score:.4f}"
            writer.writerow([_text(concept_ui), pmid, source, shown, _text(name), _text(host), reason])
            count += 1
    return count


def _text(cell: str) -> str:
    """A spreadsheet would run these as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
