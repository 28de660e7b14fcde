"""Descriptors on the articles that are older than they are."""

import pytest

from pnrelabel import JobError
from tests.builders import descriptor
from tests.clinic import (
    ALZHEIMER,
    ASTHMA,
    EARLY,
    EVERY_SCORE,
    FORMS,
    LATE,
    MESH,
    NICOTINE,
    SMOKING,
    STARTER,
    VAPING,
    WEAK,
    about,
    topic,
)

VAPE = VAPING.preferred.ui
PROMOTED = descriptor(6, "Early Onset Alzheimer Disease", "C10.100", concept_ui=EARLY)
AFTER_PROMOTION = descriptor(1, "Alzheimer Disease", "C10", narrower=FORMS[1:]), PROMOTED, *MESH[1:]


def vaping(pmid, *descriptors, year=2015):
    return about(pmid, "Vaping among teenagers who smoke.", *descriptors, year=year)


@pytest.fixture
def new_year(user):
    user.mesh(2021, *MESH, VAPING)
    user.load(vaping(11, SMOKING))


@pytest.mark.parametrize("method", [WEAK, EVERY_SCORE])
def test_only_older_or_undated_articles_without_the_heading_get_it(user, client, new_year, method):
    older = vaping(12, SMOKING, year=2020), vaping(13, SMOKING, year=None), vaping(14), vaping(15, ASTHMA)
    others = vaping(21, SMOKING, year=2021), vaping(22, VAPING, year=2022), vaping(23, year=2022), vaping(24, VAPING)
    user.load(*older, *others)
    client.backfill(["Vaping"], **method)
    found = {pmid: source for pmid, source in user.sources("Vaping").items() if pmid < 100}
    assert found == {11: "co", 12: "co", 13: "co", 14: "text", 15: "text"}


def test_the_scheduler_gives_a_new_years_descriptor_to_older_articles_only_and_shows_it(newcomer, tmp_path):
    nlm, client = newcomer.nlm, newcomer.client
    nlm.add_mesh(2020, *MESH)
    nlm.add_baseline(2020, 1, vaping(1, SMOKING), vaping(2, ASTHMA), *topic(10, "Tobacco taxes", "Prices.", SMOKING))
    newcomer.poll(**STARTER)
    nlm.add_mesh(2021, *MESH, descriptor(5, "Vaping", "F01.100"))
    newer = vaping(3, VAPING, year=2021), vaping(4, year=2021), about(6, "Tobacco taxes.", SMOKING, year=2021)
    nlm.add_update(2020, 2, *newer, vaping(5, SMOKING, year=2020))
    newcomer.poll(**STARTER)

    assert newcomer.sources("Vaping") == {1: "co", 2: "text", 5: "co"}
    assert "Vaping (D900005) Smoking 2021 3" in newcomer.says("diff")
    client.report(tmp_path / "report.html")
    section = (tmp_path / "report.html").read_text().partition('id="backfilled"')[2].partition("</section>")[0]
    assert "Vaping (D900005)" in section


def test_its_hosts_are_the_former_holder_and_previous_indexing_and_else_its_parents(user, client):
    moved = descriptor(6, "Early Onset Alzheimer Disease", "C08.100", concept_ui=EARLY, previous=["Smoking"])
    pouches = descriptor(7, "Oral Pouches", "F01.200", previous=["Nicotine", "No Such Heading"])
    user.mesh(2021, AFTER_PROMOTION[0], *MESH[1:], VAPING, moved, pouches)
    client.backfill(year=2021, **WEAK)
    hosts = {one.name: [*client.show_concept(one.ui)["origin"]["hosts"].values()] for one in (moved, pouches, VAPING)}
    assert hosts == {moved.name: ["Alzheimer Disease", "Smoking"], "Oral Pouches": ["Nicotine"], "Vaping": ["Smoking"]}


def test_a_descriptor_with_no_past_and_no_parent_goes_to_the_articles_that_name_it(user, client):
    user.mesh(2021, *MESH, descriptor(5, "Vaping", "Z01"))
    user.load(vaping(11, NICOTINE), vaping(12, VAPING, year=2022))
    client.backfill(["Vaping"], **STARTER)
    assert user.sources("Vaping") == {11: "text"}
    assert list(user.sheet("Vaping", unsure=True)) == [11]


