"""Review that teaches: what decisions do to other labels, which articles are asked about, and when to stop."""

import pytest

from pnrelabel import NotFoundError
from tests.builders import deletion
from tests.clinic import (
    ALZHEIMER,
    CARERS,
    DRUGS,
    EARLY,
    EVERY_SCORE,
    GENES,
    LATE,
    OWN,
    SCANS,
    STARTER,
    WEAK,
    User,
    about,
)
from tests.labelled import sql


def test_decisions_move_that_concepts_other_articles_until_they_are_withdrawn(user, client):
    client.relabel(**EVERY_SCORE)
    before, sibling = user.scores(EARLY), user.labels(LATE)
    user.decide(EARLY, accept=SCANS[:4], reject=GENES[:4])
    assert user.scores(EARLY)[405] == before[405]
    client.relabel(**EVERY_SCORE)
    after = user.scores(EARLY)
    assert after[405] > 3 * before[405]
    assert after[105] / after[405] < before[105] / before[405] / 10
    assert user.labels(LATE) == sibling
    client.review_withdraw(EARLY, [*SCANS[:4], *GENES[:4]])
    client.relabel(**EVERY_SCORE)
    assert user.scores(EARLY) == before


def test_siblings_with_the_same_decisions_each_learn_their_own_lesson(user, client):
    user.decide(EARLY, LATE, reject=[1, 2, *GENES[:4]])
    client.relabel(**EVERY_SCORE)
    together = {ui: user.scores(ui) for ui in (EARLY, LATE)}
    for ui in (EARLY, LATE):
        client.relabel(concepts=[ui], fresh=True, **EVERY_SCORE)
        assert user.scores(ui) == pytest.approx(together[ui])


def test_the_methods_probability_for_a_decided_article_hardly_depends_on_that_decision(user, client):
    def relearnt():
        run = client.relabel(concepts=[EARLY], **EVERY_SCORE).id
        return dict(sql(client, "SELECT pmid, score FROM given_labels WHERE run_id = :run", run=run))

    user.decide(EARLY, accept=SCANS[:5], reject=DRUGS[:4])
    accepted = relearnt()
    user.decide(EARLY, reject=[400])
    rejected = relearnt()
    assert abs(accepted[400] - rejected[400]) < (accepted[409] - rejected[409]) / 3


@pytest.fixture
def scans(user, client):
    """An own concept that names half of the articles on scans."""
    user.load(*(about(n, "Brain scans with amyloid imaging in Alzheimer disease.", ALZHEIMER) for n in SCANS[:5]))
    user.define("Brain Scans;Alzheimer Disease;;;")
    client.relabel(concepts=[OWN], **STARTER)


def test_an_unsure_sheet_has_labelled_and_unlabelled_candidates_with_abstracts_and_none_that_is_decided(user, scans):
    user.decide(OWN, accept=[400], reject=[200])
    sheet = user.sheet(OWN, unsure=True, size=1000)
    assert sheet.keys() == {1, 2, *GENES, *CARERS[1:], *DRUGS, *SCANS[1:]}
    assert 401 in user.labels(OWN)
    assert sheet[300]["abstract"] == "A randomized trial compared the drug with placebo for cognition."


def test_an_unsure_sheet_follows_the_latest_decisions_without_a_run(user, client, scans):
    def asked():
        return user.sheet(OWN, unsure=True, size=10).keys()

    user.decide(OWN, accept=CARERS[:4], reject=GENES[:4])
    before = asked()
    user.decide(OWN, accept=GENES[:4], reject=CARERS[:4])
    assert (after := asked()) != before
    client.relabel(**STARTER)
    assert asked() == after


def test_only_a_random_sheet_counts_towards_precision(user, client, scans):
    user.decide(OWN, reject=sorted(user.sheet(OWN, unsure=True, size=1000).keys() & user.labels(OWN).keys())[:2])
    assert client.review(OWN)["all"]["reviewed"] == 0
    user.decide(OWN, accept=user.sheet(OWN, size=1))
    assert client.review(OWN)["all"]["accepted"] == 1


def test_accepted_misses_raise_the_number_missing_and_a_full_review_leaves_none(user, client, scans):
    before = client.review(OWN)["completeness"]
    (loaded,) = user.decide(OWN, accept=CARERS[:4])["concepts"]
    assert loaded["completeness"]["missing"] > before["missing"] + 1
    user.decide(OWN, accept=[*CARERS, *SCANS], reject=[1, 2, *GENES, *DRUGS])
    assert client.review(OWN)["completeness"] == {"recall": 1, "found": 20, "wrong": 0, "missing": 0}
    with pytest.raises(NotFoundError, match="no candidate that is still to be reviewed"):
        user.sheet(OWN, unsure=True)


def test_a_deleted_article_is_neither_missing_nor_asked_about(user, client, scans):
    user.decide(OWN, accept=[409], reject=[1, 2, *GENES, *DRUGS, *CARERS[1:], *SCANS[5:9]])
    user.load(*map(deletion, SCANS[:5]))
    assert client.review(OWN)["completeness"]["missing"] < 0.5
    assert list(user.sheet(OWN, unsure=True, size=1)) == [200]


def test_pruning_changes_neither_the_sheet_nor_the_estimate(user, client, scans):
    user.load(about(400, "Another title.", ALZHEIMER))
    client.relabel(concepts=[LATE], **WEAK)
    client.relabel(concepts=[LATE], **STARTER)
    before = user.sheet(OWN, unsure=True), client.review(OWN)
    assert client.prune(keep=0)
    assert (user.sheet(OWN, unsure=True), client.review(OWN)) == before


def test_the_command_does_not_call_an_unsure_sheets_articles_labels(user, scans, tmp_path):
    assert "sheet.csv: 8 articles" in user.says("review", OWN, "--unsure", "--size", 8, "--out", tmp_path / "sheet.csv")


def test_an_unpublished_concept_has_no_unsure_sheet_and_no_estimate(user, client):
    with pytest.raises(NotFoundError, match="no published run has M9000101; label it with `pnrelabel relabel`"):
        user.sheet(EARLY, unsure=True)
    assert client.review(EARLY)["completeness"] is None


def test_weak_labels_have_no_unsure_sheet_and_the_message_names_the_cause(user, client):
    client.relabel(**WEAK)
    with pytest.raises(NotFoundError, match="--weak-only"):
        user.sheet(EARLY, unsure=True)
    assert user.decide(EARLY, accept=[100])["concepts"][0]["completeness"] is None


def test_the_labels_of_a_deleted_model_have_no_unsure_sheet_and_the_message_says_what_to_do(
    trained, trained_settings, tmp_path
):
    user, name = User(trained, trained_settings, tmp_path), trained.models()[0]["name"]
    trained.use_model("starter")
    trained.delete_model(name)
    concept = "Alzheimer Disease, Early Onset"
    with pytest.raises(NotFoundError, match=f"{name}.* deleted; label it again with `pnrelabel relabel`"):
        user.sheet(concept, unsure=True)
    assert trained.review(concept)["completeness"] is None
