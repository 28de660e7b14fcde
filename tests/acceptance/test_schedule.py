"""The scheduler, against a local server with NLM's layout."""

from contextlib import ExitStack

import pytest

from pnrelabel import Client, JobError, sample
from pnrelabel.db.sql import value
from pnrelabel.db.work import items
from pnrelabel.ingest.remote import listing, web
from tests.builders import FEVER, SMALL_MESH, ZED, citation, concept, deletion, descriptor, medline_file
from tests.nlm_server import NlmServer
from tests.servers import COMMAND, command_json, environment, eventually, process, redis_server, worker

CHILL, AGUE, ITCH, SHAKES = "M9000103", "M9000104", "M9000105", "M9000106"


def fever(pmid):
    return citation(pmid, "Zed fever.", ZED.ui)


@pytest.fixture
def nlm(tmp_path, monkeypatch):
    monkeypatch.setattr(web, "RETRY_WAITS", (0, 0))
    with NlmServer(tmp_path / "nlm") as server:
        yield server


@pytest.fixture
def polling(settings, nlm):
    nlm.add_mesh(2026, *SMALL_MESH)
    with Client(**settings, source=nlm.url, hold_jump_labels=5) as client:
        yield client


@pytest.fixture
def pmids(polling, exported):
    return lambda: [int(row[1]) for row in exported(polling)]


def test_two_schedulers_publish_one_run_for_a_new_year_and_an_update(settings, nlm, exported, tmp_path):
    names = {FEVER: "Zed Fever", CHILL: "Zed Chill", AGUE: "Zed Ague", ITCH: "Zed Itch"}
    nlm.add_mesh(2026, descriptor(1, "Zed", "C99", narrower=[concept(*pair) for pair in names.items()]))
    text = "Zed fever, zed chill, zed ague, zed itch and zed shakes."
    nlm.add_baseline(2026, 1, citation(1, text, ZED.ui), citation(2, text, ZED.ui), citation(3, text, "D900004"))
    with redis_server(tmp_path) as broker, ExitStack() as stack:
        cluster = settings | {"broker_url": broker, "source": nlm.url}
        stack.enter_context(worker(cluster))
        client = stack.enter_context(Client(**cluster))
        first = command_json(cluster, "scheduler", "--once", "--weak-only")["run"]
        assert len(exported(client)) == 8

        kept = concept(CHILL, "Zed Chills", "Zed Chill"), concept(SHAKES, "Zed Shakes")
        nlm.add_mesh(
            2027,
            descriptor(1, "Zed", "C99", narrower=kept),
            descriptor(4, "Quux", "C98", narrower=[concept(ITCH, "Zed Itch")]),
            descriptor(5, "Zed Fever", "C99.500", concept_ui=FEVER),
        )
        update = nlm.add_update(2026, 2, citation(4, text, ZED.ui), deletion(2))
        nlm.cut_off(update)
        for _ in range(2):
            stack.enter_context(
                process([*COMMAND, "scheduler", "--weak-only", "--every", 0.2], env=environment(cluster))
            )
        eventually(lambda: client.runs()[0]["published"] and client.runs()[0]["id"] > first)
        seen = len(nlm.requests)
        eventually(lambda: len(nlm.requests) > seen + 20)  # both have polled again

        assert [(run["mesh_year"], run["published"]) for run in client.runs()] == [(2027, True), (2026, False)]
        assert [row[:2] for row in exported(client)] == [
            (FEVER, "1"),  # back-filled: these articles have no date, and so count as older
            (FEVER, "3"),
            (FEVER, "4"),
            (CHILL, "1"),
            (CHILL, "4"),
            (ITCH, "3"),
            (SHAKES, "1"),
            (SHAKES, "4"),
        ]
        assert {(change["kind"], change["concept_ui"]) for change in client.diff()["mesh"]["changes"]} == {
            ("promoted", FEVER),
            ("renamed", CHILL),
            ("terms", CHILL),
            ("removed", AGUE),
            ("moved", ITCH),
            ("new", SHAKES),
        }
        assert [request.status for request in nlm.gets(update)] == [200, 206]
        assert not list((settings["home"] / "downloads").rglob("*.gz"))


def test_a_wrong_checksum_loads_nothing_and_the_same_run_ends_once_it_is_mended(polling, nlm, pmids):
    nlm.add_baseline(2026, 1, fever(1))
    polling.poll(weak_only=True)
    good, bad = nlm.add_update(2026, 2, citation(5)), nlm.add_update(2026, 3, fever(2))
    nlm.wrong_checksum(bad)
    with pytest.raises(JobError, match=r"pubmed26n0003.xml.gz: .* did not match the .md5") as raised:
        polling.poll(weak_only=True)
    assert (pmids(), polling.status()["articles"]) == ([1], 2)
    nlm.write_checksum(bad)
    assert polling.poll(weak_only=True).id == raised.value.job.id
    assert (pmids(), len(nlm.gets(good))) == ([1, 2], 1)
    assert polling.poll(weak_only=True) is None


def test_days_of_updates_make_one_run_that_looks_only_at_them(polling, nlm, pmids):
    nlm.add_baseline(2026, 1, *map(fever, range(100, 120)))
    polling.poll(weak_only=True)
    for day in range(2, 6):
        nlm.add_update(2026, day, fever(day))
    assert polling.poll(weak_only=True).result()["labels"]["candidates"] == 4
    assert (len(pmids()), len(polling.runs())) == (24, 2)
    assert len(nlm.gets(nlm.folder / "desc2026.gz")) == 1


