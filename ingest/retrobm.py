"""Read the files that the RetroBM generator writes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pnrelabel.ingest.citations.citation import DESCRIPTOR_UI
from pnrelabel.ingest.reading.json_list import Record, read_objects, text_of
from pnrelabel.ingest.reading.pmids import plain_pmid
from pnrelabel.ingest.reading.signatures import RETROBM, Wanted
from pnrelabel.ingest.sheets.sheet import read_sheet
from pnrelabel.models.errors import InputError

# The generator's statistics step rewrites the file without "PHex UIs"; that copy is refused.
COLUMNS = {"ui": ["Descr. UI"], "name": ["Descr. Name"], "valid": ["PHex UIs"], "hosts": ["PHs UIs"]}
DOCUMENTS = Wanted("RetroBM documents", [RETROBM], (".json",))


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
    return read_objects(path, DOCUMENTS, "documents", _document)


def _split(cell: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, cell.split("~")))))


def _document(record: Record) -> Document:
    year = str(record.get("year") or "")
    if not re.fullmatch(r"[0-9]{4}|null|", year):
        raise ValueError(f"{year[:40]!r} is not a year")
    return Document(
        plain_pmid(str(record.get("pmid", ""))),
        text_of(record.get("title"), "title"),
        text_of(record.get("abstractText"), "abstractText"),
        int(year) if year.isdecimal() else None,
        _uis(record, "Descriptor_UIs"),
        None if record.get("weakLabel") is None else _uis(record, "weakLabel"),
    )


def _uis(record: Record, key: str) -> tuple[str, ...]:
    values = record.get(key)
    if not (isinstance(values, list) and all(DESCRIPTOR_UI.fullmatch(str(value)) for value in values)):
        raise ValueError(f"{key} is missing or is not a list of descriptor UIs")
    return tuple(dict.fromkeys(values))
