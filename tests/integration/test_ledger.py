import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest
from sqlalchemy.exc import OperationalError

from pnrelabel import Client, JobError, UsageError
from pnrelabel.db.sql import column, execute, value
from pnrelabel.db.work import ledger, outbox, runs
from pnrelabel.job import Job
from pnrelabel.workers import planning
from pnrelabel.workers.facts import Matching
from pnrelabel.workers.request import Request
from pnrelabel.workers.runtime.repeat import repeating
from pnrelabel.workers.runtime.runner import run_item
from pnrelabel.workers.steps.loading.medline import MEDLINE
from pnrelabel.workers.store import Store
from pnrelabel.workers.task import Task
from tests.builders import citation, medline_file
from tests.servers import eventually


@pytest.fixture
def item_id(store):
    with store.begin() as db:
        return ledger.ready(db, planning.enqueue(db, "ingest", Request()), ["cpu"], 1)[0]


@pytest.fixture
def other(store):
    """It counts as another process."""
    with closing(Store(store.settings, store.url)) as opened:
        yield opened


def item_row(store, item_id):
    return store.transact(lambda db: execute(db, "SELECT * FROM items WHERE id = :id", id=item_id).one())


def cut(db):
    execute(db, "SELECT pg_terminate_backend(pg_backend_pid())")


def claim(store, item_id, seconds=60):
    with store.begin() as db:
        return ledger.claim(db, item_id, seconds)


def test_an_item_that_is_delivered_twice_runs_once(store, item_id):
    assert run_item(store, item_id)
    assert run_item(store, item_id) is None


def test_a_held_item_cannot_be_taken(store, item_id):
    assert claim(store, item_id)
    assert claim(store, item_id) is None


def test_an_item_whose_holder_has_gone_is_free_before_its_lease_ends(store, other, item_id):
    assert claim(other, item_id, 3600)
    other.close()
    assert eventually(lambda: claim(store, item_id), 20).attempts == 2


def test_a_holder_that_wakes_after_its_lease_commits_nothing(store, item_id):
    with store.begin() as db:
        sleeper = Task(store, ledger.claim(db, item_id, -1), db)
    assert claim(store, item_id)
    with pytest.raises(ledger.LeaseLostError), sleeper.finish() as db:
        execute(db, "INSERT INTO analyses (signature) VALUES ('late')")
    with store.begin() as db:
        assert value(db, "SELECT count(*) FROM analyses") == 0


def test_a_holder_that_freezes_just_before_its_commit_loses_its_locks(store, other, item_id):
    item = claim(other, item_id, seconds=-1)
    with other.engine.connect() as frozen:
        ledger.close(frozen, item)
        assert run_item(store, item_id)
        with pytest.raises(OperationalError):
            frozen.commit()


def test_a_frozen_holder_cannot_hold_up_a_cancellation(store, other, item_id):
    item = claim(other, item_id, seconds=3600)
    with other.engine.connect() as frozen:
        ledger.close(frozen, item)
        assert Job(store, item.run_id).cancel()
        with pytest.raises(OperationalError):
            frozen.commit()


def test_a_cancelled_item_stops_at_its_next_progress_report(store, other, item_id, monkeypatch):
    def endless(task):
        Job(other, task.run.id).cancel()
        eventually(lambda: task.progress(0.5), 20)

    monkeypatch.setattr(planning, "plan", endless)
    assert run_item(store, item_id) is None
    assert (item_row(store, item_id).state, item_row(store, item_id).attempts) == ("cancelled", 0)


def test_a_holder_that_was_only_slow_gives_its_attempt_back(store, other, item_id, monkeypatch):
    def overtaken(task):
        store.transact(lambda db: execute(db, "UPDATE items SET lease_until = '-infinity'"))
        assert claim(other, item_id).attempts == 2
        with task.finish():
            pass

    monkeypatch.setattr(planning, "plan", overtaken)
    assert run_item(store, item_id) is None
    assert (item_row(store, item_id).state, item_row(store, item_id).attempts) == ("running", 1)


@pytest.mark.parametrize("stop", [KeyboardInterrupt, SystemExit])
def test_a_process_that_is_told_to_stop_gives_its_item_back(store, item_id, monkeypatch, stop):
    def stopped(task):
        raise stop

    monkeypatch.setattr(planning, "plan", stopped)
    with pytest.raises(stop):
        run_item(store, item_id)
    assert claim(store, item_id).attempts == 1


