"""The table of citation formats, and what follows from it: which files hold citations, and who reads each."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from pnrelabel.ingest.citations.citation import Book, Citation, Format
from pnrelabel.ingest.reading.files import read_head
from pnrelabel.ingest.reading.signatures import KNOWN, Wanted, signature_of

# Each is a module of this package that declares its FORMAT. The first also gets the files that have no signature.
MODULES = (
    "pubmed_xml",
    "pubmed_text",
    "bioasq",
)
FORMATS: list[Format] = [import_module(f"{__package__}.{name}").FORMAT for name in MODULES]

_BY_SIGNATURE = {signature: form for form in FORMATS for signature in (form.signature, form.resembles) if signature}
CITATIONS = Wanted(
    f"citations ({', '.join(form.title for form in FORMATS[:-1])}, or {FORMATS[-1].title})",
    tuple(_BY_SIGNATURE),
    tuple(form.ending for form in FORMATS),
)


def format_of(path: Path) -> Format:
    """The content chooses it, since PubMed and efetch give the same one several endings."""
    signature = signature_of(read_head(path, CITATIONS), CITATIONS)
    return _BY_SIGNATURE[signature] if signature else FORMATS[0]


def read_medline(path: Path) -> Iterator[Citation | Book]:
    return format_of(path).read(path, CITATIONS)


def holds_citations(path: Path) -> bool:
    """Whether the file begins as one of the formats does."""
    anything = CITATIONS._replace(signatures=(*CITATIONS.signatures, *KNOWN))
    return signature_of(read_head(path, anything), anything) in {form.signature for form in FORMATS}
