"""Say what a file seems to be from its first bytes, so that a wrong one is refused by name."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pnrelabel.models.errors import InputError


class Signature(NamedTuple):
    name: str  # as in "this seems to be ..."
    pattern: bytes  # matches at the start of the file, after any byte-order mark and white space


PROLOG = rb"(?:<[?!][^>]*+>\s*+)*+"
MESH_XML = Signature("a MeSH descriptor file", PROLOG + rb"<DescriptorRecordSet\b")
PUBMED_XML = Signature("PubMed XML", PROLOG + rb"<(?:PubmedArticleSet|MedlineCitationSet)\b")
OTHER_XML = Signature("XML", rb"<[?!A-Za-z]")
BIOASQ = Signature("BioASQ JSON", rb'\{\s*"articles"')
RETROBM = Signature("RetroBM documents or BioASQ results", rb'\{\s*"documents"')
OTHER_JSON = Signature("JSON", rb'\{\s*["}]|\[\s*[{"]')
PUBMED_TEXT = Signature("a search saved in PubMed format", rb"PMID- ")
MRCONSO = Signature("a UMLS table", rb"C[0-9]{7}\|")
SQL = Signature("an SQL dump", rb"-- (?:MySQL|MariaDB) dump|INSERT INTO |CREATE TABLE ")
SEMMEDDB = Signature("a SemMedDB table", rb'(?:"?[0-9]+"?,){2,3}"?C[0-9]{7}"?,')

# The first that matches counts.
KNOWN = (
    Signature("a PDF document", rb"%PDF-"),
    Signature("an Excel workbook", rb"PK\x03\x04(?s:.*?)xl/(?:work|_rels|theme|styles)"),
    Signature(
        "an office document", rb"PK\x03\x04(?s:.*?)(?:\[Content_Types\]\.xml|opendocument)|\xd0\xcf\x11\xe0|\{\\rtf"
    ),
    Signature("a zip archive whose name does not end in .zip", rb"PK\x03\x04"),
    Signature("a gzip file that is packed twice or whose name does not end in .gz", rb"\x1f\x8b"),
    Signature("an archive to unpack first", rb"BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|.{257}ustar[ \0]"),
    Signature("a picture", rb"\x89PNG|\xff\xd8\xff|GIF8[79]a"),
    Signature("a Parquet file", rb"PAR1\x15"),
    Signature("a web page", rb"(?i:<!doctype html|" + PROLOG + rb"<html)"),
    MESH_XML,
    Signature("a MeSH qualifier file", PROLOG + rb"<QualifierRecordSet\b"),
    Signature("a MeSH supplementary concept file", PROLOG + rb"<SupplementalRecordSet\b"),
    PUBMED_XML,
    Signature("an ESearch or ESummary result or an E-utilities error", PROLOG + rb"<e(?:Search|Summary|Fetch)Result\b"),
    Signature("PubMed Central's full text", PROLOG + rb"<(?:pmc-articleset|article)\b"),
    OTHER_XML,
    BIOASQ,
    RETROBM,
    OTHER_JSON,
    PUBMED_TEXT,
    Signature("a search saved in PubMed's Abstract format", rb"1\. (?s:.*?)\nPMID: [0-9]"),
    Signature("a search saved in PubMed's Summary format", rb"1: (?s:.*?)PMID:\s+[0-9]"),
    Signature("a search saved in PubMed's CSV format", rb"PMID,Title,Authors,Citation,.*,DOI\r?\n"),
    Signature("a list of PMIDs", rb"(?:[0-9]{1,10}+(?:\s++|\Z))++\Z"),
    Signature("an RIS file", rb"(?:.*+\n){0,5}TY  - "),
    Signature("a BibTeX file", rb"@[A-Za-z]+\{"),
    Signature("an EndNote file", rb"%0 [A-Z]"),
    Signature("MeSH in its ASCII format", rb"\*NEWRECORD"),
    Signature("a checksum file", rb"MD5\("),
    MRCONSO,
    SQL,
    SEMMEDDB,
)


class Wanted(NamedTuple):
    """What a reader takes, beside the files that have no signature."""

    name: str
    signatures: Sequence[Signature] = ()
    endings: tuple[str, ...] = ("",)  # of the one file to take from a zip archive


def signature_of(head: bytes, wanted: Wanted) -> Signature | None:
    """A reader can bring signatures of its own. Those are tried first."""
    head = head.removeprefix(codecs.BOM_UTF8).lstrip()
    own = (signature for signature in wanted.signatures if signature not in KNOWN)
    return next((signature for signature in (*own, *KNOWN) if re.match(signature.pattern, head)), None)


def wrong_file(path: Path, seems: str, wanted: Wanted) -> InputError:
    return InputError(path, f"this seems to be {seems}, not {wanted.name}")
