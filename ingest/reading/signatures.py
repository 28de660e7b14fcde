"""Say what a file seems to be from its first bytes, so that a wrong one is refused by name."""

import codecs
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from pnrelabel.models.errors import InputError

MESH_XML = "a MeSH descriptor file"
PUBMED_XML = "PubMed XML"
OTHER_XML = "XML"
PUBMED_TEXT = "a search saved in PubMed format"
BIOASQ = "BioASQ JSON"
RETROBM = "RetroBM documents or BioASQ results"
OTHER_JSON = "JSON"
MRCONSO = "a UMLS table"
SQL = "an SQL dump"
SEMMEDDB = "a SemMedDB table"

PROLOG = rb"(?:<[?!][^>]*+>\s*+)*+"
# The first that matches at the start of the file counts.
SIGNATURES = {
    "a PDF document": rb"%PDF-",
    "an Excel workbook": rb"PK\x03\x04(?s:.*?)xl/(?:work|_rels|theme|styles)",
    "an office document": rb"PK\x03\x04(?s:.*?)(?:\[Content_Types\]\.xml|opendocument)|\xd0\xcf\x11\xe0|\{\\rtf",
    "a zip archive whose name does not end in .zip": rb"PK\x03\x04",
    "a gzip file that is packed twice or whose name does not end in .gz": rb"\x1f\x8b",
    "an archive to unpack first": rb"BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|.{257}ustar[ \0]",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "a Parquet file": rb"PAR1\x15",
    "a web page": rb"(?i:<!doctype html|" + PROLOG + rb"<html)",
    MESH_XML: PROLOG + rb"<DescriptorRecordSet\b",
    "a MeSH qualifier file": PROLOG + rb"<QualifierRecordSet\b",
    "a MeSH supplementary concept file": PROLOG + rb"<SupplementalRecordSet\b",
    PUBMED_XML: PROLOG + rb"<(?:PubmedArticleSet|MedlineCitationSet)\b",
    "an ESearch or ESummary result or an E-utilities error": PROLOG + rb"<e(?:Search|Summary|Fetch)Result\b",
    "PubMed Central's full text": PROLOG + rb"<(?:pmc-articleset|article)\b",
    OTHER_XML: rb"<[?!A-Za-z]",
    BIOASQ: rb'\{\s*"articles"',
    RETROBM: rb'\{\s*"documents"',
    OTHER_JSON: rb'\{\s*["}]|\[\s*[{"]',
    PUBMED_TEXT: rb"PMID- ",
    "a search saved in PubMed's Abstract format": rb"1\. (?s:.*?)\nPMID: [0-9]",
    "a search saved in PubMed's Summary format": rb"1: (?s:.*?)PMID:\s+[0-9]",
    "a search saved in PubMed's CSV format": rb"PMID,Title,Authors,Citation,.*,DOI\r?\n",
    "a list of PMIDs": rb"(?:[0-9]{1,10}+(?:\s++|\Z))++\Z",
    "an RIS file": rb"(?:.*+\n){0,5}TY  - ",
    "a BibTeX file": rb"@[A-Za-z]+\{",
    "an EndNote file": rb"%0 [A-Z]",
    "MeSH in its ASCII format": rb"\*NEWRECORD",
    "a checksum file": rb"MD5\(",
    MRCONSO: rb"C[0-9]{7}\|",
    SQL: rb"-- (?:MySQL|MariaDB) dump|INSERT INTO |CREATE TABLE ",
    SEMMEDDB: rb'(?:"?[0-9]+"?,){2,3}"?C[0-9]{7}"?,',
}


class Wanted(NamedTuple):
    """What a reader takes, beside the files that have no signature."""

    name: str
    kinds: Collection[str] = ()
    endings: tuple[str, ...] = ("",)  # of the one file to take from a zip archive


def kind_of(head: bytes) -> str | None:
    head = head.removeprefix(codecs.BOM_UTF8).lstrip()
    return next((kind for kind, signature in SIGNATURES.items() if re.match(signature, head)), None)


def wrong_kind(path: Path, kind: str, wanted: Wanted) -> InputError:
    return InputError(path, f"this seems to be {kind}, not {wanted.name}")