def test_a_command_that_is_stopped_costs_its_helpers_no_attempts(settings, store, tmp_path, monkeypatch):
    """Each file is a pipe, so the helper is still reading when the command stops."""

    def held():
        return store.transact(lambda db: column(db, "SELECT id FROM items WHERE state = 'running'"))

    def stop_once_the_helper_works(task, file):
        eventually(lambda: len(held()) == 2)
        raise KeyboardInterrupt

    for name in "ab":
        os.mkfifo(tmp_path / f"{name}.xml")
    monkeypatch.setitem(vars(MEDLINE), "work", stop_once_the_helper_works)
    with Client(**settings | {"processes": 2}) as client, pytest.raises(KeyboardInterrupt):
        client.ingest("medline", [tmp_path / "a.xml", tmp_path / "b.xml"])
    with store.begin() as db:
        assert execute(db, "SELECT state, attempts FROM items WHERE kind = 'medline'").all() == [("pending", 0)] * 2


def test_lost_connections_cost_no_attempts_unless_they_never_end(store, item_id, monkeypatch):
    def cut_off(task):
        with task.finish() as db:
            cut(db)

    monkeypatch.setattr(planning, "plan", cut_off)
    for _ in range(5):
        run_item(store, item_id)
    assert item_row(store, item_id).attempts == 0
    monkeypatch.setattr(store, "settings", store.settings.model_copy(update={"max_attempts": 1}))
    with pytest.raises(JobError, match="terminating connection"):
        Job(store, item_row(store, item_id).run_id).wait()


def test_a_transaction_whose_connection_breaks_is_done_again(store):
    steps = [cut, lambda db: value(db, "SELECT 7")]
    assert store.transact(lambda db: steps.pop(0)(db)) == 7


def test_an_error_that_postgres_could_not_store_is_still_recorded(store, item_id, monkeypatch):
    def fail(task):
        raise UsageError("a\0b\udc80")

    monkeypatch.setattr(planning, "plan", fail)
    run_item(store, item_id)
    assert item_row(store, item_id).error == r"a\0b\udc80"


def test_a_repeated_step_outlives_its_errors_and_logs_each_once(caplog):
    calls = []

    def fail():
        calls.append(1)
        raise OSError("disk")

    with repeating(fail, 0.001):
        eventually(lambda: len(calls) > 3)
    assert len(caplog.records) == 1


def test_a_long_item_keeps_its_lease_through_the_loss_of_its_connections(store, item_id, monkeypatch):
    def lease_until():
        with store.begin() as db:
            return value(db, "SELECT lease_until FROM items WHERE id = :id", id=item_id)

    def slow(task):
        with store.begin() as db:
            others = "datname = current_database() AND application_name <> current_setting('application_name')"
            execute(db, f"SELECT pg_terminate_backend(pid, 20000) FROM pg_stat_activity WHERE {others}")
        first = lease_until()
        task.result["renewed"] = eventually(lambda: lease_until() > first, 20)

    monkeypatch.setattr(planning, "plan", slow)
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
    real, errors = MEDLINE.work, [OSError("disk")] * faults

    def flaky(task, file):
        if errors:
            raise errors.pop()
        real(task, file)

    monkeypatch.setitem(vars(MEDLINE), "work", flaky)
    try:
        job = client.ingest("medline", medline_file(tmp_path / "a.xml", citation(1)))
    except JobError as error:
        job = error.job
    assert (job.state(), client.status()["articles"]) == ("done" if articles else "failed", articles)


def test_the_same_request_joins_its_unfinished_run_until_the_corpus_changes(store):
    with store.begin() as db:
        first = planning.enqueue(db, "relabel", Request())
        assert planning.enqueue(db, "relabel", Request()) == first
        assert planning.enqueue(db, "relabel", Request(weak_only=True)) != first
        seen = Matching(id=1, signature="", corpus="as it was", through=0, umls_ids=[], entity_ids=[])
        runs.advance(db, first, "corpus.match", {Matching.key: seen.model_dump()})
        assert planning.enqueue(db, "relabel", Request()) != first
        assert runs.state(db, first) == "cancelled"


def test_the_same_request_from_several_processes_at_once_gives_one_run(store):
    together = Barrier(4)

    def enqueue(_):
        with closing(Store(store.settings, store.url)) as own, own.begin() as db:
            together.wait()
            return planning.enqueue(db, "relabel", Request())

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(enqueue, range(4))) == {1}


def test_a_wrong_broker_url_is_refused_before_a_run_is_made(settings, client):
    with Client(**settings, broker_url="nonsense") as wrong, pytest.raises(UsageError, match="BROKER_URL"):
        wrong.relabel(weak_only=True)
    assert client.runs() == []


def test_a_message_is_sent_again_only_when_its_queue_is_empty(store, item_id):
    def send(empty, after):
        with store.begin() as db:
            return outbox.lost(db, empty, after)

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
