"""The labels of users' own concepts, and of the synonyms that they add to MeSH's."""

import pytest

from pnrelabel import Client, JobError
from tests.builders import concept, deletion, descriptor
from tests.clinic import (
    ALZHEIMER,
    ASTHMA,
    CARERS,
    DRUGS,
    EARLY,
    EVERY_SCORE,
    GENES,
    LATE,
    MESH,
    OWN,
    SCANS,
    STARTER,
    WEAK,
    User,
    about,
    topic,
)
from tests.servers import redis_server, worker

CARE = "Carer Strain;Alzheimer Disease;caregiver burden;Norway;300"
CARE_LABELS = dict.fromkeys(CARERS[1:], "co") | {300: "example"}


@pytest.mark.parametrize("method", [WEAK, STARTER, WEAK | {"recipe": "paper"}, STARTER | {"base": "alo3"}])
def test_terms_give_labels_not_terms_take_them_and_examples_have_their_own_source(user, client, method):
    user.define(CARE)
    client.relabel(**method)
    assert user.sources("Carer Strain") == CARE_LABELS


def test_not_terms_remove_both_hits_and_relabels_of_a_concept_of_mesh(user, client):
    user.define(f"{EARLY};;;twins|Chile;")
    client.relabel(**EVERY_SCORE)
    everyone = {1, 2, *GENES, *CARERS, *DRUGS, *SCANS}
    assert everyone - user.labels(EARLY).keys() == {1, 101, 201, 301, 401}
    assert user.labels(LATE).keys() == everyone


def test_a_synonym_is_found_in_any_article_unless_the_host_is_asked_for(user, client):
    user.load(about(11, "Presenilin mutations in mice.", ASTHMA), about(12, "Presenilin mutations in flies."))
    user.define(f"{EARLY};;presenilin mutation;;")
    client.relabel(**WEAK)
    with_host = dict.fromkeys([1, *GENES], "co")
    assert user.sources(EARLY) == with_host | {11: "text", 12: "text"}
    client.relabel(**WEAK, changes={"decision.without_host": False})
    assert user.sources(EARLY) == with_host
    client.remove_concept(EARLY)
    assert client.relabel(**WEAK).state() == "done"
    assert user.sources(EARLY) == {1: "co"}


@pytest.mark.parametrize("method", [WEAK, STARTER])
def test_an_example_keeps_its_label_whenever_it_is_loaded_or_revised(user, client, method):
    user.define("Carer Strain;Alzheimer Disease;;;3|11|400")
    client.relabel(concepts=[OWN], **method)
    assert user.labels(OWN, sources=["example"]).keys() == {3, 400}
    user.load(about(11, "A late arrival."), deletion(400))
    client.relabel(concepts=[OWN], **method)
    user.load(about(3, "Another title.", ASTHMA), about(11, "A late arrival.", ALZHEIMER))
    client.relabel(concepts=[OWN], **method)
    assert user.labels(OWN, sources=["example"]).keys() == {3, 11}


def test_examples_raise_the_articles_that_are_like_them(user, client):
    user.define("Topic Nine;Alzheimer Disease;;;")
    client.relabel(concepts=[OWN], **EVERY_SCORE)
    before = user.scores(OWN)
    user.define("Topic Nine;Alzheimer Disease;;;400|401|402")
    client.relabel(concepts=[OWN], **EVERY_SCORE)
    after = user.scores(OWN)
    assert after[405] > 3 * max(before[405], after[105], after[205], after[305])


def test_a_change_opens_one_pool_and_leaves_the_siblings_as_a_fresh_run_has_them(user, client):
    user.define(CARE)
    pools, before = user.pools(client.relabel(**EVERY_SCORE)), (user.labels(LATE), user.labels(OWN))
    user.define(f"{EARLY};;presenilin|amyloid imaging;nuns;200")
    now = user.pools(client.relabel(**EVERY_SCORE))
    assert [ui for ui in now if now[ui] != pools[ui]] == [EARLY]
    client.relabel(fresh=True, **EVERY_SCORE)
    assert (user.labels(LATE), user.labels(OWN)) == before


