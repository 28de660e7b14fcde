"""Read the files that the RetroBM generator writes."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pnrelabel.ingest.files import open_lines
from pnrelabel.ingest.sheet import read_sheet
from pnrelabel.models.errors import InputError

# The generator's statistics step rewrites the file without "PHex UIs"; that copy is refused.
COLUMNS = {"ui": ["Descr. UI"], "name": ["Descr. Name"], "valid": ["PHex UIs"], "hosts": ["PHs UIs"]}
DESCRIPTOR_UI = re.compile(r"D[0-9]{6,9}")
OPENING = re.compile(r'\s*\{\s*"documents"\s*:\s*\[')
CLOSING = re.compile(r"\]\s*\}$")
MAX_LINE = 1 << 22


class UseCase(NamedTuple):
    descriptor_ui: str
    name: str
    valid: tuple[str, ...]  # the previous hosts and their descendants
    hosts: tuple[str, ...]


class Document(NamedTuple):
    pmid: int
    title: str
    abstract: str
    year: int | None
    headings: tuple[str, ...]
    weak_labels: tuple[str, ...] | None  # None where the file has none, as in test files


def read_use_cases(path: Path) -> list[UseCase]:
    cases: dict[str, UseCase] = {}
    for line, row in read_sheet(path, COLUMNS, list(COLUMNS), full_rows=True):
        case = UseCase(row["ui"], row["name"], _split(row["valid"]), _split(row["hosts"]))
        for ui in (case.descriptor_ui, *case.valid, *case.hosts):
            if not DESCRIPTOR_UI.fullmatch(ui):
                raise InputError(path, f"line {line}: {ui[:40]!r} is not a descriptor UI")
        if cases.setdefault(case.descriptor_ui, case) != case:
            raise InputError(path, f"line {line}: {case.descriptor_ui} is listed twice, with different values")
    if not cases:
        raise InputError(path, "the file holds no use cases")
    return list(cases.values())


def read_documents(path: Path) -> Iterator[Document]:
    """The generator writes one document a line, which is what lets a large file be streamed."""
    decoder = json.JSONDecoder(strict=False)
    with open_lines(path, MAX_LINE, "JSON") as lines:
        first = next(lines, "")
        if not OPENING.fullmatch(first.rstrip()):
            raise InputError(path, 'line 1 is not {"documents":[ alone, as the RetroBM generator writes it')
        number, closed = 1, False
        for number, line in enumerate(map(str.strip, lines), 2):
            try:
                if closed and line:
                    raise ValueError("there is text after the end of the documents")
                if line.startswith("{"):
                    record, end = decoder.raw_decode(line)
                    yield _document(record)
                    line = line[end:].lstrip(", ")
                if line and not CLOSING.match(line):
                    raise ValueError(f"expected one document on the line, found {line[:40]!r}")
                closed = closed or bool(line)
            except (json.JSONDecodeError, RecursionError):
                raise InputError(path, f"line {number} is not one whole document: cut short or reformatted") from None
            except ValueError as error:
                raise InputError(path, f"line {number}: {error}") from None
    if not closed:
        raise InputError(path, f"the file ends at line {number} without ]}}, so it is cut short")


def _split(cell: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, cell.split("~")))))


def _document(record: dict[str, Any]) -> Document:
    pmid, year = str(record.get("pmid")), str(record.get("year") or "")
    if not (pmid.isdecimal() and 0 < int(pmid) < 2**31):
        raise ValueError(f"{pmid[:40]!r} is not a PMID")
    if not re.fullmatch(r"[0-9]{4}|null|", year):
        raise ValueError(f"{year[:40]!r} is not a year")
    return Document(
        int(pmid),
        _text(record, "title"),
        _text(record, "abstractText"),
        int(year) if year.isdecimal() else None,
        _uis(record, "Descriptor_UIs"),
        None if record.get("weakLabel") is None else _uis(record, "weakLabel"),
    )


def _text(record: dict[str, Any], key: str) -> str:
    value = record.get(key) or ""
    if not isinstance(value, str):
        raise ValueError(f"{key} is not text")
    return " ".join(value.split())


def _uis(record: dict[str, Any], key: str) -> tuple[str, ...]:
    values = record.get(key)
    if not (isinstance(values, list) and all(DESCRIPTOR_UI.fullmatch(str(value)) for value in values)):
        raise ValueError(f"{key} is missing or is not a list of descriptor UIs")
    return tuple(dict.fromkeys(values))
