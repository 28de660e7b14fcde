"""Stream the records of an XML file in flat memory."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, cast

from lxml import etree

from pnrelabel.ingest.files import open_input
from pnrelabel.models.errors import InputError

ROOT_NAMES = {
    "DescriptorRecordSet": "a MeSH descriptor file",
    "QualifierRecordSet": "a MeSH qualifier file",
    "SupplementalRecordSet": "a MeSH supplementary concept file",
    "PubmedArticleSet": "a PubMed citation file",
    "MedlineCitationSet": "a PubMed citation file",
    "html": "a web page",
}
CHUNK = 1 << 16
MAX_RECORD_BYTES = 32 << 20

Element = etree._Element


def records(path: Path, roots: Collection[str], tags: Collection[str]) -> Iterator[Element]:
    """Yield each element named in `tags`. It is valid only until the next one is asked for."""
    try:
        with open_input(path, "XML") as file:
            _check_root(path, file, roots)
            file.seek(0)
            parser = etree.XMLPullParser(["end"], tag=tags, resolve_entities="internal")
            unfinished = 0
            while chunk := file.read(CHUNK):
                parser.feed(chunk)
                unfinished += len(chunk)
                for _, record in cast(Iterator[tuple[str, Element]], parser.read_events()):
                    yield record
                    _forget(record)
                    unfinished = 0
                if unfinished > MAX_RECORD_BYTES:
                    raise InputError(path, f"a record is larger than the limit of {MAX_RECORD_BYTES >> 20} MB")
            parser.close()
    except etree.XMLSyntaxError as error:
        raise InputError(path, f"not well-formed XML, so it is cut short, damaged or not XML ({error.msg})") from None


def text(element: Element | None) -> str:
    """All inner text, through inline markup, with white space collapsed."""
    if element is None:
        return ""
    inner = "".join(element.itertext()) if len(element) else element.text or ""
    return " ".join(inner.split())


def required(path: Path, record: Element, child: str) -> str:
    if value := text(record.find(child)):
        return value
    raise InputError(path, f"line {record.sourceline}: <{record.tag!s}> has no {child}")


def _check_root(path: Path, file: IO[bytes], roots: Collection[str]) -> None:
    parser = etree.XMLPullParser(["start"], resolve_entities=False)
    for _ in range(CHUNK // 4):  # small steps: a web page has a root before it stops being XML
        parser.feed(file.read(4))
        for _, root in cast(Iterator[tuple[str, Element]], parser.read_events()):
            if root.tag in roots:
                return
            seems = ROOT_NAMES.get(str(root.tag), f"XML with the root <{root.tag!s}>")
            raise InputError(path, f"this is {seems}, not {ROOT_NAMES[next(iter(roots))]}")
    raise InputError(path, "the file is empty or has no XML root element")


def _forget(record: Element) -> None:
    record.clear()
    while (parent := record.getparent()) is not None:
        while record.getprevious() is not None:
            del parent[0]
        record = parent
