"""Read the tables that people make in spreadsheets and editors."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from pnrelabel.ingest.reading.files import open_lines
from pnrelabel.ingest.reading.signatures import Wanted
from pnrelabel.ingest.sheets.formulas import unguarded
from pnrelabel.models.errors import InputError

SHEET = Wanted("a list or a table in plain text (CSV or TSV)")
DELIMITERS = "\t;,"  # the rarest in names first
HEAD_LINES = 50
MAX_LINE = 1 << 17
BETWEEN_ITEMS = "|"
EXCEL_HINT = re.compile(r'"?sep=(.)"?[\t;,]*\s*', re.IGNORECASE)


class Layout(NamedTuple):
    delimiter: str
    places: dict[str, int]
    width: int
    skip: int  # lines before the first row
    header: list[str]


def read_sheet(
    path: Path,
    columns: Mapping[str, Collection[str]],
    required: Collection[str],
    *,
    may_be_blank: Collection[str] = (),
    headerless: Sequence[str] = (),
    is_data: Callable[[str], object] | None = None,
    full_rows: bool = False,
    itemised: Collection[str] = (),
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the line number and the cells of each row, by column, with white space collapsed.

    A column that the file lacks is empty.
    `columns` gives each column the names that a header may call it, the preferred one first.
    `required` columns must be in the header and, unless in `may_be_blank`, filled in every row.
    `headerless` is the order of the columns in a file with no header; without it a header is required.
    `is_data` recognises a line that must not be skipped as a title above the header.
    `full_rows` refuses a row that has fewer cells than the header.
    `itemised` columns hold several items, so that a line break in their cells is read as a `|`.
    """
    with open_lines(path, SHEET, MAX_LINE) as lines:
        head = list(islice(lines, HEAD_LINES))
        if not any(line.strip() for line in head):
            raise InputError(path, "the file is empty")
        hint = EXCEL_HINT.fullmatch(head[0])
        delimiters = hint[1] if hint else DELIMITERS
        layout = _find_header(path, head, delimiters, columns, required)
        if layout:
            for number, line in enumerate(head[: layout.skip - 1], 1):
                if is_data and is_data(line):
                    raise InputError(path, f"line {number} holds data but is above the header on line {layout.skip}")
        elif headerless:
            layout = _without_header(head, delimiters, headerless, skip=1 if hint else 0)
        else:
            raise InputError(path, f"found no header with the columns {_listed(columns, required)}")

        blank = dict.fromkeys(columns, "")
        advice = "" if layout.header else f" (found no header with {_listed(columns, required)})"
        with_items = {place for column, place in layout.places.items() if column in itemised}
        for number, cells in _rows(path, chain(head[layout.skip :], lines), layout, with_items):
            if len(cells) != layout.width:
                if any(cells[layout.width :]) or (full_rows and len(cells) < layout.width):
                    raise InputError(
                        path,
                        f"line {number} has {len(cells)} cells, not {layout.width}{advice}; "
                        f"put double quotes around a cell that contains {layout.delimiter!r}",
                    )
                cells += [""] * (layout.width - len(cells))
            row = blank.copy()
            for column, place in layout.places.items():
                row[column] = cells[place]
            for column in required:
                if not row[column] and column not in may_be_blank:
                    raise InputError(path, f"line {number} has no {column}{advice}")
            yield number, row


def _rows(
    path: Path, lines: Iterable[str], layout: Layout, with_items: Collection[int]
) -> Iterator[tuple[int, list[str]]]:
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    number = layout.skip + 1
    while True:
        try:
            cells = next(reader)
            if len(taken) > 1:
                cells = [_items(cell) if place in with_items else cell for place, cell in enumerate(cells)]
            cells = _tidy(cells)
        except StopIteration:
            return
        except csv.Error as error:
            # Programs write tab-separated text with no quoting, and a title can begin with a quotation.
            if layout.delimiter != "\t" or len(taken) > 1 or taken[0].count('"') < 2:
                cause = f"a cell that begins with a double quote must end with one ({error})"
                raise InputError(path, f"line {number}: {cause}") from None
            cells = _tidy(taken[0].split("\t"))
        if any(cells) and cells != layout.header:  # joined files repeat the header
            yield number, cells
        number += len(taken)
        taken.clear()


def _find_header(
    path: Path, head: list[str], delimiters: str, columns: Mapping[str, Collection[str]], required: Collection[str]
) -> Layout | None:
    for number, line in enumerate(head, 1):
        for delimiter in delimiters:
            cells = _cells(line, delimiter)
            keys = [_key(cell) for cell in cells]
            found = {column: [key for key in map(_key, names) if key in keys] for column, names in columns.items()}
            places = {column: keys.index(names[0]) for column, names in found.items() if names}
            if not places.keys() >= set(required):
                continue
            if len(places) == 1 and delimiter == "," and ", " in line.rstrip(", \n"):
                continue  # a name such as "Concept, Self"
            for place in places.values():
                if keys.count(keys[place]) > 1:
                    raise InputError(path, f"line {number}: two columns are called {cells[place]!r}; remove one")
            width = max(place for place, cell in enumerate(cells, 1) if cell)
            return Layout(delimiter if len(cells) > 1 else "\t", places, width, number, cells)
    return None


def _without_header(head: list[str], delimiters: str, order: Sequence[str], skip: int) -> Layout:
    lines = [line.rstrip(" \n") for line in head[skip:] if line.strip()]
    if len(order) > 1:
        fitting = (delimiter for line in lines[:1] for delimiter in delimiters if len(_cells(line, delimiter)) > 1)
    else:  # in a single column commas are part of the text, unless they mark empty columns on every line
        fitting = (delimiter for delimiter in delimiters if all(line.endswith(delimiter) for line in lines))
    delimiter = next(fitting, "\t")
    return Layout(delimiter, {column: place for place, column in enumerate(order)}, len(order), skip, [])


def _cells(line: str, delimiter: str) -> list[str]:
    return _tidy(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))


def _tidy(cells: list[str]) -> list[str]:
    return [" ".join(unguarded(cell).split()) for cell in cells]


def _items(cell: str) -> str:
    return BETWEEN_ITEMS.join(cell.strip().splitlines())


def _key(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name).casefold()


def _listed(columns: Mapping[str, Collection[str]], required: Collection[str]) -> str:
    return " and ".join(repr(next(iter(columns[column]))) for column in required)
