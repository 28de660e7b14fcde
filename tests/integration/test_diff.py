import csv
import json

import pytest
from typer.testing import CliRunner

from pnrelabel import NotFoundError, UsageError
from pnrelabel.cli import app
from tests.builders import FEVER, ZED, citation, concept, deletion, descriptor, medline_file, mesh_file

ITCH = "M9000401"
QUUX = descriptor(4, "Quux", "C98", narrower=(concept(ITCH, "=Quux Itch"),))
WEAK = {"weak_only": True}


def fever(pmid):
    return citation(pmid, "Zed fever.", ZED.ui)


def itch(pmid):
    return citation(pmid, "On =Quux itch.", QUUX.ui)


@pytest.fixture
def load(client, tmp_path):
    def ingest(*records):
        client.ingest("medline", medline_file(tmp_path / f"{len(list(tmp_path.iterdir()))}.xml", *records))

    return ingest


@pytest.fixture
def first(client, load, tmp_path):
    """A run that gives Zed Fever to articles 1 to 20, and Quux Itch to 51."""
    client.ingest("mesh", mesh_file(tmp_path / "desc2020.xml", ZED, QUUX))
    load(*map(fever, range(1, 21)), citation(21, "Nothing.", ZED.ui), itch(51))
    return client.relabel(**WEAK).id


@pytest.fixture
def pairs(client, tmp_path):
    def read(*runs):
        client.diff(*runs, out=tmp_path / "pairs.tsv")
        with (tmp_path / "pairs.tsv").open() as file:
            return [
                (row["concept_ui"], int(row["pmid"]), row["change"]) for row in csv.DictReader(file, delimiter="\t")
            ]

    return read


@pytest.fixture
def command(settings):
    variables = {f"PNRELABEL_{name.upper()}": str(value) for name, value in settings.items()}
    return lambda *words: CliRunner().invoke(app, ["diff", *map(str, words)], env=variables)


@pytest.mark.parametrize("fresh", [False, True])
def test_new_revised_and_deleted_articles_show_whether_or_not_pools_are_shared(client, first, load, pairs, fresh):
    still_labelled = citation(3, "Zed fever again.", ZED.ui)
    load(citation(1, "Nothing now.", ZED.ui), deletion(2), still_labelled, fever(21), fever(22))
    second = client.relabel(**WEAK, fresh=fresh).id
    assert pairs() == [(FEVER, 1, "removed"), (FEVER, 2, "removed"), (FEVER, 21, "added"), (FEVER, 22, "added")]
    assert [change for *_, change in pairs(second, first)] == ["added", "added", "removed", "removed"]
    result = client.diff()
    assert (result["old"], result["new"], result["method"], result["mesh"]) == (first, second, [], None)
    assert result["concepts"] == [{"concept_ui": FEVER, "concept": "Zed Fever", "added": 2, "removed": 2, "changed": 0}]


def test_what_happened_after_two_runs_does_not_change_their_diff(client, first, load, pairs):
    load(fever(22), fever(23))
    second = client.relabel(**WEAK).id
    load(deletion(22), citation(23, "Nothing now.", ZED.ui), deletion(5), fever(24))
    client.relabel(**WEAK)
    assert pairs(first, second) == pairs(second) == [(FEVER, 22, "added"), (FEVER, 23, "added")]
    assert pairs(second, second) == []


def test_a_run_on_one_descriptor_does_not_seem_to_remove_the_others(client, first, load, pairs):
    load(fever(22), itch(52))
    partial = client.relabel(**WEAK, descriptors=[ZED.ui]).id
    assert pairs() == pairs(first, partial) == [(FEVER, 22, "added")]
    assert (client.diff()["concepts_compared"], client.diff()["concepts_left_out"]) == (1, 1)
    whole = client.relabel(**WEAK).id
    assert pairs() == [(ITCH, 52, "added")]
    assert client.diff()["old_runs"] == [partial, first]
    assert pairs(partial, whole) == []


