"""Read PubMed XML: baseline and update files, and efetch results."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

from pnrelabel.ingest.xml import Element, records, text
from pnrelabel.models.errors import InputError

YEAR = re.compile(r"(?<![0-9])[12][0-9]{3}(?![0-9])")
PLACEHOLDER_TITLE = re.compile(r"\[?not available\.?\]?\.?", re.IGNORECASE)


class Citation(NamedTuple):
    pmid: int
    version: int
    deleted: bool = False
    title: str = ""
    abstract: str = ""
    journal: str = ""
    year: int | None = None
    completed: date | None = None
    automated: bool = False  # indexed by NLM's algorithm with no human check, so not gold
    headings: tuple[str, ...] = ()


class Book(NamedTuple):
    """A book record. It has no headings, so it is counted and skipped."""


def read_medline(path: Path) -> Iterator[Citation | Book]:
    roots = ["PubmedArticleSet", "MedlineCitationSet"]
    for record in records(path, roots, ["MedlineCitation", "DeleteCitation", "BookDocument"]):
        try:
            if record.tag == "MedlineCitation":
                yield _citation(record)
            elif record.tag == "DeleteCitation":
                yield from (Citation(*_identity(pmid), deleted=True) for pmid in record.iterchildren("PMID"))
            else:
                yield Book()
        except ValueError as error:
            raise InputError(path, f"the record at line {record.sourceline}: {error}") from None


def file_number(path: Path) -> int | None:
    """The place of one of NLM's files in their series: 260014 for pubmed26n0014.xml.gz."""
    named = re.match(r"(?:pubmed|medline)([0-9]{2})n([0-9]{4})(?![0-9])", path.name, re.IGNORECASE)
    return int(named[1] + named[2]) if named else None


def _children(element: Element | None) -> dict[object, Element]:
    """One pass over the children is several times faster than a `find` for each."""
    return {} if element is None else {child.tag: child for child in element}


def _citation(record: Element) -> Citation:
    fields = _children(record)
    article = _children(fields.get("Article"))
    published = _children(_children(article.get("Journal")).get("JournalIssue")).get("PubDate")
    year = YEAR.search(" ".join(child.text or "" for child in _children(published).values()))
    return Citation(
        *_identity(fields.get("PMID")),
        title=_title(article.get("ArticleTitle")) or _title(article.get("VernacularTitle")),
        abstract=_abstract(article.get("Abstract")) or _other_abstract(record),
        journal=text(_children(fields.get("MedlineJournalInfo")).get("NlmUniqueID")),
        year=int(year[0]) if year else None,
        completed=_date(fields.get("DateCompleted")),
        automated=record.get("IndexingMethod", "").lower() == "automated",
        headings=_headings(fields.get("MeshHeadingList")),
    )


def _identity(element: Element | None) -> tuple[int, int]:
    if element is None:
        raise ValueError("it has no PMID")
    pmid, version = text(element), element.get("Version", "1")
    if not (pmid.isdecimal() and 0 < int(pmid) < 2**31 and version.isdecimal() and int(version) < 2**15):
        raise ValueError(f"{pmid!r}, version {version!r}, is not a PMID")
    return int(pmid), int(version)


def _title(element: Element | None) -> str:
    title = text(element)
    return "" if PLACEHOLDER_TITLE.fullmatch(title) else title


def _abstract(element: Element | None) -> str:
    return "" if element is None else " ".join(filter(None, map(text, element.iterchildren("AbstractText"))))


def _other_abstract(record: Element) -> str:
    english = (other for other in record.iterchildren("OtherAbstract") if other.get("Language", "eng") == "eng")
    return _abstract(next(english, None))


def _date(element: Element | None) -> date | None:
    if element is None:
        return None
    parts = _children(element)
    year, month, day = (text(parts.get(name)) for name in ("Year", "Month", "Day"))
    try:
        return date(int(year), int(month or 1), int(day or 1))
    except (ValueError, OverflowError):
        raise ValueError(f"<{element.tag!s}> is not a date: {year}-{month}-{day}") from None


def _headings(element: Element | None) -> tuple[str, ...]:
    uis = [] if element is None else [name.get("UI", "") for name in element.iter("DescriptorName")]
    if not all(uis):
        raise ValueError("a heading has no UI, as in NLM's files before 2015; use a later baseline")
    return tuple(dict.fromkeys(uis))
