"""Read citations in any of their formats."""

import re
from collections.abc import Iterator
from pathlib import Path

from pnrelabel.ingest.citations.bioasq import read_bioasq
from pnrelabel.ingest.citations.citation import CITATIONS, Book, Citation
from pnrelabel.ingest.citations.pubmed_text import read_pubmed_text
from pnrelabel.ingest.citations.pubmed_xml import read_pubmed_xml
from pnrelabel.ingest.reading.files import read_head
from pnrelabel.ingest.reading.signatures import BIOASQ, OTHER_JSON, PUBMED_TEXT, kind_of


def read_medline(path: Path) -> Iterator[Citation | Book]:
    """The content chooses the format, since PubMed and efetch give the same one several endings."""
    kind = kind_of(read_head(path, CITATIONS))
    if kind == PUBMED_TEXT:
        return read_pubmed_text(path)
    return read_bioasq(path) if kind in (BIOASQ, OTHER_JSON) else read_pubmed_xml(path)


def file_number(path: Path) -> int | None:
    """The place of one of NLM's files in their series: 260014 for pubmed26n0014.xml.gz."""
    named = re.match(r"(?:pubmed|medline)([0-9]{2})n([0-9]{4})(?![0-9])", path.name, re.IGNORECASE)
    return int(named[1] + named[2]) if named else None