def test_a_new_baseline_removes_what_it_lacks_only_once_it_is_complete(polling, nlm, pmids, tmp_path):
    nlm.add_baseline(2026, 1, fever(1), fever(2), fever(3))
    polling.ingest("medline", medline_file(tmp_path / "mine.xml", fever(9)))
    polling.poll(weak_only=True)
    nlm.add_baseline(2027, 1, fever(1))
    polling.poll(weak_only=True)
    assert pmids() == [1, 2, 3, 9]
    second = nlm.add_baseline(2027, 2, fever(3))
    nlm.add_update(2027, 3, fever(4))
    nlm.refuse(second, times=3)
    with pytest.raises(JobError):
        polling.poll(weak_only=True)
    assert pmids() == [1, 2, 3, 9]
    polling.poll(weak_only=True)
    assert (pmids(), polling.status()["articles"]) == ([1, 3, 4, 9], 4)


def test_a_jump_holds_runs_back_until_someone_publishes_one(polling, nlm, pmids):
    nlm.add_baseline(2026, 1, fever(1), *(citation(n, "Zed disease.", ZED.ui) for n in range(100, 110)))
    polling.poll(weak_only=True)
    nlm.add_mesh(2027, descriptor(1, "Zed", "C99", narrower=[concept(FEVER, "Zed Fever", "Zed Disease")]))
    result = polling.poll(weak_only=True).result()
    assert (result["state"], result["error"]) == ("held", f"Zed Fever ({FEVER}) went from 1 to 11 articles")
    nlm.add_update(2026, 2, fever(2))
    held = polling.poll(weak_only=True)
    assert (held.state(), pmids()) == ("held", [1])
    polling.publish(held.id)
    nlm.add_update(2026, 3, fever(3))
    assert (polling.poll(weak_only=True).state(), len(pmids())) == ("done", 13)


def test_the_scheduler_does_not_undo_a_rollback(polling, nlm, pmids):
    for number in (1, 2):
        nlm.add_baseline(2026, number, fever(number))
        polling.poll(weak_only=True)
    rolled_back = polling.rollback()
    assert (polling.poll(weak_only=True).id, polling.job(rolled_back).state()) == (rolled_back, "held")
    nlm.add_update(2026, 3, fever(3))
    assert polling.poll(weak_only=True).result()["error"] == f"run {rolled_back} is still held back"
    assert pmids() == [1]


def test_the_scheduler_prunes_its_own_runs_only(settings, polling, nlm, pmids, tmp_path):
    mine = polling.ingest("medline", medline_file(tmp_path / "mine.xml", citation(9))).id
    with Client(**settings, source=nlm.url, keep_runs=2) as client:
        ids = [(nlm.add_baseline(2026, n, fever(n)), client.poll(weak_only=True).id)[1] for n in (1, 2, 3)]
    assert [run["id"] for run in polling.runs()] == [ids[2], ids[1], mine]


def test_a_new_year_in_a_folder_scores_only_its_changed_label_and_a_fall_in_f1_is_held(
    trained_settings, tmp_path, monkeypatch
):
    monkeypatch.setattr(listing, "SETTLE_SECONDS", 0)
    (folder := tmp_path / "source").mkdir()
    renamed = sample.MESH.read_text().replace("Familial Alzheimer Disease", "Inherited Alzheimer Disease")
    (folder / "desc2027.xml").write_text(renamed)
    with Client(**trained_settings, source=str(folder), hold_jump_labels=10**6) as client:
        every_pair = {"screen.cut": 0}
        client.relabel(changes=every_pair)
        client.evaluate(changes=every_pair)
        job = client.poll(changes=every_pair)
        with client._store.begin() as db:
            scored = sum(result["pairs_scored"] for result in items.results(db, job.id, "score"))
            query = "SELECT candidates FROM run_pools JOIN pools ON id = pool_id WHERE concept LIKE 'Inherited%'"
            assert (job.state(), scored) == ("done", value(db, query))
        medline_file(folder / "updatefiles/pubmed27n0001.xml.gz", citation(1))
        result = client.poll(changes=every_pair | {"decision.threshold": 0}).result()
        assert (result["state"], result["error"][:22]) == ("held", "held-out micro-F1 fell")


def test_ingest_and_run_take_urls_and_a_year(polling, nlm, pmids, tmp_path):
    nlm.add_mesh(2027, *SMALL_MESH)
    nlm.add_baseline(2026, 1, fever(1))
    update = nlm.add_update(2026, 2, fever(2))
    nlm.login, secret = "me:hunter2", nlm.url.replace("://", "://me:hunter2@")
    job = polling.ingest("medline", secret + nlm.url_of(update).removeprefix(nlm.url))
    assert "hunter2" not in repr([job.result(), polling.show_run(job.id), polling.status()])
    nlm.login = None
    job = polling.run(2026, [f"{nlm.url}/pubmed/baseline/", nlm.url_of(update)], tmp_path, weak_only=True)
    assert (job.result()["mesh_year"], pmids(), len(nlm.gets(update))) == (2026, [1, 2], 1)


def test_a_local_file_is_checked_against_the_checksum_beside_it(polling, nlm):
    nlm.wrong_checksum(path := nlm.add_baseline(2026, 1, fever(1)))
    with pytest.raises(JobError, match="does not match the checksum"):
        polling.ingest("medline", path)
