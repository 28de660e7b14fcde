import pytest

from pnrelabel.db.corpus import vocabularies
from pnrelabel.models.errors import NotFoundError
from tests.builders import FEVER, citation, medline_file, mesh_file, write
from tests.labelled import HOST, ITCH, NEXT_MESH, PROMOTED, copy_of_store, invoke, sql


@pytest.fixture
def settings(new_database, tmp_path):
    return copy_of_store(new_database, tmp_path)


def why_not(client, pmid):
    return {row["concept"]: row["why"] for row in client.show_article(pmid)["not_given"]}


def test_a_weak_label_has_its_words_in_their_sentence(client):
    (label,) = client.show_article(1)["labels"]
    expected = ["co", "term: zed-fevers", "Two zed-fevers were seen.", 2020]
    assert [label[key] for key in ("source", "reason", "sentence", "mesh_year")] == expected


@pytest.mark.parametrize("command", [("article", 3), ("concept", "zed fever")])
def test_a_relabel_has_its_probability_sentence_model_and_mesh_year(settings, command):
    shown = invoke(settings, "show", *command).stdout
    assert 'relabel 0.90, probability above 0.5 [model tiny, MeSH 2020, run 3]\n  "Most were feverish."' in shown


def test_an_article_says_why_it_lacks_the_other_concepts_of_its_headings(client, settings, tmp_path):
    assert why_not(client, 1) == {"Zed Itch": "not found"}
    client.review_load(write(tmp_path / "sheet.csv", "concept,pmid,decision\nZed Fever,1,reject"))
    assert why_not(client, 1) == {"Zed Fever": "rejected", "Zed Itch": "not found"}
    assert "Rejected in review: Zed Fever" in invoke(settings, "show", "article", 1).stdout
    client.ingest("medline", medline_file(tmp_path / "new.xml", citation(7, "Zed itch.", HOST.ui)))
    sql(client, "DELETE FROM published WHERE concept_ui = :ui", ui=FEVER)
    assert why_not(client, 7) == {"Zed Fever": "not run", "Zed Itch": "newer than the run"}


@pytest.mark.parametrize(
    ("typed", "ui"), [(FEVER.lower(), FEVER), ("ZED itch", ITCH), (HOST.ui.lower(), HOST.preferred.ui)]
)
def test_an_exact_id_or_name_needs_no_vocabulary(client, monkeypatch, typed, ui):
    monkeypatch.delattr(vocabularies, "load")
    assert client.show_concept(typed)["concept_ui"] == ui


def test_a_term_finds_its_concept_and_a_slip_gets_the_nearest_name(client):
    shown = client.show_concept("zf", limit=1)
    assert (shown["counts"], [row["pmid"] for row in shown["articles"]]) == ({"co": 2, "relabel": 2}, [2, 3])
    with pytest.raises(NotFoundError, match="nearest: Zed Fever"):
        client.show_concept("fever of zed's")


def test_a_promoted_concept_keeps_its_labels_and_their_reasons(client, settings, tmp_path):
    client.ingest("mesh", mesh_file(tmp_path / "desc2021.xml", *NEXT_MESH))
    client.relabel(weak_only=True)
    for typed in (FEVER, PROMOTED.ui, "zed pyrexia"):
        assert client.show_concept(typed)["counts"] == {"co": 2, "relabel": 2}
    shown = invoke(settings, "show", "concept", FEVER).stdout
    assert "They date from MeSH 2020, when it was a concept of Zed Disease" in shown
    assert '"Most were feverish."' in shown
    for holder in (PROMOTED, HOST):
        assert client.export(tmp_path / "out.tsv", descriptors=[holder.name], sources=["relabel"]) == 2
