"""Stream a table that MySQL exported, as CSV or as a dump, in flat memory."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from pnrelabel.ingest.reading.files import open_input
from pnrelabel.ingest.reading.signatures import SEMMEDDB, SQL, Wanted
from pnrelabel.ingest.semmeddb.mysql_csv import Csv
from pnrelabel.ingest.semmeddb.mysql_dump import BEGINNING, Dump
from pnrelabel.ingest.semmeddb.mysql_rows import RowError, Rows
from pnrelabel.models.errors import InputError

TABLE = Wanted("a SemMedDB table (CSV or a MySQL dump)", [SEMMEDDB, SQL])
BLOCK_BYTES = 1 << 19  # small enough for the masks over a block to stay in the processor's cache
MAX_ROW_BYTES = 1 << 20
SAMPLE_ROWS = 100

T = TypeVar("T")


class Sample(NamedTuple):
    columns: list[str]  # in capitals; empty unless the file names them
    rows: list[list[bytes]]


def sample(path: Path) -> Sample:
    def first_rows(rows: Rows) -> list[list[bytes]]:
        return [rows.values(row) for row in range(min(len(rows), SAMPLE_ROWS))]

    for rows, _ in read_blocks(path, first_rows):
        return Sample([name.decode().upper() for name in _syntax(path).columns], rows)
    raise InputError(path, "the file holds no rows")


def read_blocks(
    path: Path, convert: Callable[[Rows], T], start: int = 0, width: int | None = None
) -> Iterator[tuple[T, int]]:
    """Each block of rows, converted, with the `start` that continues after it. `convert` may raise RowError."""
    syntax = _syntax(path)
    offset, text = max(start, syntax.start), b""
    with open_input(path, TABLE) as file:
        if offset:
            file.seek(offset - 1)
            if not file.read(1):
                raise InputError(path, f"cannot resume at byte {offset:,}: the file is shorter than that")
        try:
            while True:
                more = file.read(BLOCK_BYTES)
                text += more
                while (rows := syntax.split(text, last=not more)).consumed:
                    _check_widths(rows, width)
                    if len(rows):
                        yield convert(rows), offset + rows.consumed
                    offset, text = offset + rows.consumed, text[rows.consumed :]
                if not more:
                    syntax.check_end(text)
                    return
                if len(text) > MAX_ROW_BYTES:
                    raise RowError(0, f"a row is damaged or larger than the limit of {MAX_ROW_BYTES >> 20} MB")
        except RowError as error:
            near = text[error.position : error.position + 60].decode("latin-1")
            raise InputError(path, f"byte {offset + error.position:,}, at {near!r}: {error}") from None


def _syntax(path: Path) -> Csv | Dump:
    with open_input(path, TABLE) as file:
        head = file.read(MAX_ROW_BYTES)
    try:
        return Dump(head) if BEGINNING.match(head) else Csv(head)
    except RowError as error:
        raise InputError(path, str(error)) from None


def _check_widths(rows: Rows, width: int | None) -> None:
    if width is not None and len(wrong := np.flatnonzero(rows.widths != width)):
        raise RowError(
            rows.position(wrong[0]),
            f"the row has {rows.widths[wrong[0]]} fields and the table {width}, so the file is cut short or damaged",
        )
