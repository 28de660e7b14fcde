"""What users see changes only through the gate."""

import pytest

from pnrelabel import Client, NotFoundError, UsageError
from pnrelabel.ingest.remote import listing
from tests.builders import FEVER, OTHER, ZED, citation, concept, deletion, descriptor, medline_file, mesh_file
from tests.labelled import invoke, sql
from tests.pausing import paused_relabel

ACHE = "M9000501"
WYE = descriptor(5, "Wye Disease", "C97", narrower=(concept(ACHE, "Wye Ache"),))
FILLERS = [descriptor(n, f"Filler {n}", f"C{n}") for n in range(10, 30)]
MESH = ZED, WYE, OTHER, *FILLERS
OTHER_WAY = {"dataset.seed": 1}  # another request for the same labels


def fevers(pmids, text="Zed fever."):
    return [citation(pmid, text, ZED.ui) for pmid in pmids]


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "SETTLE_SECONDS", 0)
    return mesh_file(tmp_path / "source/desc2026.xml", *MESH).parent


@pytest.fixture
def client(settings, source):
    with Client(**settings, source=str(source)) as opened:
        yield opened


@pytest.fixture
def offer(source):
    return lambda name, *records: medline_file(source / name.replace("/", "/pubmed"), *records)


@pytest.fixture
def poll(client):
    return lambda: client.poll(weak_only=True)


@pytest.fixture
def load(client, source, tmp_path):
    client.ingest("mesh", source / "desc2026.xml")
    return lambda *records: client.ingest("medline", medline_file(tmp_path / "own.xml", *records))


@pytest.fixture
def seen(client, exported):
    return lambda concept_ui=FEVER: [int(row[1]) for row in exported(client) if row[0] == concept_ui]


@pytest.fixture
def short_baseline(offer, poll):
    """The held run of a new baseline that has 10 of 300 articles."""
    offer("baseline/26n0001.xml", *fevers(range(1, 301)), citation(900, "Wye ache.", WYE.ui))
    poll()
    offer("baseline/27n0001.xml", *fevers(range(1, 11)), citation(900, "Wye ache.", WYE.ui))
    offer("updatefiles/27n0002.xml", *fevers([301]))
    return poll()


def test_a_run_that_a_newer_one_has_overtaken_is_not_published(client, load, seen):
    load(*fevers([1]))
    slow = paused_relabel(client, weak_only=True, changes=OTHER_WAY)
    load(*fevers([2, 3]))
    newer = client.relabel(weak_only=True)
    result = slow.wait()
    assert seen() == [1, 2, 3]
    assert result["state"] == "held"
    assert f"run {newer.id} has published meanwhile" in result["error"]


def test_a_whole_run_that_a_small_one_has_overtaken_publishes_the_other_concepts(client, load, seen):
    load(*fevers([1]), citation(5, "Wye ache.", WYE.ui))
    slow = paused_relabel(client, weak_only=True)
    load(*fevers([2]))
    client.relabel(weak_only=True, descriptors=[ZED.ui])
    assert (slow.wait()["state"], seen(), seen(ACHE)) == ("done", [1, 2], [5])


def test_of_two_whole_runs_that_yield_to_one_small_run_the_later_hides_the_earlier(client, load, seen):
    load(*fevers([1]), citation(5, "Wye ache.", WYE.ui))
    first = paused_relabel(client, weak_only=True, changes=OTHER_WAY)
    load(citation(6, "Wye ache.", WYE.ui))
    second = paused_relabel(client, weak_only=True)
    client.relabel(weak_only=True, descriptors=[ZED.ui])
    first.wait()
    second.wait()
    assert seen(ACHE) == [5, 6]
    assert sql(client, "SELECT count(DISTINCT published_at) FROM runs") == [(3,)]


@pytest.mark.parametrize("until", ["matching", "concepts"])
def test_a_run_labels_the_articles_as_they_were_when_it_began(client, load, seen, until):
    load(*fevers([1, 2, 3]))
    slow = paused_relabel(client, until, weak_only=True)
    load(*fevers([1], "Zed fever, revised."), *fevers([2], "No longer."), deletion(3))
    client.prune(keep=0)
    slow.wait()
    assert seen() == [1, 2]
    client.relabel(weak_only=True)
    assert seen() == [1]


def test_a_run_does_not_take_over_a_pool_that_lacks_what_it_sees(client, load, seen):
    load(*fevers(range(10, 30)))
    client.relabel(weak_only=True)
    load(*fevers([1]))
    slow = paused_relabel(client, weak_only=True, changes=OTHER_WAY)
    load(*fevers([1], "No longer."))
    client.relabel(weak_only=True)
    client.rollback()
    slow.wait()
    assert seen() == [1, *range(10, 30)]


