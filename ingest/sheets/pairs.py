"""Read the pairs that `score` is given."""

from collections.abc import Iterator
from pathlib import Path

from pnrelabel.ingest.sheets.sheet import read_sheet

COLUMNS = {"label": ("label", "concept", "concept_name"), "text": ("text", "article", "abstract")}


def read_pairs(path: Path) -> Iterator[tuple[str, str]]:
    """The label and the text of each row. An empty text is kept, so that the scores line up with the rows."""
    for _, row in read_sheet(path, COLUMNS, list(COLUMNS), may_be_blank=["text"]):
        yield row["label"], row["text"]
