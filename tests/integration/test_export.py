import csv
import gzip
import json
import re
from pathlib import Path

import pytest
import rispy
from pyarrow import parquet

from pnrelabel import export
from pnrelabel.models.errors import PnrelabelError
from tests.builders import FEVER, write
from tests.labelled import ACHE, HOST, ITCH, WYE, copy_of_store, invoke, sql

HEADER = ["concept_ui", "pmid", "source", "score", "concept", "descriptor_ui", "reason"]
LABELS = [
    [FEVER, 1, "co", 1.0, "Zed Fever", HOST.ui, "term: zed-fevers"],
    [FEVER, 2, "co", 1.0, "Zed Fever", HOST.ui, "term: Zed fever"],
    [FEVER, 3, "relabel", 0.9, "Zed Fever", HOST.ui, "probability above 0.5"],
    [FEVER, 4, "relabel", 0.6, "Zed Fever", HOST.ui, "probability above 0.5"],
    [ITCH, 2, "co", 1.0, "Zed Itch", HOST.ui, "term: zed itch"],
    [ACHE, 5, "co", 1.0, "Ache, Wye", WYE.ui, "term: Wye ache"],
]


@pytest.fixture
def settings(new_database, tmp_path):
    return copy_of_store(new_database, tmp_path)


@pytest.fixture
def out(client, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "BATCH", 4)

    def written(name, **options):
        client.export(tmp_path / name, **options)
        return tmp_path / name

    return written


def read(path):
    if path.suffix == ".parquet":
        return parquet.read_table(path).to_pylist()
    with path.open(encoding="utf-8-sig" if path.suffix == ".csv" else "utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            return list(map(json.loads, file))
        rows = csv.DictReader(file, dialect="excel" if path.suffix == ".csv" else "excel-tab")
        return [row | {"pmid": int(row["pmid"]), "score": float(row["score"])} for row in rows]


def retitle(client, *titles):
    for pmid, title in enumerate(titles, 1):
        sql(client, "UPDATE citations SET title = :title WHERE pmid = :pmid", title=title, pmid=pmid)


@pytest.mark.parametrize("name", ["a.tsv", "a.csv", "a.jsonl", "a.parquet"])
def test_a_table_reads_back_with_its_seven_columns_and_any_extras(out, name):
    assert [list(row.items()) for row in read(out(name))] == [list(zip(HEADER, row, strict=True)) for row in LABELS]
    first = read(out(name, extras=["model", "title", "year", "mesh_year", "run_id"]))[0]
    assert [str(value or "") for value in first.values()][7:] == ["tiny", "Cases.", "", "2020", "3"]
    assert read(out(name, sources=["dbm"])) == []


def test_a_formula_stays_text_in_a_spreadsheet_and_exact_elsewhere(client, out):
    for titles in (["=1+1", "+1", "-1", "@A1"], ["\t=1", "\r=1", " =1", '=a\t=b\n=c,"β"']):
        retitle(client, *titles)
        for name in ("a.tsv", "a.csv"):
            expected = ["'" + re.sub("[\t\r\n]", " ", title) for title in titles]
            assert [row["title"] for row in read(out(name, extras=["title"]))[:4]] == expected
        for name in ("a.jsonl", "a.parquet"):
            assert [row["title"] for row in read(out(name, extras=["title"]))[:4]] == titles


def test_ris_has_a_record_for_each_article_and_text_cannot_leave_its_field(client, out):
    retitle(client, "β\r\nER  - \nTY  - BOOK\u2028AU  - x\x85KW  - y")
    sql(client, "UPDATE citations SET year = 1999")
    records = rispy.loads(out("a.ris").read_text(encoding="utf-8"))
    assert [record["accession_number"] for record in records] == ["1", "2", "3", "4", "5"]
    assert records[0]["title"] == "β ER - TY - BOOK AU - x KW - y"
    assert records[1] == {
        "type_of_reference": "JOUR",
        "title": "Zed fever and zed itch.",
        "abstract": "An abstract.",
        "year": "1999",
        "accession_number": "2",
        "name_of_database": "PubMed",
        "urls": ["https://pubmed.ncbi.nlm.nih.gov/2/"],
        "keywords": ["Zed Fever", "Zed Itch"],
        "notes": ["Zed Fever (co, term: Zed fever)", "Zed Itch (co, term: zed itch)"],
    }


def test_bioasq_has_ids_in_results_and_names_in_training_data(out):
    documents = [{"labels": [FEVER], "pmid": 1}, {"labels": [FEVER, ITCH], "pmid": 2}, {"labels": [ACHE], "pmid": 5}]
    assert json.loads(out("a.json", sources=["co"]).read_text()) == {"documents": documents}
    assert json.loads(out("a.json", sources=["dbm"]).read_text()) == {"documents": []}
    article = {"abstractText": "An abstract.", "journal": "", "meshMajor": ["Ache, Wye"], "pmid": "5", "year": ""}
    written = out("a.json", format="bioasq-train", concepts=[ACHE])
    assert json.loads(written.read_text()) == {"articles": [article | {"title": "Wye ache."}]}


def test_a_list_and_a_query_name_each_article_once(out):
    assert out("a.pmids").read_text() == "1\n2\n3\n4\n5\n"
    assert out("a.txt", format="query", sources=["co"]).read_text() == "1[pmid] OR 2[pmid] OR 5[pmid]\n"


def test_gzip_and_stdout_hold_the_same_bytes_as_the_file(out, settings, capfdbinary):
    assert gzip.decompress(out("a.CSV.gz").read_bytes()) == out("a.csv").read_bytes()
    assert invoke(settings, "export", "--out", "-").output == ""  # no summary among the rows
    assert capfdbinary.readouterr().out == out("a.tsv").read_bytes()
    invoke(settings, "export", "--out", "-", "--format", "parquet", "--extra", "title,year")
    assert capfdbinary.readouterr().out == out("a.parquet", extras=["title", "year"]).read_bytes()


@pytest.mark.parametrize(
    ("arguments", "rows"),
    [
        (["--concept", "zed itch", "--concept", ACHE], [4, 5]),
        (["--concepts", "list.txt"], [0, 1, 2, 3, 5]),
        (["--descriptor", "wye disease", "--concept", ITCH], [4, 5]),
        (["--descriptor", HOST.ui, "--source", "co"], [0, 1, 4]),
        (["--source", "relabel", "--min-score", 0.9], [2]),
        (["--concept", "Quux"], []),
    ],
)
def test_filters_choose_rows(shared, tmp_path, monkeypatch, arguments, rows):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "list.txt", f"ZF\n{WYE.ui}\n")
    assert invoke(shared, "export", "--out", "a.tsv", *arguments).stdout == f"Wrote a.tsv: {len(rows)} labels\n"
    assert [list(row.values()) for row in read(tmp_path / "a.tsv")] == [LABELS[row] for row in rows]


