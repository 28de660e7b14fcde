"""The model that comes with the package."""

import pytest

from pnrelabel import InputError, JobError, UsageError, sample
from pnrelabel.models.saved import starter
from tests.builders import citation, concept, descriptor, medline_file, mesh_file
from tests.labelled import invoke

EARLY, LATE = "M9000101", "M9000102"
FORMS = concept(EARLY, "Early Onset Alzheimer Disease"), concept(LATE, "Late Onset Alzheimer Disease")
HOST, BELOW = descriptor(1, "Alzheimer Disease", "C10", narrower=FORMS), descriptor(2, "Posterior Variant", "C10.1")
OTHER_TITLES = [
    "Donepezil in Alzheimer disease.",
    "Caring for people with Alzheimer disease.",
    "Tau in Alzheimer disease.",
]


@pytest.fixture
def load(client, tmp_path):
    def load(*citations):
        others = (citation(100 + n, OTHER_TITLES[n % 3], HOST.ui) for n in range(30))
        client.ingest("mesh", mesh_file(tmp_path / "desc2020.xml", HOST, BELOW))
        client.ingest("medline", medline_file(tmp_path / "a.xml", *citations, *others))

    return load


@pytest.fixture
def scores(client, exported):
    def scores(**method):
        client.relabel(changes={"decision.threshold": 0}, **method)
        return {(row[0], int(row[1])): float(row[3]) for row in exported(client)}

    return scores


def test_it_is_small_and_credits_its_sources():
    assert sum(path.stat().st_size for path in starter.FOLDER.iterdir()) <= 12_000_000
    assert "National Library of Medicine" in starter.card().credits
    assert starter.card().recipe.screen.embedder in starter.card().credits


def test_relabel_uses_it_in_a_store_with_no_model_and_says_so(load, settings):
    load()
    assert "This used the starter" in invoke(settings, "relabel").stdout


def test_run_uses_it_on_too_few_citations_unless_the_training_was_asked_for(client, tmp_path):
    job = client.run(sample.MESH, sample.CITATIONS, tmp_path, changes={"train.backbone": "no/such-model"})
    assert (job.result()["model"], client.models()) == ("starter", [])
    assert "National Library of Medicine" in (tmp_path / "report.html").read_text()
    changes = {"train.backbone": str(tmp_path / "no/such/folder"), "dataset.as_of": 2005}
    with pytest.raises(JobError, match="cannot load the model"):
        client.run(sample.MESH, sample.CITATIONS, tmp_path, changes=changes)


def test_a_passing_mention_scores_below_a_subject_and_a_sibling_does_not_get_its_article(load, scores):
    about = "Late onset Alzheimer disease in twins."
    aside = "Nurses kept diaries on meals and sleep. One had read of late onset Alzheimer disease. Staffing was short."
    load(citation(1, about, HOST.ui, abstract=about), citation(2, "Staffing in care homes.", HOST.ui, abstract=aside))
    found, threshold = scores(), starter.card().threshold(starter.card().recipe.decision)
    assert found[LATE, 1] > threshold > found[EARLY, 1]
    assert found[LATE, 1] > found[LATE, 2] > 0.25 > found[LATE, 100]


def test_an_article_with_only_a_descendant_keeps_its_hit_and_gets_no_relabel(load, scores):
    hits = (citation(n, "Staffing, and late onset Alzheimer disease.", BELOW.ui) for n in (1, 2, 3))
    load(*hits, citation(4, "Alzheimer disease with an onset that came late.", BELOW.ui))
    found = scores()
    assert [pmid for ui, pmid in found if ui == LATE and pmid < 100] == [1, 2, 3]
    assert found[LATE, 1] > 0.6


def test_it_can_be_named_beside_a_trained_model_and_exported_but_its_name_is_taken(trained, exported, tmp_path):
    assert trained.relabel(model="starter").result()["model"] == "starter"
    by_name = exported(trained)
    trained.export_model("starter", tmp_path / "copy")
    trained.relabel(model=str(tmp_path / "copy"))
    assert exported(trained) == by_name
    with pytest.raises(UsageError, match="another model is named 'starter'"):
        trained.import_model(tmp_path / "copy", name="starter")
    (tmp_path / "copy/vectors.npz").unlink()
    with pytest.raises(InputError, match=r"vectors\.npz: this file of the model is missing"):
        trained.import_model(tmp_path / "copy")