def test_newer_articles_teach_it_what_its_name_does_not_say(user, client, new_year):
    pods, pipes = ("Flavoured pods", "Pupils bought mango cartridges."), ("Clay pipes", "Sailors burnt shag on deck.")
    user.load(*topic(600, *pods, SMOKING), *topic(700, *pipes, SMOKING))
    client.backfill(["Vaping"], **EVERY_SCORE)
    untaught = user.scores("Vaping")
    user.load(*topic(800, *pods, VAPING, year=2022), *topic(900, *pipes, SMOKING, year=2022))
    client.backfill(["Vaping"], **EVERY_SCORE)
    taught = user.scores("Vaping")
    assert taught[600] > 0.5 > untaught[600]
    assert taught[700] < min(0.1, untaught[700])


def test_an_undated_article_is_labelled_and_not_taken_for_a_newer_one_that_lacks_it(user, client, new_year):
    pods, pipes = ("Flavoured pods", "Pupils bought mango cartridges."), ("Clay pipes", "Sailors burnt shag on deck.")
    user.load(*topic(800, *pods, VAPING, year=2022), *topic(900, *pipes, SMOKING, year=2022))

    def score(year):
        user.load(*topic(600, *pods, SMOKING, year=year))
        client.backfill(["Vaping"], fresh=True, **EVERY_SCORE)
        return user.scores("Vaping")[600]

    assert score(None) == pytest.approx(score(2015), abs=1e-3)


def test_it_lasts_through_whole_runs_years_and_pruning_and_follows_the_old_articles(user, client, new_year):
    user.load(vaping(12, SMOKING), vaping(13, SMOKING))
    client.backfill(year=2021, **WEAK)
    user.load(about(11, "Cigars.", SMOKING), vaping(12, VAPING), vaping(14, ASTHMA), vaping(15, SMOKING, year=2021))
    client.relabel(**WEAK)
    assert user.sources("Vaping") == {13: "co", 14: "text"}
    user.mesh(2022, *MESH, descriptor(5, "Vaping", "C08.100"))
    client.relabel(**WEAK)
    assert client.prune(keep=0)
    user.load(vaping(16, SMOKING, year=2020))
    client.relabel(**WEAK)
    assert user.sources("Vaping") == {13: "co", 14: "text", 16: "co"}


def test_a_rollback_undoes_it_and_the_next_whole_run_does_not_bring_it_back(user, client, new_year):
    client.relabel(**WEAK)
    client.backfill(["Vaping"], **WEAK)
    assert (user.sources("Vaping"), user.sources(EARLY)) == ({11: "co"}, {1: "co"})
    client.rollback()
    assert user.sources("Vaping") == {}
    client.relabel(**WEAK)
    assert (user.sources("Vaping"), user.sources(EARLY)) == ({}, {1: "co"})


def test_a_promoted_concept_keeps_its_labels_until_it_is_back_filled(user, client):
    named = "Early onset Alzheimer disease at work."
    user.load(about(11, named, ALZHEIMER, year=2021))
    client.relabel(**WEAK)
    user.mesh(2021, *AFTER_PROMOTION)
    user.load(about(12, named, ALZHEIMER))
    client.relabel(**WEAK)
    assert user.sources(EARLY) == {1: "co", 11: "co"}
    client.backfill([PROMOTED.name], **WEAK)
    assert user.sources(EARLY) == {1: "co", 12: "co"}
    assert "on articles from before this descriptor" in user.says("show", "concept", PROMOTED.name)


def test_relabel_takes_a_descriptor_for_its_concepts_or_else_back_fills_it(user, client, new_year):
    assert user.pools(client.relabel(concepts=["Alzheimer Disease"], **WEAK)).keys() == {EARLY, LATE}
    client.relabel(concepts=["Vaping"], **WEAK)
    assert user.sources(VAPE) == {11: "co"}


@pytest.mark.parametrize("typed", ["Asthma", ALZHEIMER.preferred.ui])
def test_relabel_says_why_a_descriptor_cannot_be_back_filled(client, typed):
    with pytest.raises(JobError, match=r"NLM gives itself.*nothing to back-fill"):
        client.relabel(concepts=[typed], **WEAK)


def test_a_year_without_new_descriptors_is_refused(client, new_year):
    with pytest.raises(JobError, match="no descriptor that is known to be new in 2019"):
        client.backfill(year=2019, **WEAK)


def test_an_example_that_is_newer_or_has_the_heading_gets_no_label(user, client, new_year):
    user.load(about(12, "Pods.", ASTHMA), about(13, "Pods.", VAPING), about(14, "Pods.", SMOKING, year=2022))
    user.define("Vaping;;;;12|13|14")
    client.backfill(["Vaping"], **WEAK)
    assert user.sources("Vaping") == {11: "co", 12: "example"}
