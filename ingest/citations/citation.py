"""A citation as it is stored, and the rules that all its formats share."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

from pnrelabel.ingest.reading.signatures import Signature, Wanted

PACKED = r"(\.gz|\.zip)?"  # for the end of a `Format.names`
DESCRIPTOR_UI = re.compile(r"D[0-9]{6,9}")
YEAR = re.compile(r"(?<![0-9])[12][0-9]{3}(?![0-9])")
PLACEHOLDER_TITLE = re.compile(r"\[?not available\.?\]?\.?", re.IGNORECASE)
AUTHORS = "NOTNLM"  # the owner of their keywords; other owners are indexers, whose keywords can repeat the headings
AUTOMATED_SINCE = date(2022, 4, 1)  # from then on, NLM's algorithm has indexed all of MEDLINE


class Citation(NamedTuple):
    pmid: int
    version: int
    deleted: bool = False
    title: str = ""
    abstract: str = ""
    journal: str = ""
    year: int | None = None
    completed: date | None = None
    revised: date | None = None
    automated: bool | None = False  # indexed by NLM's algorithm with no human check, so not gold; None if unknown
    headings: tuple[str, ...] = ()  # descriptor UIs; as read, names where the file has no UIs
    keywords: tuple[str, ...] = ()  # the authors' own


class Book(NamedTuple):
    """A book record. It has no headings, so it is counted and skipped."""


@dataclass(frozen=True)
class Format:
    """One way in which files hold citations."""

    title: str  # as in "this is not citations (...)"
    signature: Signature
    ending: str  # of the file to take from a zip archive
    names: str  # a regular expression for the files to take from a folder without a look inside
    read: Callable[[Path, Wanted], Iterator[Citation | Book]]  # it opens the path with that `Wanted`
    resembles: Signature | None = None  # it also gets these files, since it can best say what is wrong with them
    fidelity: int = 0  # how much of NLM's record it keeps; of two records of one date, the higher counts


def real_title(title: str) -> str:
    return "" if PLACEHOLDER_TITLE.fullmatch(title) else title


def first_year(published: str) -> int | None:
    year = YEAR.search(published)
    return int(year[0]) if year else None


def record_date(kind: str, year: str, month: str, day: str) -> date:
    try:
        return date(int(year), int(month or 1), int(day or 1))
    except (ValueError, OverflowError):
        raise ValueError(f"the {kind} date {year[:9]}-{month[:9]}-{day[:9]} is not a date") from None


def automated_by_date(completed: date | None, year: int | None) -> bool | None:
    """For a format that does not say who indexed the article."""
    is_recent = completed >= AUTOMATED_SINCE if completed else year and year >= AUTOMATED_SINCE.year
    return None if is_recent else False
