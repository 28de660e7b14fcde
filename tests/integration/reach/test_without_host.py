"""Articles that lack a concept's host, and what a run says of those that it could not consider."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from pnrelabel.models.leads import text_pass
from tests.builders import deletion
from tests.clinic import (
    ALZHEIMER,
    ASTHMA,
    EARLY,
    EVERY_SCORE,
    LATE,
    MESH,
    OWN,
    SMOKING,
    STARTER,
    VAPING,
    WEAK,
    about,
)
from tests.labelled import sql

TITLE = "Early onset Alzheimer disease: presenilin mutations and dementia."
ABSTRACT = (
    "Early onset Alzheimer disease is a dementia with amyloid plaques. We studied families with early onset Alzheimer "
    "disease, whose memory declined before the age of sixty. Early onset Alzheimer disease was often inherited."
)
CLINIC, WITH_HOST = 53, 42  # articles


def early(pmid, *descriptors, title=TITLE, **more):
    return about(pmid, title, *descriptors, abstract=ABSTRACT, **more)


@pytest.mark.parametrize("method", [WEAK, STARTER])
def test_an_article_without_headings_is_labelled_from_its_text_until_they_arrive(user, client, method):
    user.load(early(11), early(12), about(13, "Inhalers for wheezing children."))
    client.relabel(**method)
    assert user.labels(EARLY, sources=["text"]).keys() == {11, 12}
    user.load(early(11, ALZHEIMER), early(12, ASTHMA, title="Wheezing."), early(14))
    client.relabel(**method)
    assert {pmid: source for pmid, source in user.sources(EARLY).items() if 10 < pmid < 20} == {11: "co", 14: "text"}


@pytest.mark.parametrize(("chance", "labelled"), [(0.79, {13}), (0.81, {11, 13})])
def test_an_indexed_article_needs_the_concept_in_its_title_and_a_high_probability(
    user, client, monkeypatch, chance, labelled
):
    trees = SimpleNamespace(probabilities=lambda signals: np.full(len(signals["hit"]), chance))
    monkeypatch.setattr(text_pass, "_trees", lambda: trees)
    user.load(early(11, ASTHMA), early(12, ASTHMA, title="Dementia."), early(13, title="Dementia."))
    client.relabel(concepts=[EARLY], **STARTER)
    assert user.labels(EARLY, sources=["text"]).keys() == labelled


@pytest.mark.parametrize(
    "method", [WEAK | {"recipe": "paper"}, STARTER | {"changes": {"decision.without_host": False}}]
)
def test_a_run_that_asks_for_the_host_labels_no_other_article_and_says_so(user, client, method):
    user.load(early(11), early(12, ASTHMA))
    user.define(f"{LATE};;presenilin mutations;;")
    coverage = client.relabel(**method).result()["coverage"]
    assert {11, 12}.isdisjoint(user.labels(EARLY) | user.labels(LATE))
    assert coverage == {"articles": CLINIC + 2, "from_text": 0, "left_out": {"no_headings": 1}}


@pytest.mark.parametrize("method", [WEAK, EVERY_SCORE])
def test_reruns_on_some_concepts_end_as_a_fresh_run_on_all(user, client, method):
    def vaping(pmid, *descriptors):
        return about(pmid, "Vaping, caregiver burden and late onset Alzheimer disease.", *descriptors)

    uis = EARLY, LATE, OWN, VAPING.preferred.ui
    user.mesh(2021, *MESH, VAPING)
    user.define("Carer Strain;Alzheimer Disease;caregiver burden;Norway;300")
    user.load(early(11), early(12), vaping(13), vaping(14, ASTHMA))
    client.relabel(concepts=uis[:3], **method)
    user.load(vaping(11), early(15), deletion(13))
    client.relabel(concepts=uis[2:], **method)
    user.load(early(14), vaping(16), vaping(17, ASTHMA))
    client.relabel(**method)
    stepwise = [user.labels(ui) for ui in uis]
    assert [sorted(pmid for pmid in each if 10 < pmid < 20) for each in stepwise[2:]] == [[11, 16, 17]] * 2
    client.relabel(fresh=True, **method)
    assert [user.labels(ui) for ui in uis] == stepwise


def test_a_store_with_no_indexed_article_can_be_labelled_reviewed_and_taught(newcomer):
    user, client = newcomer, newcomer.client
    user.mesh(2021, *MESH, VAPING)
    user.load(*map(early, range(1, 7)), about(7, "Vaping and smoking."), about(8, "Caregiver burden in dementia."))
    user.define("Carer Strain;Alzheimer Disease;caregiver burden;;1")
    result = client.relabel(**EVERY_SCORE).result()
    assert result["coverage"] == {"articles": 8, "from_text": 8, "left_out": {}}
    assert {1: "example", 8: "text"}.items() <= user.sources(OWN).items()
    before = user.scores(EARLY)
    assert user.sheet(EARLY, unsure=True).keys() >= set(range(1, 7))
    assert user.decide(EARLY, reject=[1, 2, 3])["concepts"][0]["completeness"]
    client.relabel(**EVERY_SCORE)
    assert user.scores(EARLY)[6] < before[6] - 0.1
    client.backfill(["Vaping"], **STARTER)
    assert user.sources("Vaping") == {7: "text"}


def test_a_run_on_some_concepts_counts_the_articles_with_other_headings(user, client):
    user.load(early(11), about(12, "Caregiver burden.", ASTHMA))
    user.define("Carer Strain;Alzheimer Disease;caregiver burden;;")
    coverage = client.relabel(concepts=[EARLY, OWN], **WEAK).result()["coverage"]
    assert coverage == {"articles": CLINIC + 2, "from_text": 1, "left_out": {"other_headings": CLINIC - WITH_HOST}}


@pytest.fixture
def newer(user):
    user.mesh(2021, *MESH, VAPING)
    recent = [about(20 + n, "Vaping.", *headings, year=2022) for n, headings in enumerate([[SMOKING], [ASTHMA], []])]
    user.load(about(11, "Vaping."), about(12, "Vaping.", ASTHMA), *recent)


def test_a_back_fill_counts_the_newer_articles_that_name_it_as_left_out_whatever_their_headings(client, newer):
    coverage = client.backfill(["Vaping"], **WEAK).result()["coverage"]
    assert coverage == {"articles": CLINIC + 5, "from_text": 1, "left_out": {"newer": 3, "other_headings": CLINIC - 10}}


def test_a_newer_article_is_not_counted_as_considered_because_another_concept_is_in_the_run(client, newer):
    coverage = client.relabel(concepts=["Vaping", EARLY], **WEAK).result()["coverage"]
    assert coverage == {"articles": CLINIC + 5, "from_text": 2, "left_out": {"newer": 2, "other_headings": 1}}


def test_pruning_frees_the_leads_of_old_terms_and_keeps_those_in_use(user, client):
    user.load(early(11))
    for term in ("donepezil", "presenilin mutations"):
        user.define(f"Topic Nine;Alzheimer Disease;{term};;")
        client.relabel(**WEAK)
    client.prune(keep=0)
    assert {pmid for (pmid,) in sql(client, "SELECT pmid FROM leads")} == {11, *range(100, 110)}
    client.relabel(fresh=True, **WEAK)
    assert user.sources(OWN)[11] == user.sources(EARLY)[11] == "text"


def test_the_commands_show_the_new_sources(user, client):
    user.load(early(11))
    user.define("Carer Strain;Alzheimer Disease;;;3")
    assert "Another 1 labels, with the source `text`" in user.says("relabel")
    assert "Published labels: 3 weak, 1 text" in user.says("status")
    assert re.search(
        r"text 0\.\d\d, term: Early onset Alzheimer disease \[model starter", user.says("show", "article", 11)
    )
    assert "example, an example in the concept's sheet" in user.says("show", "article", 3)
    assert "Labels: 1 co, 1 text" in user.says("show", "concept", EARLY)