def test_a_run_whose_corpus_is_pruned_away_cannot_be_retried(client, load):
    load(*fevers([1]))
    (old := paused_relabel(client, weak_only=True)).cancel()
    load(*fevers([1], "No longer."))
    client.relabel(weak_only=True)
    client.poll(weak_only=True)  # it prunes, and leaves the runs that it did not start
    assert sql(client, "SELECT count(*) FROM former") == [(0,)]
    with pytest.raises(UsageError, match="too old"):
        client.retry(old.id)


def test_a_short_baseline_takes_nothing_away_and_mending_it_is_enough(
    client, short_baseline, offer, poll, seen, tmp_path
):
    assert "went from 300 to 11" in short_baseline.result()["error"]
    assert seen() == list(range(1, 301))
    assert client.export(tmp_path / "titled.tsv", extras=["title"]) == 301
    assert client.show_article(300)["labels"]
    assert client.relabel(weak_only=True).state() == "held"
    offer("baseline/27n0001.xml", *fevers(range(1, 300)), citation(900, "Wye ache.", WYE.ui))
    assert (poll().state(), seen()) == ("done", [*range(1, 300), 301])
    with pytest.raises(NotFoundError):
        client.show_article(300)


def test_a_rollback_brings_back_what_a_baseline_removed(client, short_baseline, seen, tmp_path):
    (sheet := tmp_path / "sheet.csv").write_text(f"concept_ui,pmid,decision\n{FEVER},200,accept\n")
    client.review_load(sheet)
    client.publish(short_baseline.id)
    assert seen() == [*range(1, 11), 301]
    client.rollback()
    assert seen() == list(range(1, 301))


def test_a_wrong_baseline_that_is_taken_out_of_the_source_is_undone(short_baseline, source, offer, poll, seen):
    for path in source.rglob("pubmed27*"):
        path.unlink()
    offer("updatefiles/26n0002.xml", deletion(5))
    assert (poll().state(), seen()) == ("done", [*range(1, 5), *range(6, 301)])


def test_the_deletions_of_a_held_run_count_at_once_and_its_warning_says_so(offer, poll, seen, caplog):
    offer("baseline/26n0001.xml", *fevers(range(1, 301)))
    poll()
    offer("updatefiles/26n0002.xml", *fevers(range(1, 250), "Lost."), deletion(300))
    assert (poll().state(), seen()) == ("held", list(range(1, 300)))
    assert "the labels from before, except those of deleted articles" in caplog.text


def test_a_mended_update_takes_back_what_the_wrong_one_did(client, offer, poll, seen, tmp_path):
    offer("baseline/26n0001.xml", *fevers(range(1, 301)))
    poll()
    offer("updatefiles/26n0002.xml", *fevers(range(1, 250), "Lost."), *fevers([777]), deletion(300))
    assert poll().state() == "held"
    offer("updatefiles/26n0002.xml", *fevers([301]))
    assert (poll().state(), seen()) == ("done", list(range(1, 302)))
    client.ingest("medline", medline_file(tmp_path / "own.xml", *fevers([777])))  # the wrong record no longer beats it
    client.relabel(weak_only=True)
    assert seen()[-1] == 777


def test_a_citation_that_only_two_wrong_files_had_is_taken_back_twice(client, offer, poll, seen):
    offer("baseline/26n0001.xml", *fevers([1]))
    for number in (2, 3):
        offer(f"updatefiles/26n000{number}.xml", *fevers([9], f"Zed fever {number}."))
        poll()
        client.prune(keep=0)
        offer(f"updatefiles/26n000{number}.xml", *fevers([number]))
        poll()
    assert seen() == [1, 2, 3]


def test_a_partial_mesh_year_is_held_and_taking_it_away_is_enough(client, source, offer, poll, seen):
    offer("baseline/26n0001.xml", *fevers([1, 2]), citation(5, "Wye ache.", WYE.ui))
    poll()
    excerpt = mesh_file(source / "desc2027.xml", WYE, *FILLERS[:3])
    assert poll().result()["error"] == "MeSH went from 23 to 4 descriptors, and lacks the concepts of 2 labels"
    assert seen() == [1, 2]
    excerpt.unlink()
    offer("updatefiles/26n0002.xml", *fevers([3]))
    assert (poll().state(), seen()) == ("done", [1, 2, 3])
    assert client.relabel(weak_only=True).result()["mesh_year"] == 2026


def test_a_day_of_unindexed_citations_is_no_jump(offer, poll, seen):
    offer("updatefiles/26n0002.xml", *fevers([1]))
    poll()
    offer("updatefiles/26n0003.xml", *(citation(pmid, "Zed fever.") for pmid in range(2, 201)))
    assert (poll().state(), len(seen())) == ("done", 200)


