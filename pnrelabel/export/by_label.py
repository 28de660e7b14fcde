"""The formats that have a row for each label."""

import codecs
import io
import re
from collections.abc import Iterable, Sequence
from csv import writer
from itertools import chain
from typing import Any, BinaryIO, get_args

from pydantic_core import to_json

from pnrelabel.ingest.sheets.formulas import guarded
from pnrelabel.models.sources import Base

Batch = Sequence[Sequence[Any]]
Batches = Iterable[Batch]

SCORES = dict.fromkeys(("score", "old_score", "new_score"), "float64")
VERDICTS = dict.fromkeys(  # 1 or 0
    ("gold", "predicted", "term_match", *get_args(Base), *(f"{base}_relabelled" for base in get_args(Base))), "int8"
)
NUMBERS = {"pmid": "int32", "year": "int16", "run_id": "int32", "mesh_year": "int16", **SCORES, **VERDICTS}
BREAK = re.compile(r"[\t\n-\r\x1c-\x1e\x85\u2028\u2029]")


def tsv(file: BinaryIO, columns: Sequence[str], batches: Batches) -> None:
    _delimited(file, columns, batches, "\t", "\n")


def csv(file: BinaryIO, columns: Sequence[str], batches: Batches) -> None:
    file.write(codecs.BOM_UTF8)  # without it Excel reads a legacy code page
    _delimited(file, columns, batches, ",", "\r\n")


def _delimited(file: BinaryIO, columns: Sequence[str], batches: Batches, delimiter: str, ending: str) -> None:
    shown = (zip(*map(_cells, columns, zip(*batch, strict=True)), strict=True) for batch in batches)
    for rows in chain([[columns]], shown):
        text = io.StringIO()
        writer(text, delimiter=delimiter, lineterminator=ending).writerows(rows)
        file.write(text.getvalue().encode())


def _cells(column: str, values: Sequence[Any]) -> Iterable[Any]:
    if column in SCORES:
        return ["" if score is None else f"{score:.4f}" for score in values]
    if column in NUMBERS:
        return values
    return map({text: _inert(text or "") for text in set(values)}.__getitem__, values)  # most values repeat


def _inert(text: str) -> str:
    """On one line, and not a formula to a spreadsheet."""
    return guarded(BREAK.sub(" ", text))


def json_lines(file: BinaryIO, columns: Sequence[str], batches: Batches) -> None:
    for batch in batches:
        file.write(b"".join([to_json(dict(zip(columns, row, strict=True))) + b"\n" for row in batch]))


def parquet(file: BinaryIO, columns: Sequence[str], batches: Batches) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema([(name, pa.type_for_alias(NUMBERS.get(name, "string"))) for name in columns])
    with ParquetWriter(file, schema, compression="zstd") as sink:
        for batch in batches:
            sink.write_batch(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))
