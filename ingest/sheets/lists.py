"""Read a list of concepts, each given by its identifier or its name."""

import re
from pathlib import Path
from typing import NamedTuple

from pnrelabel.ingest.sheets.sheet import read_sheet
from pnrelabel.models.errors import InputError

# Identifiers come first, because a name can belong to several concepts.
HEADERS = (
    *("concept_ui", "concept_id", "ui", "mesh_ui", "mesh_id", "concept", "concepts", "concept_name"),
    *("descriptor_ui", "descriptor", "descriptors", "label", "labels", "name", "term", "id"),
)
STARTS_WITH_UI = re.compile(r'[\s"]*[MDU][0-9]{6,9}[\s"]*(?:[\t;,]|$)')


class Listed(NamedTuple):
    line: int
    text: str


def read_list(path: Path) -> list[Listed]:
    """An entry that begins with # is a comment."""
    rows = read_sheet(path, {"concept": HEADERS}, ["concept"], headerless=["concept"], is_data=STARTS_WITH_UI.match)
    # People end the lines of a typed list with commas.
    stripped = ((line, row["concept"].strip(",; ")) for line, row in rows)
    if entries := [Listed(line, entry) for line, entry in stripped if entry and not entry.startswith("#")]:
        return entries
    raise InputError(path, "the list has no entries")