def test_a_small_run_does_not_end_a_hold(client, offer, poll, seen):
    offer("baseline/26n0001.xml", *fevers(range(1, 301)))
    poll()
    offer("updatefiles/26n0002.xml", *fevers(range(1, 250), "Lost."))
    held = poll()
    assert client.relabel(weak_only=True, descriptors=[WYE.ui]).state() == "done"
    offer("updatefiles/26n0003.xml", *fevers(range(1, 250)))
    assert poll().result()["error"] == f"run {held.id} is still held back"


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_small_run_does_not_end_a_rollback(client, offer, poll, seen, by_hand):
    offer("baseline/26n0001.xml", *fevers([1]))
    poll()
    update = offer("updatefiles/26n0002.xml", *fevers([2]))
    client.ingest("medline", update)
    client.relabel(weak_only=True) if by_hand else poll()
    client.rollback()
    client.relabel(weak_only=True, descriptors=[WYE.ui])
    offer("updatefiles/26n0003.xml", *fevers([3]))
    waiting = poll()
    assert (waiting.state(), seen()) == ("held", [1])
    client.publish(waiting.id)
    offer("updatefiles/26n0004.xml", *fevers([4]))
    assert (poll().state(), seen()) == ("done", [1, 2, 3, 4])


def test_pruning_keeps_a_whole_run_that_only_hides_older_labels(settings, client, load, source, seen):
    load(*fevers([1]), citation(5, "Wye ache.", WYE.ui))
    client.relabel(weak_only=True)
    mesh_file(source / "desc2027.xml", ZED, descriptor(5, "Wye Disease", "C97"), OTHER, *FILLERS)
    with Client(**settings, source=str(source), keep_runs=1) as scheduler:
        scheduler.poll(weak_only=True)  # Wye Ache is gone
        client.relabel(weak_only=True, descriptors=[ZED.ui])
        mesh_file(source / "desc2028.xml", WYE)
        assert scheduler.poll(weak_only=True).state() == "held"  # it prunes too
    client.relabel(weak_only=True, descriptors=[ZED.ui], mesh_year=2027)
    assert (seen(), seen(ACHE)) == ([1], [])


def test_a_rollback_stops_where_the_scheduler_has_pruned(settings, client, load, source, offer, seen):
    load(*fevers([1]))
    client.relabel(weak_only=True)
    with Client(**settings, source=str(source), keep_runs=2) as scheduler:
        for day in (2, 3, 4):
            offer(f"updatefiles/26n000{day}.xml", *fevers([day]))
            scheduler.poll(weak_only=True)
    client.rollback()
    with pytest.raises(UsageError, match="the labels from before it have been pruned"):
        client.rollback()
    assert seen() == [1, 2, 3]


def test_a_file_that_is_mended_after_pruning_still_gives_back_what_it_displaced(client, load, offer, poll, seen):
    offer("baseline/26n0001.xml", *fevers([1, 2]))
    load(*fevers([4]))
    poll()
    offer("updatefiles/26n0002.xml", *fevers([1, 4], "Wrong."), deletion(2))
    poll()
    client.prune(keep=0)
    assert sql(client, "SELECT pmid FROM former") == [(4,)]
    offer("updatefiles/26n0002.xml", *fevers([3]))
    poll()
    poll()
    assert seen() == [1, 2, 3, 4]


def test_a_doubted_run_by_hand_says_why_and_how_to_publish_it(settings, client, load, seen):
    load(*fevers(range(1, 151)))
    client.relabel(weak_only=True)
    load(*fevers(range(1, 141), "Lost."))
    answer = invoke(settings, "relabel", "--weak-only")
    run = client.runs()[0]["id"]
    assert (answer.exit_code, len(seen())) == (1, 150)
    assert "went from 150 to 10 articles" in answer.output
    assert f"pnrelabel runs publish {run}" in answer.output
    client.publish(run)
    assert len(seen()) == 10


def test_a_change_that_the_user_asked_for_is_published_at_once(client, load, seen):
    load(*fevers(range(1, 151)))
    client.relabel(weak_only=True)
    assert (client.relabel(changes={"decision.threshold": 1}).state(), seen()) == ("done", [])


def test_another_method_does_not_carry_a_held_loss_past_the_gate(client, offer, poll, seen):
    offer("baseline/26n0001.xml", *fevers(range(1, 301)))
    poll()
    offer("updatefiles/26n0002.xml", *fevers(range(1, 250), "Lost."))
    poll()
    assert (client.relabel(weak_only=True, base="alo3").state(), len(seen())) == ("held", 300)
