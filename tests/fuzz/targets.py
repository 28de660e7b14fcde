"""Each parser that we wrote, with files to start from. All must give a result that can be stored, or an InputError."""

import io
import json
import tempfile
import zipfile
from contextlib import suppress
from gzip import compress
from pathlib import Path

import numpy as np

from pnrelabel.ingest.citations.formats import read_medline
from pnrelabel.ingest.mesh import read_mesh
from pnrelabel.ingest.retrobm import read_documents, read_use_cases
from pnrelabel.ingest.semmeddb.tables import read_entities, read_sentences, table_of
from pnrelabel.ingest.semmeddb.umls import read_mrconso
from pnrelabel.ingest.sheets.concepts import read_concepts
from pnrelabel.ingest.sheets.lists import read_list
from pnrelabel.ingest.sheets.pairs import read_pairs
from pnrelabel.ingest.sheets.predictions import read_predictions
from pnrelabel.ingest.sheets.reviews import read_decisions
from pnrelabel.models.errors import InputError
from tests.builders import ZED, citation, deletion, mesh_file

WANTED_CUIS = np.array([9000001])


def read_semmeddb(path):
    if table_of(path) == "sentence":
        return read_sentences(path)
    return read_entities(path, WANTED_CUIS)


def zipped(text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.txt"), text, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def mesh_text():
    with tempfile.TemporaryDirectory() as folder:
        return mesh_file(Path(folder, "desc.xml"), ZED).read_text()


TAGGED = """PMID- 7\nDCOM- 20040203\nDP  - 2003 Dec\nTI  - [Not Available].\nTT  - Zed.\nAB  - One \n      two.
OAB - Un.\nOABL- fre\nJID - 01\nMH  - *Zed Disease/blood/*therapy\nSO  - J. 2003.\n\nPMID- 8\nBTI - A book\n"""
ARTICLE = {"pmid": "7", "title": "Zé.", "abstractText": "A\n.", "journal": "J", "year": "2003", "meshMajor": ["Zed"]}
DOCUMENT = ARTICLE | {"pmid": 7, "Descriptor_UIs": ["D900001"], "weakLabel": ["D900002"]}
RECORD = citation(7, "<i>Z</i><![CDATA[<]]><!-- c -->", "D900001", "", method="Automated", completed=(2004, 2, 3))
JOURNAL = "<Journal><JournalIssue><PubDate><Year>2003</Year></PubDate></JournalIssue></Journal>"
AUTHORS = '<AuthorList CompleteYN="Y"><Author/></AuthorList>'
ROW = """'7','3','41','C9000001|12','5\\' disc, (flat)','dsyn',NULL,'','disc',888,0,4"""
CSV_ROW = ROW.replace("'", '"').replace("NULL", "\\N") + "\n"

# name -> the file's name, its readers, and the files to start from
TARGETS = {
    "sheet": (
        "a.csv",
        [read_list, read_predictions, read_pairs, read_decisions, read_concepts, read_use_cases],
        [
            'Title\nconcept_ui;pmid;score;decision\n"M9000001";41;0,5;yes\n;;;\n',
            'label\ttext\nZed\t"One" more\nQuux\t"a\nb"\n',
            "sep=,\nM9000001,41.0,1e-3\n",
            'concept,descriptor,terms,not_terms,examples\nZed,D900001,"a|""b c""\nd",e,"41, 42"\n',
            "Zed, Early\n# note\n",
            "Descr. UI,Descr. Name,PHex UIs,PHs UIs\nD900002,Zed,D900001~D900003,D900001\n",
        ],
    ),
    "pubmed_text": ("a.txt", [read_medline], [TAGGED]),
    "bioasq": ("a.json", [read_medline], [json.dumps({"articles": [ARTICLE, ARTICLE]})]),
    "retrobm": ("a.json", [read_documents], [json.dumps({"documents": [DOCUMENT, DOCUMENT]}, indent=0)]),
    "pubmed_xml": (
        "a.xml",
        [read_medline],
        [
            '<?xml version="1.0" encoding="utf-8"?><!DOCTYPE a [<!ELEMENT a ANY>]><PubmedArticleSet>'
            f"{RECORD.replace('<Article>', '<Article>' + JOURNAL)}<PubmedBookArticle/>{deletion(8)}</PubmedArticleSet>",
            f"<MedlineCitationSet><MedlineCitation><PMID>7</PMID>{AUTHORS * 2}</MedlineCitation></MedlineCitationSet>",
        ],
    ),
    "mesh": ("a.xml", [read_mesh], [mesh_text()]),
    "mysql_csv": ("a.csv", [read_semmeddb], [CSV_ROW * 2, 'SENTENCE_ID,PMID,TYPE\n"3","41 [2]","ti"\n']),
    "mysql_dump": (
        "a.sql",
        [read_semmeddb],
        [
            f"-- MySQL dump\n/* c */;\nINSERT INTO `ENTITY` VALUES ({ROW}),({ROW});\n-- Dump completed\n",
            "INSERT INTO S (SENTENCE_ID,PMID,TYPE) VALUES (3,'41','ti');\nINSERT INTO S VALUES (4,'41','ab');",
        ],
    ),
    "mrconso": ("a.rrf", [read_mrconso], ["C9000001|ENG|P|L1|PF|S1|Y|A1||M9000001|D900001|MSH|MH|D1|Zed|0|N||\n" * 2]),
    "gzip": ("a.gz", [read_medline], [compress(TAGGED.encode(), mtime=0)]),
    "zip": ("a.zip", [read_medline], [zipped(TAGGED)]),
}


def seeds(target):
    return [seed if isinstance(seed, bytes) else seed.encode() for seed in TARGETS[target][2]]


def feed(target, folder, data):
    """Returns how many of the target's readers took the file."""
    name, readers, _ = TARGETS[target]
    (path := folder / name).write_bytes(data)
    taken = 0
    for read in readers:
        with suppress(InputError):
            check_storable(list(read(path)))
            taken += 1
    return taken


def check_storable(value):
    if isinstance(value, str):
        assert b"\0" not in value.encode()
    elif isinstance(value, list | tuple):
        for part in value:
            check_storable(part)
