"""Read the tagged text that PubMed's Save and Cite buttons write (.txt and .nbib), and efetch's `medline` type."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from pnrelabel.ingest.citations.citation import (
    AUTHORS,
    PACKED,
    Book,
    Citation,
    Format,
    automated_by_date,
    first_year,
    real_title,
    record_date,
)
from pnrelabel.ingest.reading.files import open_lines
from pnrelabel.ingest.reading.pmids import plain_pmid
from pnrelabel.ingest.reading.signatures import PUBMED_TEXT, Wanted
from pnrelabel.models.errors import InputError

MAX_LINE = 1 << 20
MAX_RECORD = 32 << 20
TAGGED = re.compile(r"([A-Z][A-Z0-9]{1,3}) {0,2}-(?:\s|$)")
ONCE = ("TI", "JID", "DCOM", "SO")  # a second one means that two records have run together
OPENING = {"OWN", "STAT", "LR", "IS"}  # PubMed begins its articles with these, and people who type one leave them out

Fields = dict[str, list[list[str]]]  # tag -> each of its values -> the lines of that value


def read(path: Path, wanted: Wanted) -> Iterator[Citation | Book]:
    """The format has no end mark, but PubMed ends every article with its SO field."""
    ended = unended = last_unended = 0
    is_pubmeds_own = False
    for line, fields in _records(path, wanted):
        try:
            record = Book() if "BTI" in fields else _citation(fields)
        except ValueError as error:
            raise InputError(path, f"the record at line {line}: {error}") from None
        last_unended = line if isinstance(record, Citation) and "SO" not in fields else 0
        ended += "SO" in fields
        is_pubmeds_own = fields.keys() >= OPENING
        unended += bool(last_unended)
        yield record
    if last_unended and (ended or is_pubmeds_own) and unended == 1:
        raise InputError(path, f"the last record, at line {last_unended}, has no SO field, so the file is cut short")


FORMAT = Format(
    "a search saved with the format 'PubMed'",
    PUBMED_TEXT,
    ".nbib",
    rf"(.*\.nbib|pubmed.*\.txt){PACKED}",
    read,
    fidelity=1,
)


def _records(path: Path, wanted: Wanted) -> Iterator[tuple[int, Fields]]:
    fields: Fields = {}
    value: list[str] = []
    first = size = 0
    with open_lines(path, wanted, MAX_LINE) as lines:
        for number, raw in enumerate(lines, 1):
            line = raw.removeprefix("\ufeff")  # joined files have one each
            if tagged := TAGGED.match(line):
                if tagged[1] == "PMID":
                    if fields:
                        yield first, fields
                    fields, first, size = {}, number, 0
                value = [line[tagged.end() :]]
                fields.setdefault(_name(tagged[1], fields), []).append(value)
            elif fields and line.startswith((" ", "\t")):
                value.append(line)
            elif line.strip():
                raise InputError(path, f"line {number} is not a tagged field or an indented line: {line[:40]!r}")
            if (size := size + len(line)) > MAX_RECORD:
                raise InputError(path, f"the record at line {first} is larger than the limit of {MAX_RECORD >> 20} MB")
    yield first, fields


def _name(tag: str, earlier: Fields) -> str:
    """A keyword (OT) is filed with its owner, whom the last OTO field names."""
    return f"OT {earlier['OTO'][-1][0].strip()}" if tag == "OT" and "OTO" in earlier else tag


def _citation(fields: Fields) -> Citation:
    def values(tag: str) -> list[str]:
        return [" ".join(" ".join(lines).split()) for lines in fields.get(tag, ())]

    def value(tag: str) -> str:
        return " ".join(filter(None, values(tag)))

    for tag in ONCE:
        if len(fields.get(tag, ())) > 1:
            raise ValueError(f"it has two {tag} fields, so a PMID line is missing")
    languages = iter(values("OABL"))
    english = [other for other in values("OAB") if next(languages, "eng") == "eng"]
    completed, year = _date("completion", value("DCOM")), first_year(value("DP"))
    # A heading is written *Name/qualifier/*qualifier, where a star marks a major topic.
    names = (heading.partition("/")[0].strip("* ") for heading in values("MH"))
    keywords = (keyword.lstrip("*") for keyword in values(f"OT {AUTHORS}"))
    return Citation(
        plain_pmid(value("PMID")),
        version=1,
        title=real_title(value("TI")) or real_title(value("TT")),
        abstract=value("AB") or next(iter(english), ""),
        journal=value("JID"),
        year=year,
        completed=completed,
        revised=_date("revision", max(values("LR"), default="")),
        automated=automated_by_date(completed, year),
        headings=tuple(dict.fromkeys(filter(None, names))),
        keywords=tuple(dict.fromkeys(filter(None, keywords))),
    )


def _date(kind: str, digits: str) -> date | None:
    return record_date(kind, digits[:4], digits[4:6], digits[6:]) if digits else None
