"""Read BioASQ's training data for its indexing task."""

from collections.abc import Iterator
from pathlib import Path

from pnrelabel.ingest.citations.citation import Citation, Format, automated_by_date, first_year, real_title
from pnrelabel.ingest.reading.json_list import Record, read_objects, text_of
from pnrelabel.ingest.reading.pmids import plain_pmid
from pnrelabel.ingest.reading.signatures import BIOASQ, OTHER_JSON, Wanted


def read(path: Path, wanted: Wanted) -> Iterator[Citation]:
    return read_objects(path, wanted, "articles", _citation)


FORMAT = Format("BioASQ JSON", BIOASQ, ".json", r"allMeSH.*\.zip", read, resembles=OTHER_JSON)


def _citation(record: Record) -> Citation:
    names = record.get("meshMajor") or []  # in spite of its name, it has all the headings
    if not isinstance(names, list):
        raise ValueError("meshMajor is not a list of headings")
    year = first_year(str(record.get("year")))
    return Citation(
        plain_pmid(str(record.get("pmid", "")).strip()),
        version=1,
        title=real_title(text_of(record.get("title"), "title")),
        abstract=text_of(record.get("abstractText"), "abstractText"),
        journal=text_of(record.get("journal"), "journal"),
        year=year,
        automated=automated_by_date(None, year),
        headings=tuple(dict.fromkeys(filter(None, [text_of(name, "a heading") for name in names]))),
    )
