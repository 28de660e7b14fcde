"""Read SemMedDB's ENTITY and SENTENCE tables."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from pnrelabel.ingest.semmeddb.mysql_rows import Integers, RowError, Rows, Spans
from pnrelabel.ingest.semmeddb.mysql_table import read_blocks, sample
from pnrelabel.models.errors import InputError

Table = Literal["entity", "entity_by_sentence", "sentence"]

# The columns up to the last one that is read.
COLUMNS: dict[Table, list[str]] = {
    "entity": ["ENTITY_ID", "SENTENCE_ID", "PMID", "CUI"],
    "entity_by_sentence": ["ENTITY_ID", "SENTENCE_ID", "CUI"],
    "sentence": ["SENTENCE_ID", "PMID"],
}
LIMITS = {"PMID": 2**31, "SENTENCE_ID": 2**32}
BATCH_ROWS = 500_000
CUI_COUNT = 10**7
CUI_LENGTH = len("C0000001")
CUI = re.compile(rb"\bC([0-9]{7})\b")
VERSIONED_ID = re.compile(rb"([0-9]{1,10})(?:\s*\[[0-9]+\])?")
NULLS = (b"", b"\\N", b"NULL")


class EntityBatch(NamedTuple):
    keys: Integers  # PMIDs, or sentence ids in the layout that has no PMID
    cuis: Integers  # with `keys`, the distinct pairs that have a wanted CUI, sorted
    seen: Integers  # the distinct keys of all rows, wanted or not, sorted
    rows: int
    offset: int  # the `start` that continues after this batch


class SentenceBatch(NamedTuple):
    sentence_ids: Integers
    pmids: Integers
    rows: int
    offset: int


def table_of(path: Path) -> Table:
    return _layout(path)[0]


def read_entities(path: Path, wanted_cuis: Integers, start: int = 0) -> Iterator[EntityBatch]:
    """An article can lie across batches, so a pair or a seen key can come again in a later one."""
    table, width = _layout(path)
    if table == "sentence":
        raise InputError(path, "this is SemMedDB's SENTENCE table, not ENTITY")
    wanted = np.zeros(CUI_COUNT, np.bool_)
    wanted[np.asarray(wanted_cuis, np.int64)] = True

    def convert(rows: Rows) -> tuple[Integers, Integers]:
        keys = _ids(rows, table, "PMID" if table == "entity" else "SENTENCE_ID")
        owners, cuis = _cuis(rows, COLUMNS[table].index("CUI"))
        return keys, (keys[owners] * CUI_COUNT + cuis)[wanted[cuis]]

    for keys, pairs, offset in _batches(path, convert, start, width):
        pair_keys, cuis = np.divmod(_distinct(pairs), CUI_COUNT)
        yield EntityBatch(pair_keys, cuis, _distinct(keys), len(keys), offset)


def read_sentences(path: Path, start: int = 0) -> Iterator[SentenceBatch]:
    table, width = _layout(path)
    if table != "sentence":
        raise InputError(path, "this is SemMedDB's ENTITY table, not SENTENCE")

    def convert(rows: Rows) -> tuple[Integers, Integers]:
        return _ids(rows, table, "SENTENCE_ID"), _ids(rows, table, "PMID")

    for sentence_ids, pmids, offset in _batches(path, convert, start, width):
        yield SentenceBatch(sentence_ids, pmids, len(pmids), offset)


def _layout(path: Path) -> tuple[Table, int]:
    columns, rows = sample(path)
    width = len(rows[0])
    rows = [row for row in rows if len(row) == width]
    table: Table
    if width == 12 and _holds_cuis(rows, 3):
        table = "entity"
    elif width == 11 and _holds_cuis(rows, 2):
        table = "entity_by_sentence"
    elif width < 11 and any({b"ti", b"ab"}.intersection(row[2:]) for row in rows):
        table = "sentence"
    elif width >= 12 and _holds_cuis(rows, 4) and rows[0][3].isupper():
        raise InputError(path, "the first rows are from SemMedDB's PREDICATION table; use its ENTITY table")
    else:
        raise InputError(
            path,
            f"the first row, of {width} field(s), is not from SemMedDB's ENTITY table (12 fields with the CUI fourth, "
            "or 11 with it third) or its SENTENCE table",
        )
    expected = COLUMNS[table]
    if columns and columns[: len(expected)] != expected:
        raise InputError(path, f"the columns must begin {', '.join(expected)}, not {', '.join(columns[:4])}")
    return table, width


def _holds_cuis(rows: list[list[bytes]], column: int) -> bool:
    values = [row[column] for row in rows if row[column] not in NULLS]
    return not values or any(CUI.search(value) or b"|" in value for value in values)


def _batches(
    path: Path, convert: Callable[[Rows], tuple[Integers, Integers]], start: int, width: int
) -> Iterator[tuple[Integers, Integers, int]]:
    """Join the blocks into batches. The first array that `convert` returns has one entry for each row."""
    blocks = read_blocks(path, convert, start, width)
    while True:
        parts, count = [], 0
        while count < BATCH_ROWS and (block := next(blocks, None)):
            arrays, offset = block
            parts.append(arrays)
            count += len(arrays[0])
        if not parts:
            return
        first, second = map(np.concatenate, zip(*parts, strict=True))
        yield first, second, offset


def _ids(rows: Rows, table: Table, name: str) -> Integers:
    column = COLUMNS[table].index(name)
    ids, plain = rows.numbers(rows.column(column))
    for row in np.flatnonzero(~plain).tolist():
        versioned = VERSIONED_ID.fullmatch(rows.value(row, column))
        ids[row] = int(versioned[1]) if versioned else 0
    if len(wrong := np.flatnonzero((ids == 0) | (ids >= LIMITS[name]))):
        value = rows.value(wrong[0], column)[:40].decode("latin-1")
        raise RowError(rows.position(wrong[0]), f"{value!r} is not a {name}")
    return ids


def _cuis(rows: Rows, column: int) -> tuple[Integers, Integers]:
    """Each CUI, with the row that it is in. A gene has no CUI, and a field can hold several ids."""
    starts, ends = rows.column(column)
    cuis, plain = rows.numbers(Spans(starts + 1, ends))
    plain &= (ends - starts == CUI_LENGTH) & (rows.data[starts] == ord("C"))
    longer = np.flatnonzero(ends - starts > CUI_LENGTH).tolist()
    listed = [(row, int(cui)) for row in longer for cui in CUI.findall(rows.value(row, column))]
    more_rows, more_cuis = np.array(listed, np.int64).reshape(-1, 2).T
    return np.concatenate([np.flatnonzero(plain), more_rows]), np.concatenate([cuis[plain], more_cuis])


def _distinct(values: Integers) -> Integers:
    """`np.unique` hashes, which is many times slower than this on so many values."""
    ordered = np.sort(values)
    return np.compress(np.diff(ordered, prepend=-1) != 0, ordered)
