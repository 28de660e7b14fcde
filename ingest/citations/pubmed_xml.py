"""Read PubMed XML: baseline and update files, and efetch results."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path

from pnrelabel.ingest.citations.citation import (
    AUTHORS,
    PACKED,
    Book,
    Citation,
    Format,
    first_year,
    real_title,
    record_date,
)
from pnrelabel.ingest.reading.pmids import plain_pmid
from pnrelabel.ingest.reading.signatures import OTHER_XML, PUBMED_XML, Wanted
from pnrelabel.ingest.reading.xml import Element, Layout, children, records, text

LAYOUT = Layout(
    roots={"PubmedArticleSet": ["PubmedArticle", "PubmedBookArticle"], "MedlineCitationSet": ["MedlineCitation"]},
    unread=["PubmedData", "AuthorList", "ChemicalList", "GrantList", "CommentsCorrectionsList", "InvestigatorList"],
    landmark="MedlineCitation",
)


def read(path: Path, wanted: Wanted) -> Iterator[Citation | Book]:
    return records(path, wanted, LAYOUT, _record)


FORMAT = Format("PubMed XML", PUBMED_XML, ".xml", rf".*\.xml{PACKED}", read, resembles=OTHER_XML, fidelity=2)


def _record(record: Element) -> Sequence[Citation | Book]:
    match record.tag:
        case "PubmedArticle":
            if (citation := _child(record, "MedlineCitation")) is not None:
                return [_citation(citation)]
            raise ValueError("the <PubmedArticle> has no MedlineCitation")
        case "MedlineCitation":
            return [_citation(record)]
        case "DeleteCitation":
            return [Citation(*_identity(pmid), deleted=True) for pmid in record.iterchildren("PMID")]
        case "PubmedBookArticle":
            return [Book()]
        case "DeleteDocument":  # of books
            return []
    raise ValueError(f"<{record.tag!s:.80}> is not a PubMed record: {text(record)[:200]!r}")


def _citation(record: Element) -> Citation:
    fields = children(record)
    article = children(fields.get("Article"))
    return Citation(
        *_identity(fields.get("PMID")),
        title=real_title(text(article.get("ArticleTitle"))) or real_title(text(article.get("VernacularTitle"))),
        abstract=_abstract(article.get("Abstract")) or (_other_abstract(record) if "OtherAbstract" in fields else ""),
        journal=text(_child(fields.get("MedlineJournalInfo"), "NlmUniqueID")),
        year=_year(_child(_child(article.get("Journal"), "JournalIssue"), "PubDate")),
        completed=_date("completion", fields.get("DateCompleted")),
        revised=_date("revision", fields.get("DateRevised")),
        automated=record.get("IndexingMethod", "").lower() == "automated",
        headings=_headings(fields.get("MeshHeadingList")),
        keywords=_keywords(record) if "KeywordList" in fields else (),
    )


def _child(element: Element | None, tag: str) -> Element | None:
    if element is not None:
        for child in element:
            if child.tag == tag:
                return child
    return None


def _identity(element: Element | None) -> tuple[int, int]:
    if element is None:
        raise ValueError("the record has no PMID")
    version = element.get("Version", "1")
    if not (version.isdecimal() and len(version) < 5):
        raise ValueError(f"{version[:40]!r} is not a version of a PMID")
    return plain_pmid(text(element)), int(version)


def _abstract(element: Element | None) -> str:
    if element is None:
        return ""
    return " ".join([section for child in element if child.tag == "AbstractText" and (section := text(child))])


def _other_abstract(record: Element) -> str:
    english = (other for other in record.iterchildren("OtherAbstract") if other.get("Language", "eng") == "eng")
    return _abstract(next(english, None))


def _keywords(record: Element) -> tuple[str, ...]:
    lists = (one for one in record.iterchildren("KeywordList") if one.get("Owner") == AUTHORS)
    return tuple(dict.fromkeys(filter(None, (text(word) for one in lists for word in one.iterchildren("Keyword")))))


def _year(published: Element | None) -> int | None:
    if published is not None:
        for part in published:
            if year := first_year(part.text or ""):
                return year
    return None


def _date(kind: str, element: Element | None) -> date | None:
    if element is None:
        return None
    parts = {part.tag: part.text or "" for part in element}
    return record_date(kind, parts.get("Year", ""), parts.get("Month", ""), parts.get("Day", ""))


def _headings(element: Element | None) -> tuple[str, ...]:
    """Before 2015 a heading has only its name."""
    found = [] if element is None else [name.get("UI") or text(name) for name in element.iter("DescriptorName")]
    if not all(found):
        raise ValueError("a heading has neither a UI nor a name")
    return tuple(dict.fromkeys(found))
