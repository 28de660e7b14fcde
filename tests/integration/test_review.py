import codecs
import csv

import pytest

from pnrelabel.models.errors import NotFoundError, PnrelabelError, UsageError
from tests.builders import FEVER, citation, deletion, medline_file, mesh_file, write
from tests.labelled import HOST, ITCH, NEXT_MESH, copy_of_store, invoke, sql


@pytest.fixture
def settings(new_database, tmp_path):
    return copy_of_store(new_database, tmp_path)


@pytest.fixture
def decide(client, tmp_path):
    return lambda *rows: client.review_load(write(tmp_path / "in.csv", "\n".join(["concept,pmid,decision", *rows])))


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, dialect="excel-tab" if path.suffix == ".tsv" else "excel"))


def sources(client, ui=FEVER):
    return dict(sql(client, "SELECT pmid, source FROM labels WHERE concept_ui = :ui", ui=ui))


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.tsv"])
def test_a_sheet_goes_out_and_its_decisions_come_back(client, settings, tmp_path, name):
    sql(client, "UPDATE citations SET title = '=1+1, \"β\"' WHERE pmid = 3")
    sheet = tmp_path / name
    assert "2 labels" in invoke(settings, "review", "zed fever", "--out", sheet, "--source", "relabel").stdout
    assert sheet.read_bytes().startswith(codecs.BOM_UTF8 + b"decision")
    rows = {row["pmid"]: row for row in read(sheet)}
    link = "https://pubmed.ncbi.nlm.nih.gov/3/"
    *cells, abstract = rows["3"].values()
    assert cells == ["", "Zed Fever", '\'=1+1, "β"', "Most were feverish.", link, "3", FEVER]
    assert abstract == "Zed disease is rare. Most were feverish. All got well."
    with sheet.open("w", encoding="utf-8-sig", newline="") as file:  # as Excel saves it in much of Europe
        filled = [rows["3"] | {"decision": "Accept"}, rows["4"] | {"decision": "reject"}]
        csv.writer(file, delimiter=";").writerows([filled[0], *(row.values() for row in filled)])
    for command in (["review", "--load", sheet], ["review", FEVER], ["show", "concept", FEVER]):
        assert "relabel 2 2 1 0.50 0.09 to 0.91" in " ".join(invoke(settings, *command).stdout.split())
    assert sources(client) == {1: "co", 2: "co", 3: "review"}


def test_a_sample_is_seeded_and_the_next_sheet_goes_on_from_it(client, decide, tmp_path):
    def drawn(**options):
        client.review_sheet(FEVER, tmp_path / "sheet.csv", **options)
        return tuple(int(row["pmid"]) for row in read(tmp_path / "sheet.csv"))

    order = drawn()
    assert (sorted(order), drawn(size=2)) == ([1, 2, 3, 4], order[:2])
    assert {drawn(size=1, seed=seed) for seed in range(20)} == {(1,), (2,), (3,), (4,)}
    decide(f"{FEVER},{order[0]},accept", f"{FEVER},{order[1]},reject")
    assert drawn() == order[2:]


@pytest.mark.parametrize(
    "text", ["concept,pmid,decision\nZF,1,accept", "concept,pmid,decision\nZF,1,unsure", "my,own\nnotes,here"]
)
def test_a_file_that_holds_someones_work_is_not_overwritten(client, tmp_path, text):
    with pytest.raises(UsageError, match="so it is kept"):
        client.review_sheet(FEVER, write(tmp_path / "sheet.csv", text))
    assert (tmp_path / "sheet.csv").read_text() == text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Zed Fevor,2,accept", "in.csv: line 3: 'Zed Fevor' is not in this MeSH; nearest: Zed Fever"),
        ("Zed Fever,99,accept", "in.csv: line 3: PMID 99 is not in the store"),
        ("ZF,1,accept", "in.csv: line 3: the decision on ZF and PMID 1 contradicts line 2"),
        ("ZF,2,perhaps", "in.csv: line 3: 'perhaps' is not a decision"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_stored(client, decide, row, message):
    with pytest.raises(PnrelabelError, match=message):
        decide(f"{FEVER},1,reject", row)
    assert sql(client, "SELECT * FROM reviews") == []


def test_a_sheet_that_was_not_filled_in_is_an_error(decide):
    with pytest.raises(PnrelabelError, match="no row has a decision"):
        decide("ZF,1,")


def test_a_later_decision_replaces_an_earlier_one_and_can_be_withdrawn(client, settings, decide):
    decide("ZF,1,accept", "ZF,2,reject", "ZF,2,reject")
    assert decide("ZF,1,reject", "ZF,2,reject", "ZF,3,no")["decisions"] == {"new": 1, "changed": 1, "unchanged": 1}
    with pytest.raises(NotFoundError, match="no decision on M9000101 and PMID 4"):
        client.review_withdraw(FEVER, [2, 4])
    assert "2 rejected" in invoke(settings, "review", FEVER, "--withdraw", 1).stdout
    assert sources(client) == {1: "co", 4: "relabel"}


def test_decisions_outlast_a_fresh_run_and_a_new_mesh_year(client, decide, tmp_path):
    decide("Zed Itch,2,reject", "Zed Itch,6,accept", "ZF,1,reject", "ZF,4,accept")
    client.relabel(weak_only=True, fresh=True)
    assert (sources(client, ITCH), sources(client)) == ({6: "review"}, {2: "co", 4: "review"})
    client.ingest("mesh", mesh_file(tmp_path / "desc2021.xml", *NEXT_MESH))
    client.ingest("medline", medline_file(tmp_path / "new.xml", citation(2, "Zed fever, zed itch again.", HOST.ui)))
    client.relabel(weak_only=True)
    assert (sources(client, ITCH), sources(client)) == ({6: "review"}, {2: "co", 4: "review"})


def test_precision_counts_only_what_the_published_method_gives(client, decide, tmp_path):
    decide("ZF,3,accept", "ZF,4,reject", "ZF,6,accept", "ZF,5,reject")
    found = client.review(FEVER)
    assert [row["precision"] for row in (*found["sources"].values(), found["all"])] == [None, 0.5, None]
    client.review_sheet(FEVER, tmp_path / "sheet.csv", size=1)
    (drawn,) = read(tmp_path / "sheet.csv")
    loaded = decide(f"ZF,{drawn['pmid']},accept")
    assert loaded["concepts"][0]["all"]["precision"] == 0.75  # 2 of 3, if sources were not weighed
    client.ingest("medline", medline_file(tmp_path / "gone.xml", deletion(4)))
    assert client.review(FEVER)["sources"]["relabel"]["reviewed"] == 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "name a concept"),
        ([FEVER, "--load", "a.csv"], 2, "a sheet names its own"),
        ([FEVER, "--size", 5], 2, "need --out"),
        ([FEVER, "--out", "a.csv", "--withdraw", 1], 2, "only one of"),
        ([FEVER, "--out", "a.xlsx"], 2, ".csv or .tsv"),
        ([ITCH, "--out", "a.csv", "--source", "relabel"], 1, "no published label from relabel"),
    ],
)
def test_a_wrong_request_is_explained(shared, tmp_path, monkeypatch, arguments, status, message):
    monkeypatch.chdir(tmp_path)
    done = invoke(shared, "review", *arguments)
    assert (done.exit_code, message in done.stderr, list(tmp_path.glob("a.*"))) == (status, True, [])
