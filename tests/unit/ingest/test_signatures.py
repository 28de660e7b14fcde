import gzip
import io
import zipfile

import pytest

from pnrelabel import InputError
from pnrelabel.ingest.citations.formats import read_medline
from pnrelabel.ingest.folders import files_of
from pnrelabel.ingest.mesh import read_mesh
from pnrelabel.ingest.retrobm import read_documents
from pnrelabel.ingest.semmeddb.tables import table_of
from pnrelabel.ingest.semmeddb.umls import read_mrconso
from pnrelabel.ingest.sheets.lists import read_list
from pnrelabel.ingest.sheets.pairs import read_pairs
from pnrelabel.ingest.sheets.predictions import read_predictions
from pnrelabel.ingest.sheets.reviews import read_decisions
from tests.builders import write

SHEETS = [read_list, read_predictions, read_pairs, read_decisions]
READERS = [read_medline, read_mesh, read_mrconso, table_of, read_documents, *SHEETS]


def archive(*names):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as file:
        for name in names:
            file.writestr(zipfile.ZipInfo(name), "a")
    return packed.getvalue()


# what it seems to be -> the content, and the reader that takes it
FILES = {
    "a MeSH descriptor file": (b'<?xml version="1.0"?>\n<!DOCTYPE a SYSTEM "a">\n<DescriptorRecordSet/>', read_mesh),
    "a MeSH supplementary concept file": (b"<SupplementalRecordSet/>", None),
    "PubMed XML": (b"\xef\xbb\xbf<PubmedArticleSet/>", read_medline),
    "a search saved in PubMed format": (b"\r\nPMID- 1\r\nTI  - A.\r\n", read_medline),
    "BioASQ JSON": (b'{"articles":[]}', read_medline),
    "RetroBM documents": (b'{"documents":[]}', read_documents),
    "a UMLS table": (b"C9000001|ENG|P|", read_mrconso),
    "a SemMedDB table": (b'"7","3","41","C9000001","disc"', table_of),
    "an SQL dump": (b"-- MySQL dump 10.13\n", table_of),
    ".*Abstract format": (b"1. J Zed. 2020;1:2.\n\nA title.\n\nText.\n\nPMID: 41 [Indexed for MEDLINE]\n", None),
    ".*Summary format": (b"1: A title. J Zed. 2020;1:2. PMID:\n41.\n", None),
    ".*CSV format": (b"PMID,Title,Authors,Citation,First Author,PMCID,NIHMS ID,DOI\r\n41,A.", None),
    "a list of PMIDs": (b"41\r\n42\r\n43", None),
    "an RIS file": (b"TY  - JOUR\nTI  - A.\nER  - \n", None),
    "a BibTeX file": (b"@article{a,\n}", None),
    "a web page": (b"<!DOCTYPE html>\n<p>Log in", None),
    "a PDF document": (b"%PDF-1.7\n\xe2\xe3", None),
    "an Excel workbook": (archive("[Content_Types].xml", "xl/workbook.xml"), None),
    "an office document": (archive("[Content_Types].xml", "word/document.xml"), None),
    "a gzip file": (gzip.compress(b"a", mtime=0), None),
    "a checksum file": (b"MD5(pubmed26n0001.xml.gz)= 00", None),
}


@pytest.mark.parametrize("seems", FILES)
def test_every_reader_says_what_a_file_of_the_wrong_kind_seems_to_be(tmp_path, seems):
    content, its_reader = FILES[seems]
    (tmp_path / "file").write_bytes(content)
    for read in READERS:
        if read is not its_reader:
            with pytest.raises(InputError, match=f"file: this seems to be {seems}"):
                list(read(tmp_path / "file"))


@pytest.mark.parametrize(("seems", "advice"), [("a web page", ", not citations"), ("PubMed XML", ", already unpacked")])
def test_a_download_that_is_not_packed_is_named_for_what_it_is(tmp_path, seems, advice):
    (tmp_path / "a.xml.gz").write_bytes(FILES[seems][0])
    with pytest.raises(InputError, match=seems + advice):
        list(read_medline(tmp_path / "a.xml.gz"))


def test_a_folder_gives_its_citation_files_and_not_what_lies_beside_them(tmp_path):
    wanted = {"pubmed26n0001.xml.gz": "", "sub/a.nbib": "", "mine.txt": "PMID- 1", "b.json.gz": '{"articles":[]}'}
    others = {"README.txt": "Terms", "pubmed26n0001.xml.gz.md5": "MD5(", "._a.xml": "", "run.json": '{"run":1}'}
    for name, text in (wanted | others).items():
        write(tmp_path / name, text)
    assert set(files_of("medline", tmp_path)) == {tmp_path / name for name in wanted}
    with pytest.raises(InputError, match="the folder holds no umls files"):
        files_of("umls", tmp_path)