def test_an_earlier_run_can_still_be_exported(client, out):
    client.relabel(weak_only=True, fresh=True)
    assert out("a.pmids", descriptors=[HOST.ui]).read_text() == "1\n2\n"
    assert out("a.pmids", descriptors=[HOST.ui], run=3).read_text() == "1\n2\n3\n4\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a.txt"], "or give --format"),
        (["a.tsv", "--format", "xml"], "no format 'xml'"),
        (["a.parquet.gz"], "compresses itself"),
        (["a.tsv", "--extra", "pmid; --"], "no extra column"),
        (["a.ris", "--extra", "title"], "fixed fields"),
        (["a.tsv", "--source", "model"], "no source 'model'"),
        (["a.tsv", "--min-score", "nan"], "must be a number"),
        (["a.tsv", "--concept", "Zed Fevor"], "nearest: Zed Fever"),
        (["a.tsv", "--concept", "ZF", "--concepts", "list.txt"], "not both"),
        (["-", "--json"], "both write to stdout"),
    ],
)
def test_a_wrong_request_is_explained_and_writes_nothing(shared, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert message in invoke(shared, "export", "--out", *arguments).stderr
    assert list(tmp_path.glob("a.*")) == []


def test_a_failure_halfway_leaves_the_earlier_file(out, monkeypatch, tmp_path):
    def fail(file, *_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    before = out("a.tsv.gz").read_bytes()
    monkeypatch.setitem(export.FORMATS, "tsv", export.Format((".tsv",), fail))
    with pytest.raises(PnrelabelError, match=r"cannot write .*a\.tsv\.gz: No space left"):
        out("a.tsv.gz")
    assert [path.read_bytes() for path in tmp_path.glob("*a.tsv*")] == [before]


def test_the_view_for_users_keeps_its_columns(client):
    query = "SELECT column_name, data_type FROM information_schema.columns WHERE table_name = 'labels'"
    assert [" ".join(row) for row in sql(client, f"{query} ORDER BY ordinal_position")][:10] == [
        *("concept_ui text", "pmid integer", "source text", "score real", "concept text", "descriptor_ui text"),
        *("reason text", "run_id integer", "mesh_year smallint", "model text"),
    ]


def test_the_manuals_queries_run(client):
    queries = re.findall(r"```sql\n(.*?)```", (Path(__file__).parents[2] / "docs/exports.md").read_text(), re.DOTALL)
    assert queries
    for query in queries:
        assert sql(client, query) is not None
