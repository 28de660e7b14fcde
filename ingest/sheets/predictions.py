"""Read weak labels that were made elsewhere."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pnrelabel.ingest.reading.pmids import typed_pmid
from pnrelabel.ingest.sheets.sheet import read_sheet
from pnrelabel.models.errors import InputError

COLUMNS = {
    "concept": ("concept_ui", "concept_id", "concept", "concept_name", "descriptor_ui", "label"),
    "pmid": ("pmid", "pubmed_id"),
    "score": ("score", "probability", "prob", "confidence"),
    "verdict": ("label",),  # beside a concept column, "label" can say whether the concept applies
}
NO = {"0", "0.0", "false", "no"}
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-"}
THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
PMID_PLACE = ", in the second column or under the header 'pmid', with the concept under 'concept_ui'"
HAS_PMID_CELL = re.compile(r'[MDU][0-9]{6,9}"?\s*[\t;,][\s"]*[0-9]+[\s"]*(?:[\t;,]|$)')


class Prediction(NamedTuple):
    concept: str  # as written: an id or a name
    pmid: int
    score: float | None


def read_predictions(path: Path) -> Iterator[Prediction]:
    line = 0
    for line, row in read_sheet(
        path, COLUMNS, ["concept", "pmid"], headerless=["concept", "pmid", "score"], is_data=HAS_PMID_CELL.search
    ):
        try:
            if row["verdict"].lower() in NO:
                raise ValueError(f"the label is {row['verdict']!r}; keep only the rows in which the concept applies")
            yield Prediction(row["concept"], typed_pmid(row["pmid"], PMID_PLACE), _score(row["score"]))
        except ValueError as error:
            raise InputError(path, f"line {line}: {error}") from None
    if not line:
        raise InputError(path, "the file holds no predictions")


def _score(cell: str) -> float | None:
    if cell.lower() in MISSING:
        return None
    if "," in cell and THOUSANDS_OR_DECIMAL.fullmatch(cell):
        raise ValueError(f"the comma in the score {cell!r} could mark thousands or decimals; use a decimal point")
    try:
        score = float(cell.replace(",", "."))
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise ValueError(f"the score {cell[:40]!r} is not a number such as 0.93")
    return score
