"""NLM's own files. The expected counts come from the files' description and from the paper."""

import shutil
import subprocess
import sys

import pytest

from pnrelabel import Client
from pnrelabel.ingest.mesh import read_mesh
from tests.servers import COMMAND, ROOT, command_json, environment


@pytest.fixture(scope="module")
def mesh_years(new_database, real_data, tmp_path_factory):
    with Client(home=tmp_path_factory.mktemp("home"), database_url=new_database()) as client:
        yield client, client.ingest("mesh", real_data.glob("mesh/*.gz")).result()["files"]


def test_whole_vocabularies_load(mesh_years):
    counts = [[file["counts"][key] for key in ("year", "descriptors", "concepts")] for file in mesh_years[1]]
    assert counts == [[2020, 29_640, 58_010], [2022, 30_194, 59_443], [2024, 30_764, 61_048]]


def test_the_papers_funnel_is_repeated(mesh_years):
    result = mesh_years[0].dataset(recipe="paper", changes={"dataset.as_of": 2005}, mesh_year=2020).result()
    assert [step["descriptors"] for step in result["funnel"]][:6] == [29_640, 22_725, 14_234, 9_158, 9_067, 9_065]


@pytest.mark.parametrize(("years", "expected"), [((2020, 2022), [554, 35]), ((2022, 2024), [573, 45])])
def test_promoted_concepts_are_found(mesh_years, years, expected):
    funnel = mesh_years[0].evaluate(promoted=years, weak_only=True).result()["test"]["funnel"]
    assert [step["descriptors"] for step in funnel[:2]] == expected


def test_untouched_excerpts_load_with_their_tags_notes_and_relations(client, real_data):
    files = client.ingest("mesh", real_data / "mesh/excerpts").result()["files"]
    assert {f["counts"]["year"]: f["counts"]["descriptors"] for f in files} == {2006: 1, 2016: 43, 2019: 3, 2025: 4}
    concepts = {c.name: c for d in read_mesh(real_data / "mesh/excerpts/desc2016-samples.xml") for c in d.concepts}
    assert (concepts["Tylenol"].relation, concepts["Tylenol"].terms[0].tag) == ("NRW", "TRD")
    assert concepts["Calcimycin"].relation is None
    assert concepts["Calcimycin"].scope_note


def test_a_saved_search_loads_with_its_headings(mesh_years, real_data):
    client = mesh_years[0]
    (file,) = client.ingest("medline", real_data / "medline/nlm/pubmed-butyrylcho-set.txt").result()["files"]
    assert (file["counts"]["citations"], file["counts"]["unknown_headings"]) == (100, 0)
    article = client.show_article(27237801)
    assert (article["title"], article["year"]) == ("Butyrylcholinesterase deficiency.", 2016)
    assert set(article["headings"]) == {"D001049", "D002091", "D003937", "D006801", "D007527", "D008661"}


def test_the_corpus_has_61344_articles(settings, real_data):
    with Client(**settings | {"processes": 2}) as client:
        client.ingest("medline", real_data / "medline/corpus")
        assert client.status()["articles"] == 61_344


@pytest.mark.parametrize(
    ("name", "citations", "deletions", "books", "articles"),
    [
        ("pubmed21n1298-first4000.xml.gz", 4000, 20, 0, 3998),
        ("medline16n0902.xml.gz", 604, 1, 0, 604),
        ("pubmedsample_2019.xml.gz", 176, 7, 0, 176),
        ("biopython_pubmed6.xml", 1, 0, 0, 1),
        ("book_20301577.xml", 0, 0, 1, 0),
    ],
)
def test_each_form_of_pubmed_xml_loads(client, real_data, name, citations, deletions, books, articles):
    (file,) = client.ingest("medline", real_data / "medline/nlm" / name).result()["files"]
    assert [file["counts"][key] for key in ("citations", "deletions", "books")] == [citations, deletions, books]
    assert client.status()["articles"] == articles


def test_a_trained_model_labels_a_saved_search_in_one_command(real_data, trained, settings, tmp_path):
    trained.export_model(trained.models()[0]["name"], model := tmp_path / "model")
    saved, mesh = real_data / "medline/nlm/pubmed-butyrylcho-set.txt", real_data / "mesh/desc2024.xml.gz"
    arguments = ["--mesh", mesh, "--medline", saved, "--model", model, "--descriptor", "Alzheimer Disease"]
    result = command_json(settings, "run", *arguments, "--threshold", 0, "--set", "screen.cut=0", "--out", tmp_path)
    assert result["files"][1]["counts"]["citations"] == 100
    assert result["labels"]["relabels"] > 0
    shown = command_json(settings, "show", "concept", "early-onset Alzheimer\u2019s disease")
    assert shown["name"] == "Alzheimer Disease, Early Onset"


def test_an_installed_wheel_scores_a_saved_search_with_no_hub_and_an_empty_home(real_data, settings, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    saved, mesh = real_data / "medline/nlm/pubmed-butyrylcho-set.txt", real_data / "mesh/desc2024.xml.gz"
    offline = environment(settings) | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "no-models")}
    command = [*COMMAND, "run", "--mesh", mesh, "--medline", saved, "--out", tmp_path / "out"]
    said = subprocess.check_output(command, cwd=tmp_path / "site", env=offline, text=True)  # it imports from there
    rows = [line.split("\t") for line in (tmp_path / "out/labels.tsv").read_text().splitlines()[1:]]
    assert "This used the starter" in said
    assert {row[2] for row in rows} == {"co", "relabel"}
    assert all(0 < float(row[3]) < 1 for row in rows)
