"""Publishing, rolling back and pruning."""

import pytest

from pnrelabel import JobError, NotFoundError, UsageError
from pnrelabel.db.sql import value
from tests.builders import FEVER, SMALL_MESH, ZED, citation, concept, descriptor, medline_file, mesh_file, write

PHOBIA = "M9000102"


@pytest.fixture
def labelled(zed, tmp_path):
    """Loads an article and labels; returns the run."""

    def run(pmid, **options):
        zed.ingest("medline", medline_file(tmp_path / "a.xml", citation(pmid, "Zed fever, zed phobia.", ZED.ui)))
        return zed.relabel(weak_only=True, **options).id

    return run


@pytest.fixture
def pairs(zed, exported):
    return lambda: [(row[0], int(row[1])) for row in exported(zed)]


def test_rolling_back_restores_each_earlier_state_and_can_be_undone(zed, labelled, pairs):
    first, some, last = labelled(1), labelled(2, concepts=[PHOBIA]), labelled(3)
    assert pairs() == [(FEVER, 1), (FEVER, 2), (FEVER, 3)]
    assert zed.rollback() == last
    assert pairs() == [(FEVER, 1), (PHOBIA, 1), (PHOBIA, 2)]
    assert zed.job(last).state() == "held"
    zed.rollback(first)
    assert pairs() == [(PHOBIA, 1), (PHOBIA, 2)]
    assert zed.rollback() == some
    with pytest.raises(NotFoundError, match="nothing is published"):
        zed.rollback()
    zed.publish(last)
    assert (zed.job(last).state(), len(pairs())) == ("done", 3)


def test_only_a_run_with_labels_can_be_published(zed):
    with pytest.raises(UsageError, match=r"run 1 \(ingest, done\) has no labels"):
        zed.publish(1)
    with pytest.raises(UsageError, match="only a failed or cancelled run"):
        zed.retry(1)


def test_a_run_records_what_it_was_made_from(zed, labelled, tmp_path):
    run = labelled(1, recipe="paper")
    zed.ingest("medline", medline_file(tmp_path / "later.xml", citation(2)))
    record = zed.show_run(run)
    assert record["sources"] == {"mesh": ["desc2020.xml"], "medline": ["a.xml"]}
    assert (record["mesh_year"], record["settings"]["recipe"]["candidates"]["rule"]) == (2020, "family")


def test_a_retry_loads_only_the_file_that_failed_and_goes_on(zed, pairs, tmp_path):
    good = medline_file(tmp_path / "in/a.xml", citation(1, "Zed fever.", ZED.ui))
    bad = write(tmp_path / "in/b.xml", "<PubmedArticleSet>")
    with pytest.raises(JobError) as raised:
        zed.run(tmp_path / "desc2020.xml", tmp_path / "in", tmp_path / "out", weak_only=True)
    run = raised.value.job.id
    assert [item["key"] for item in zed.show_run(run)["failed_items"]] == [str(bad)]
    good.unlink()
    medline_file(bad, citation(2, "Zed fever.", ZED.ui))
    assert len(zed.retry(run).result()["files"]) == 3
    assert pairs() == [(FEVER, 1), (FEVER, 2)]


def test_pruning_keeps_what_is_visible_and_what_a_rollback_needs(zed, labelled, pairs, store, tmp_path):
    old = labelled(1)
    zed.ingest("mesh", mesh_file(tmp_path / "desc2021.xml", *SMALL_MESH))
    whole, some = labelled(2), labelled(3, concepts=[PHOBIA])
    before = pairs()
    assert old in zed.prune(keep=0)
    assert ([run["id"] for run in zed.runs()], pairs()) == ([some, whole], before)
    with store.begin() as db:
        assert value(db, "SELECT count(*) FROM annotations") == 5
        assert value(db, "SELECT count(DISTINCT analysis_id) FROM occurrences") == 1
    zed.rollback()
    assert pairs() == [(FEVER, 1), (FEVER, 2)]
    labelled(4)
    assert pairs() == [(FEVER, n) for n in (1, 2, 3, 4)]


def test_a_promoted_concept_keeps_its_old_labels_and_a_removed_one_loses_them(client, exported, tmp_path):
    fever, chill = concept(FEVER, "Zed Fever"), concept("M9000103", "Zed Chill")
    client.ingest("mesh", mesh_file(tmp_path / "desc2020.xml", descriptor(1, "Zed", "C99", narrower=(fever, chill))))
    client.ingest("medline", medline_file(tmp_path / "a.xml", citation(1, "Zed fever and zed chill.", ZED.ui)))
    client.relabel(weak_only=True)
    own = descriptor(5, "Zed Fever", "C99.500", concept_ui=FEVER)
    ague = descriptor(1, "Zed", "C99", narrower=(concept("M9000104", "Zed Ague"),))
    for year in (2021, 2022):
        client.ingest("mesh", mesh_file(tmp_path / f"desc{year}.xml", ague, own))
        client.ingest("medline", medline_file(tmp_path / "b.xml", citation(year, "Zed fever.", own.ui)))
        client.relabel(weak_only=True)
        client.prune(keep=0)
        assert [row[:2] for row in exported(client)] == [(FEVER, "1")]
    client.relabel(weak_only=True, concepts=[FEVER])  # a list that was written before the promotion
    assert [row[:2] for row in exported(client)] == [(FEVER, "1")]