def test_a_held_run_is_compared_with_what_was_published_and_its_report_says_why(client, first, load, pairs, tmp_path):
    load(fever(22))
    client.relabel(**WEAK)
    held = client.rollback()
    client.relabel(**WEAK)
    assert (client.diff(held)["old"], pairs(held)) == (first, [(FEVER, 22, "added")])
    client.report(tmp_path / "report.html", run=held)
    assert "<li>it was rolled back</li>" in (tmp_path / "report.html").read_text()


def test_another_base_changes_the_source_of_a_label_and_is_named(client, first, pairs, tmp_path):
    (tmp_path / "p.tsv").write_text(f"pmid\tconcept_ui\n1\t{FEVER}\n21\t{FEVER}\n")
    client.ingest("predictions", tmp_path / "p.tsv")
    client.relabel(**WEAK, base="imported", changes={"candidates.descendant_hits": 9})
    result = client.diff()
    assert (result["added"], result["removed"], result["changed"]) == (1, 20, 1)
    assert result["method"] == [
        {"name": "base", "old": ["co"], "new": ["imported"]},
        {"name": "candidates.descendant_hits", "old": 3, "new": 9},
    ]
    assert pairs()[0] == (FEVER, 1, "changed")
    assert (tmp_path / "pairs.tsv").read_text().endswith("\t'=Quux Itch\n")


def test_a_new_year_of_mesh_gives_its_change_list(client, first, command, tmp_path):
    client.ingest("mesh", mesh_file(tmp_path / "desc2021.xml", ZED, descriptor(4, "Quux", "C98")))
    client.relabel(**WEAK)
    of_runs, of_years = (json.loads(command(*words, "--json").stdout) for words in ((), ("--mesh", 2020, 2021)))
    assert [(change["kind"], change["concept_ui"]) for change in of_years["changes"]] == [("removed", ITCH)]
    assert of_runs["mesh"]["changes"] == of_years["changes"]
    assert of_runs["method"] == [{"name": "MeSH year", "old": 2020, "new": 2021}]
    assert "Labels: 0 added, 1 removed, 0 changed source." in command().stdout
    assert "from MeSH 2020 to 2021: 1 removed." in command("--mesh", 2020, 2021, "--out", tmp_path / "m.tsv").stdout
    assert (tmp_path / "m.tsv").read_text().splitlines()[1].startswith(f"removed\t{ITCH}\t'=Quux Itch\t")
    assert "MeSH 2019 is not loaded" in command("--mesh", 2019, 2021).stderr
    assert command(first, "--mesh", 2020, 2021).exit_code == 2


def test_a_new_threshold_shows_with_the_labels_that_it_takes_away(trained, finished_run):
    trained.relabel(changes={"decision.threshold": 1})
    result = trained.diff()
    assert (result["added"], result["removed"]) == (0, sum(map(finished_run[2]["labels"].get, ("weak", "relabels"))))
    assert {"name": "threshold", "old": finished_run[2]["threshold"], "new": 1} in result["method"]


def test_an_f1_measured_at_one_threshold_is_not_claimed_for_another(trained, finished_run):
    measured = round(finished_run[2]["evaluation"]["methods"][-1]["micro_f1"], 3)
    trained.relabel(changes={"decision.threshold": 0.123456})
    assert {"name": "micro-F1", "old": measured, "new": None} in trained.diff()["method"]


def test_with_nothing_to_compare_the_error_says_why_and_the_report_is_still_written(client, first, tmp_path):
    with pytest.raises(NotFoundError, match=f"no labels were published before run {first}"):
        client.diff()
    with pytest.raises(UsageError, match=r"run 1 \(ingest, done\) has no labels"):
        client.diff(1, first)
    with pytest.raises(UsageError, match="two runs, not 3"):
        client.diff(first, first, first)
    second = client.relabel(**WEAK).id
    client.prune(keep=1)
    for runs in ((), (first, second)):
        with pytest.raises(NotFoundError, match=f"run {first}.* pruned"):
            client.diff(*runs)
    client.report(tmp_path / "report.html")
    assert "has been pruned" in (tmp_path / "report.html").read_text()
