"""Read a reviewer's decisions from a review sheet."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pnrelabel.ingest.reading.pmids import typed_pmid
from pnrelabel.ingest.sheets.sheet import read_sheet
from pnrelabel.models.errors import InputError

COLUMNS = {
    "concept": ("concept_ui", "concept_id", "concept", "concept_name"),
    "pmid": ("pmid", "pubmed_id"),
    "decision": ("decision",),
}
# A data frame writes 1 and 0 as 1.0 and 0.0 when the column has blanks.
ACCEPTED = dict.fromkeys(("accept", "yes", "y", "1", "1.0", "true"), True) | dict.fromkeys(
    ("reject", "no", "n", "0", "0.0", "false"), False
)


class Decision(NamedTuple):
    line: int
    concept: str  # as written: an id or a name
    pmid: int
    accepted: bool


def read_decisions(path: Path) -> Iterator[Decision]:
    """Rows without a decision are skipped."""
    for line, row in read_sheet(path, COLUMNS, list(COLUMNS), may_be_blank=list(COLUMNS)):
        if not row["decision"]:
            continue
        try:
            if (accepted := ACCEPTED.get(row["decision"].lower())) is None:
                raise ValueError(f"{row['decision'][:40]!r} is not a decision; write accept or reject, or nothing")
            if not row["concept"]:
                raise ValueError("the decision has no concept")
            yield Decision(line, row["concept"], typed_pmid(row["pmid"]), accepted)
        except ValueError as error:
            raise InputError(path, f"line {line}: {error}") from None
