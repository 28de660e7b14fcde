import os
import time

import pytest

from pnrelabel import JobError
from pnrelabel.db import ledger, runs
from pnrelabel.db.sql import execute, value
from pnrelabel.job import Job
from pnrelabel.workers import pipeline
from pnrelabel.workers.jobs import ingest
from pnrelabel.workers.request import Request
from pnrelabel.workers.runner import run_item
from pnrelabel.workers.store import Store
from pnrelabel.workers.task import Task
from tests.builders import citation, medline_file
from tests.servers import eventually


@pytest.fixture
def item_id(store):
    with store.begin() as db:
        return ledger.ready(db, pipeline.enqueue(db, "ingest", Request()), ["cpu"], 1)[0]


def claim(store, item_id, seconds=60):
    with store.begin() as db:
        return ledger.claim(db, item_id, seconds)


def test_an_item_that_is_delivered_twice_runs_once(store, item_id):
    assert run_item(store, item_id)
    assert run_item(store, item_id) is None


def test_a_held_item_cannot_be_taken(store, item_id):
    assert claim(store, item_id)
    assert claim(store, item_id) is None


def test_an_item_whose_holder_has_gone_is_free_before_its_lease_ends(store, item_id):
    other = Store(store.settings, store.url)
    assert claim(other, item_id, 3600)
    other.engine.dispose()
    assert eventually(lambda: claim(store, item_id), 20).attempts == 2


def test_a_holder_that_wakes_after_its_lease_commits_nothing(store, item_id):
    with store.begin() as db:
        sleeper = Task(store, ledger.claim(db, item_id, -1), db)
    assert claim(store, item_id)
    with pytest.raises(ledger.LeaseLostError), sleeper.finish() as db:
        execute(db, "INSERT INTO analyses (signature) VALUES ('late')")
    with store.begin() as db:
        assert value(db, "SELECT count(*) FROM analyses") == 0


def test_a_long_item_keeps_its_lease(store, item_id, monkeypatch):
    def lease_until():
        with store.begin() as db:
            return value(db, "SELECT lease_until FROM items WHERE id = :id", id=item_id)

    def slow(task):
        first = lease_until()
        task.result["renewed"] = eventually(lambda: lease_until() > first, 20)

    monkeypatch.setattr(pipeline, "plan", slow)
    quick = Store(store.settings.model_copy(update={"lease_seconds": 0.4}), store.url)
    assert run_item(quick, item_id).result["renewed"]
    quick.engine.dispose()


def test_an_item_that_keeps_killing_its_worker_fails_its_run(store, item_id):
    for _ in range(3):
        item = claim(store, item_id, seconds=-1)
    with pytest.raises(JobError, match="its process died 3 times"):
        Job(store, item.run_id).wait()


@pytest.mark.parametrize(("faults", "articles"), [(2, 1), (3, 0)])
def test_an_unexpected_error_is_tried_three_times(client, tmp_path, monkeypatch, faults, articles):
    real, errors = ingest.load_medline, [OSError("disk")] * faults

    def flaky(task):
        if errors:
            raise errors.pop()
        real(task)

    monkeypatch.setattr(ingest, "load_medline", flaky)
    try:
        job = client.ingest("medline", medline_file(tmp_path / "a.xml", citation(1)))
    except JobError as error:
        job = error.job
    assert (job.state(), client.status()["articles"]) == ("done" if articles else "failed", articles)


def test_the_same_request_joins_its_unfinished_run_until_the_corpus_changes(store):
    with store.begin() as db:
        first = pipeline.enqueue(db, "relabel", Request())
        assert pipeline.enqueue(db, "relabel", Request()) == first
        assert pipeline.enqueue(db, "relabel", Request(weak_only=True)) != first
        runs.advance(db, first, 3, {"corpus": "as it was"})
        assert pipeline.enqueue(db, "relabel", Request()) != first
        assert runs.state(db, first) == "cancelled"


def test_a_message_is_sent_again_only_when_its_queue_is_empty(store, item_id):
    def send(empty, after):
        with store.begin() as db:
            return ledger.lost(db, empty, after)

    assert send([], 60) == [(item_id, "cpu")]
    time.sleep(0.01)
    assert send([], 0) == send(["cpu"], 60) == []
    assert send(["cpu"], 0) == [(item_id, "cpu")]


def test_scratch_space_of_a_killed_process_is_cleared_and_one_in_use_is_not(store):
    with store.scratch() as in_use:
        (left := in_use.with_name("scratch-left")).mkdir()
        for folder in (in_use, left):
            os.utime(folder, (0, 0))
        with store.scratch():
            assert (in_use.exists(), left.exists()) == (True, False)
