"""A test's pairs, for use elsewhere."""

import csv
import json

import pytest
from pyarrow import parquet

from pnrelabel import sample
from pnrelabel.ingest.sheets.pairs import read_pairs
from pnrelabel.models.errors import NotFoundError
from tests.builders import OTHER, ZED, ZED_COUGH, ZED_RASH, citation, deletion, medline_file, write
from tests.labelled import invoke, sql
from tests.recomputing import assert_gives_the_measures


def read(path):
    if path.suffix == ".parquet":
        return parquet.read_table(path).to_pylist()
    with path.open(encoding="utf-8-sig", newline="") as file:
        if path.suffix == ".jsonl":
            return list(map(json.loads, file))
        return list(csv.DictReader(file, dialect="excel-tab" if path.suffix == ".tsv" else "excel"))


def test_scikit_learn_gets_our_measures_from_the_pairs_in_every_format(client, settings, tmp_path):
    client.ingest("mesh", sample.MESH)
    client.ingest("medline", sample.CITATIONS)
    leaves = sql(client, "SELECT ui FROM descriptors ORDER BY ui")
    vocabulary = client._store.vocabulary(1)
    names = [ui for (ui,) in leaves if vocabulary.is_leaf(ui) and vocabulary.parents(ui)]
    labels = write(tmp_path / "labels.txt", "\n".join(names))
    options = "--labels", labels, "--base", "alo3", "--threshold", 0.9, "--pairs", tmp_path / "pairs.tsv", "--json"
    result = json.loads(invoke(settings, "evaluate", *options).stdout)
    ((candidates,),) = sql(client, "SELECT sum(candidates) FROM run_pools")
    ((stored,),) = sql(client, "SELECT count(*) FROM outcomes")
    assert result["pairs"]["rows"] == candidates > stored
    for name in ("pairs.csv", "pairs.jsonl", "pairs.parquet"):
        assert client.evaluation_pairs(result["run"], tmp_path / name) == candidates
    for path in tmp_path.glob("pairs.*"):
        assert_gives_the_measures(read(path), result)
    rows = read(tmp_path / "pairs.parquet")
    assert [row["predicted"] for row in rows] == [row["score"] > 0.9 for row in rows]
    assert {(row["co"], row["predicted"]) for row in rows} == {(0, 0), (0, 1), (1, 0), (1, 1)}


@pytest.fixture
def tested(zed, tmp_path):
    """The run of a test on weak labels."""
    records = [
        citation(1, "Zed rash.", ZED_RASH.ui, abstract="Red."),
        citation(2, "Spots.", ZED_RASH.ui),
        citation(3, "Zed rash.", ZED.ui),
        citation(4, "Nothing.", ZED.ui),
        citation(5, "Nothing.", ZED.ui, method="Automated"),
        citation(6, "Zed rash.", OTHER.ui),
    ]
    zed.ingest("medline", medline_file(tmp_path / "a.xml", *records))
    return zed.evaluate(labels=[ZED_RASH.ui], weak_only=True).id


def test_the_pairs_of_an_earlier_run_are_its_candidates_as_it_saw_them(tested, zed, settings, tmp_path):
    later = citation(1, "Revised.", ZED_COUGH.ui), citation(7, "New.", ZED.ui), deletion(4)
    zed.ingest("medline", medline_file(tmp_path / "b.xml", *later))
    assert "4 pairs" in invoke(settings, "evaluate", "--run", tested, "--pairs", tmp_path / "pairs.csv").stdout
    assert (tmp_path / "pairs.csv").read_text("utf-8-sig").splitlines() == [
        "concept_ui,concept,pmid,gold,co,score,predicted,title,abstract",
        "M9000002,Zed Rash,1,1,1,,1,Zed rash.,Red.",
        "M9000002,Zed Rash,2,1,0,,0,Spots.,An abstract.",
        "M9000002,Zed Rash,3,0,1,,1,Zed rash.,An abstract.",
        "M9000002,Zed Rash,4,0,0,,0,Nothing.,An abstract.",
    ]
    assert next(read_pairs(tmp_path / "pairs.csv")) == ("Zed Rash", "Red.")


def test_a_run_that_goes_on_from_another_has_the_pairs_of_both(tested, zed, tmp_path):
    zed.ingest("medline", medline_file(tmp_path / "b.xml", citation(7, "New.", ZED.ui)))
    zed.evaluation_pairs(zed.evaluate(labels=[ZED_RASH.ui], weak_only=True).id, tmp_path / "pairs.jsonl")
    assert sql(zed, "SELECT count(*) FROM pools") == [(1,)]
    assert [row["pmid"] for row in read(tmp_path / "pairs.jsonl")] == [1, 2, 3, 4, 7]


def test_pairs_whose_records_are_no_longer_kept_are_refused(tested, zed, tmp_path):
    zed.ingest("medline", medline_file(tmp_path / "b.xml", citation(1, "Revised.", ZED.ui)))
    sql(zed, "DELETE FROM former; UPDATE corpus SET kept_from = parts")
    with pytest.raises(NotFoundError, match="its pairs would be incomplete"):
        zed.evaluation_pairs(tested, tmp_path / "pairs.tsv")