def test_it_follows_its_host_into_another_descriptor_and_keeps_its_labels_when_that_is_gone(user, client):
    user.define("Tax Policy;Smoking;tobacco taxes;;")
    client.relabel(**WEAK)
    merged = descriptor(4, "Asthma", "C08", narrower=[concept(MESH[1].preferred.ui, "Smoking")])
    user.mesh(2021, ALZHEIMER, merged, MESH[2], descriptor(8, "Gout", "C05"))
    user.load(*topic(500, "Tobacco taxes", "Prices rose.", merged))
    client.relabel(**WEAK)
    assert user.sources(OWN) == dict.fromkeys(range(500, 510), "co")
    user.mesh(2022, ALZHEIMER, ASTHMA, MESH[2], descriptor(8, "Gout", "C05"))
    assert client.relabel(**WEAK).state() == "done"
    client.prune(keep=0)
    assert user.sources(OWN) == dict.fromkeys(range(500, 510), "co")
    with pytest.raises(JobError, match="lacks the descriptor of Tax Policy"):
        client.relabel(concepts=[OWN], **WEAK)


@pytest.mark.parametrize("is_scheduled", [False, True])
def test_the_gate_holds_no_change_of_terms(user, client, is_scheduled):
    user.nlm.add_mesh(2020, *MESH)
    for number, (term, labels) in enumerate([("twins", 1), ("Alzheimer disease", 42), ("nuns", 1)], 1):
        user.define(f"Topic Nine;Alzheimer Disease;{term};;")
        user.nlm.add_update(2020, number, about(10 + number, "Wheezing.", ASTHMA))
        job = user.poll(**WEAK) if is_scheduled else client.relabel(**WEAK)
        assert (job.state(), len(user.labels(OWN))) == ("done", labels)


def test_the_gate_does_not_hold_a_move_to_a_smaller_descriptor(user, client):
    user.define("Topic Nine;Alzheimer Disease;donepezil;;")
    client.relabel(**WEAK)
    user.define("Topic Nine;Asthma;inhaled steroids;;")
    assert client.relabel(**WEAK).state() == "done"
    assert user.sources(OWN) == {3: "co"}


def test_one_concepts_longer_term_does_not_hide_anothers(user, client):
    user.define("Carers;Alzheimer Disease;caregiver;;", "Carer Strain;Alzheimer Disease;caregiver burden;;")
    client.relabel(**WEAK)
    assert user.sources("Carers") == user.sources("Carer Strain") == dict.fromkeys(CARERS, "co")


def test_a_dry_run_counts_it_and_leaves_nothing_that_the_real_run_would_trust(user, client):
    user.define(CARE)
    estimate = client.estimate(concepts=["Carer Strain"], **STARTER)
    assert (estimate["concepts"], estimate["pairs"]) == (1, 42)
    client.relabel(concepts=["Carer Strain"], **STARTER)
    assert user.sources(OWN) == CARE_LABELS


def test_an_encoder_reads_its_candidates_but_not_those_that_are_settled(trained, trained_settings, tmp_path):
    user = User(trained, trained_settings, tmp_path)
    host = descriptor(53, "Alzheimer Disease")
    user.load(*topic(200, "Caregiver burden", "Spouses kept diaries.", host), about(300, "Donepezil.", host))
    user.define(CARE)
    changes = {"screen.encoder": "always", "screen.cut": 0, "decision.threshold": 0}
    job = trained.relabel(concepts=[OWN], changes=changes)
    assert "score" in {stage["kind"] for stage in job.progress()}
    assert {pmid: source for pmid, source in user.sources(OWN).items() if pmid <= 300} == CARE_LABELS
    assert user.sheet(OWN, unsure=True, size=1000).keys().isdisjoint({200, 300})


def test_a_worker_sees_each_change_of_terms(user, settings, tmp_path):
    with redis_server(tmp_path) as broker:
        cluster = settings | {"broker_url": broker}
        with worker(cluster), Client(**cluster) as client:
            for term, pmids in (("donepezil", DRUGS), ("amyloid imaging", SCANS)):
                user.define(f"Topic Nine;Alzheimer Disease;{term};;3")
                client.relabel(concepts=[OWN], **STARTER)
                assert user.sources(OWN) == dict.fromkeys(pmids, "co") | {3: "example"}
