"""An odd name, terminal or argument gets what was meant, or a message."""

import gzip
import json
import os
import subprocess

import pytest
from pyarrow import parquet

from pnrelabel import Client, InputError, JobError, UsageError
from tests.builders import FEVER, ZED, ZED_RASH, citation, medline_file, write
from tests.labelled import ITCH, copy_of_store, invoke, sql
from tests.servers import COMMAND, environment

LATIN_1 = os.fsdecode(b"caf\xe9")
HUGE = 10**20 - 1


@pytest.fixture
def labelled(new_database, tmp_path):
    return copy_of_store(new_database, tmp_path)


@pytest.fixture
def odd_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    try:
        (tmp_path / LATIN_1).mkdir()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")


def test_a_diff_is_written_in_the_format_of_its_suffix(labelled, tmp_path):
    with Client(**labelled) as client:
        client.relabel(weak_only=True, fresh=True)
        for name in ("d.jsonl", "d.parquet", "d.csv.gz", "d.txt"):
            client.diff(out=tmp_path / name)
        with pytest.raises(UsageError, match=r"d\.json: .*\.jsonl"):
            client.diff(out=tmp_path / "d.json")
    rows = list(map(json.loads, (tmp_path / "d.jsonl").read_text().splitlines()))
    assert [(row["pmid"], row["old_score"], row["new_score"]) for row in rows] == [(3, 0.9, None), (4, 0.6, None)]
    assert parquet.read_table(tmp_path / "d.parquet").to_pylist() == rows
    first = [FEVER, "3", "removed", "relabel", "", "0.9000", "", "Zed Fever"]
    assert gzip.decompress((tmp_path / "d.csv.gz").read_bytes()).decode().splitlines()[1].split(",") == first
    assert (tmp_path / "d.txt").read_text().splitlines()[1].split("\t") == first


def test_predictions_are_measured_only_if_some_are_for_a_test_label(zed, tmp_path):
    zed.ingest(
        "medline", medline_file(tmp_path / "a.xml", citation(1, "Spots.", ZED_RASH.ui), citation(2, "A.", ZED.ui))
    )
    zed.ingest("predictions", write(tmp_path / "other.tsv", f"{FEVER}\t2"))
    with pytest.raises(JobError, match=f"no loaded prediction .* such as Zed Rash .{ZED_RASH.ui}"):
        zed.evaluate(labels=[ZED_RASH.ui], bases=["imported"], weak_only=True)
    zed.ingest("predictions", write(tmp_path / "own.tsv", f"{ZED_RASH.ui}\t1"))
    methods = zed.evaluate(labels=[ZED_RASH.ui], bases=["imported"], weak_only=True).result()["methods"]
    assert {row["base"]: row["micro_f1"] for row in methods} == {"co": 0, "imported": 1}


@pytest.mark.usefixtures("odd_name")
@pytest.mark.parametrize(
    "arguments",
    [
        ["ingest", "medline", f"{LATIN_1}/a.xml"],
        ["ingest", "medline", LATIN_1],
        ["show", "concept", LATIN_1],
        ["relabel", "--model", LATIN_1],
        ["relabel", "--weak-only", "--descriptor", LATIN_1],
    ],
)
def test_a_name_that_is_not_utf_8_is_refused_where_it_would_be_stored(shared, tmp_path, arguments):
    medline_file(tmp_path / LATIN_1 / "a.xml", citation(1))
    done = invoke(shared, *arguments)
    assert (done.exit_code, "not UTF-8" in done.stderr, r"caf\xe9" in done.stderr) == (2, True, True)


@pytest.mark.usefixtures("odd_name")
def test_a_list_of_concepts_may_have_any_name(labelled, tmp_path):
    listed = write(tmp_path / LATIN_1 / "list.txt", ITCH)
    assert invoke(labelled, "relabel", "--weak-only", "--concepts", listed).exit_code == 0


@pytest.mark.usefixtures("odd_name")
def test_the_answer_is_shown_when_a_file_that_it_names_is_not_utf_8(shared):
    done = invoke(shared, "export", "--out", f"{LATIN_1}/a.tsv")
    assert (done.exit_code, done.stdout.endswith("a.tsv: 6 labels\n")) == (0, True)


def test_a_terminal_that_lacks_a_letter_is_shown_its_code(labelled):
    with Client(**labelled) as client:
        sql(client, "UPDATE citations SET title = 'Aβ.'")
    variables = environment(labelled) | {"PYTHONIOENCODING": "latin-1"}
    assert rb"A\u03b2." in subprocess.check_output([*COMMAND, "show", "article", "1"], env=variables)


def test_a_sample_of_any_size_has_all_the_labels(shared, tmp_path):
    assert "4 labels" in invoke(shared, "review", FEVER, "--size", HUGE, "--out", tmp_path / "a.csv").stdout
    assert invoke(shared, "show", "concept", FEVER, "--limit", HUGE).stdout.count("PMID") == 4


def test_a_number_that_the_database_cannot_take_is_a_usage_error(shared):
    done = invoke(shared, "runs", "list", "--limit", HUGE)
    assert (done.exit_code, "out of range" in done.stderr) == (2, True)


def test_one_article_is_shown_at_a_time(shared):
    with Client(**shared) as client:
        assert client.show_article("1") == client.show_article(1)
        with pytest.raises(UsageError, match=r"\[1, 2\].* is not a PMID"):
            client.show_article([1, 2])


def test_one_id_needs_no_list_and_a_name_is_told_that_it_does(shared, tmp_path):
    with Client(**shared) as client:
        assert client.export(tmp_path / "a.tsv", concepts=FEVER) == 4
        with pytest.raises(InputError, match=r"no such file.*\['Zed Fever'\]"):
            client.export(tmp_path / "a.tsv", concepts="Zed Fever")
