"""Read the rows of a sheet of users' own concepts and synonyms."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pnrelabel.ingest.reading.pmids import TYPED, typed_pmid
from pnrelabel.ingest.sheets.sheet import BETWEEN_ITEMS, read_sheet
from pnrelabel.ingest.sheets.terms import checked_term, unquoted
from pnrelabel.models.errors import InputError

COLUMNS = {
    "id": ("id", "concept_ui", "concept_id"),
    "concept": ("concept", "concept_name"),
    "descriptor": ("descriptor", "descriptor_ui", "descriptor_name"),
    "terms": ("terms", "term", "synonyms", "synonym"),
    "not_terms": ("not_terms", "not_term"),
    "examples": ("examples", "example", "example_pmids"),
}
ITEMISED = ("terms", "not_terms", "examples")
MOST_ROWS = 100_000
BETWEEN_PMIDS = re.compile(r"PMIDs?:?|[\s,;]", re.IGNORECASE)
GROUPED = re.compile(r"[0-9]{1,2}(?:[,. ][0-9]{3}){2}")  # one PMID, as a spreadsheet shows it


class Row(NamedTuple):
    line: int
    id: str
    concept: str  # as written: an id, a name or a term
    descriptor: str
    terms: list[str]
    not_terms: list[str]
    examples: list[int]


def read_concepts(path: Path) -> Iterator[Row]:
    count = 0
    rows = read_sheet(path, COLUMNS, ["concept", "terms"], may_be_blank=["terms"], itemised=ITEMISED)
    for count, (line, cells) in enumerate(rows, 1):
        try:
            if count > MOST_ROWS:
                raise ValueError(f"the sheet has more than the limit of {MOST_ROWS:,} rows")
            yield Row(
                line,
                cells["id"].upper(),
                unquoted(cells["concept"]),
                unquoted(cells["descriptor"]),
                [checked_term(item) for item in _items(cells["terms"])],
                [checked_term(item) for item in _items(cells["not_terms"])],
                [pmid for item in _items(cells["examples"]) for pmid in _pmids(item)],
            )
        except ValueError as error:
            raise InputError(path, f"line {line}: {error}") from None
    if not count:
        raise InputError(path, "the sheet has no rows below its header")


def _items(cell: str) -> list[str]:
    return [item.strip() for item in cell.split(BETWEEN_ITEMS) if item.strip()]


def _pmids(item: str) -> list[int]:
    is_one = TYPED.fullmatch(item) or GROUPED.fullmatch(item)
    pieces = [item] if is_one else filter(None, BETWEEN_PMIDS.split(item))
    return [typed_pmid(piece, ", with | between the examples") for piece in pieces]
