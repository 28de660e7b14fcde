"""Read a user's own answers, to measure labels against."""

from pathlib import Path
from typing import NamedTuple

from pnrelabel.ingest.reading.pmids import typed_pmid
from pnrelabel.ingest.sheets import reviews
from pnrelabel.ingest.sheets.sheet import read_sheet
from pnrelabel.models.errors import InputError

# A column of answers that went unnoticed would make every row right, so it has many names.
ANSWER = ("decision", "gold", "answer", "label", "verdict", "correct", "relevant", "include", "judgement", "judgment")
COLUMNS = {"concept": reviews.COLUMNS["concept"], "pmid": reviews.COLUMNS["pmid"], "answer": ANSWER}
WORDS = "write yes or no, 1 or 0, or accept or reject"


class Row(NamedTuple):
    line: int
    concept: str  # as written: an id or a name
    pmid: int
    right: bool


class Sheet(NamedTuple):
    rows: list[Row]
    has_answers: bool  # without a column of them, every row is a right label
    unanswered: int  # rows that were skipped


def read_gold(path: Path) -> Sheet:
    listed = list(read_sheet(path, COLUMNS, ["concept", "pmid"], may_be_blank=["concept", "pmid"]))
    answered = [(line, cells) for line, cells in listed if cells["answer"]]
    if not listed:
        raise InputError(path, "the sheet has a header and no rows")
    if not answered and _has_answer_column(path):
        raise InputError(path, f"no row has an answer; {WORDS}, or remove that column if every row is a right label")
    rows = [_row(path, line, cells) for line, cells in answered or listed]
    return Sheet(rows, bool(answered), len(listed) - len(rows))


def _has_answer_column(path: Path) -> bool:
    if not path.is_file():  # a pipe can be read only once
        return False
    try:
        return any(read_sheet(path, COLUMNS, list(COLUMNS), may_be_blank=list(COLUMNS)))
    except InputError:
        return False


def _row(path: Path, line: int, cells: dict[str, str]) -> Row:
    try:
        if (right := reviews.ACCEPTED.get(cells["answer"].lower() or "yes")) is None:
            raise ValueError(f"{cells['answer'][:40]!r} is not an answer; {WORDS}, or nothing")
        if lacking := [column for column in ("concept", "pmid") if not cells[column]]:
            raise ValueError(f"the row has no {lacking[0]}")
        return Row(line, cells["concept"], typed_pmid(cells["pmid"]), right)
    except ValueError as error:
        raise InputError(path, f"line {line}: {error}") from None
