"""Real processes meet real faults in mid-run, and the labels are those of a calm run."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from pnrelabel import Client, JobError
from pnrelabel.db.server.embedded import private_server, revive
from pnrelabel.db.sql import execute
from pnrelabel.workers.runtime.broker import TASK, Broker
from tests.builders import citation, medline_file
from tests.faults import Gates, OwnRedis, copy_database, kill_children, signal_postgres
from tests.servers import COMMAND, command, command_json, environment, eventually, process, worker

KINDS = ("survey", "label", "score")
SMALL_ITEMS = {"item_pairs": 20, "lease_seconds": 3}
PATIENCE = 240
MOST_CLAIMS = "SELECT max(lease) FROM items WHERE run_id = :run AND kind = :kind"


@pytest.fixture(scope="module")
def calm(new_database, finished_run, tmp_path_factory):
    """The export of an undisturbed run."""
    folder = tmp_path_factory.mktemp("calm")
    with Client(home=folder, database_url=new_database(finished_run[0]), processes=1, **SMALL_ITEMS) as client:
        items = {stage["kind"]: stage["items"] for stage in client.relabel(fresh=True).progress()}
        client.export(folder / "labels.tsv")
    assert min(items[kind] for kind in KINDS) > 1
    return (folder / "labels.tsv").read_text()


@pytest.fixture
def is_calm(calm, tmp_path):
    def compare(client):
        client.export(tmp_path / "labels.tsv")
        return (tmp_path / "labels.tsv").read_text() == calm

    return compare


@pytest.fixture
def alone(trained_settings):
    """A store with a model and stored scores, in which nothing is published."""
    with Client(**trained_settings) as client:
        client.rollback()
    return trained_settings | SMALL_ITEMS


@pytest.fixture
def redis(tmp_path):
    with OwnRedis(tmp_path) as server:
        server.start()
        yield server


@pytest.fixture
def cluster(alone, redis):
    return alone | {"broker_url": redis.url}


@pytest.fixture
def admin(cluster):
    with Client(**cluster) as client:
        yield client


@pytest.fixture
def gates(alone):
    made = Gates(alone["database_url"])
    with closing(made.store):
        yield made


@pytest.fixture
def own_server(alone, tmp_path):
    """The home and gates of a copy of the store, on a server that no other test uses."""
    with private_server(tmp_path / "own") as url:
        copy_database(alone["database_url"], url)
        made = Gates(url)
        with closing(made.store):
            yield tmp_path / "own", made


def test_workers_that_are_killed_whole_are_replaced(cluster, admin, gates, is_calm):
    gates.shut(*KINDS)
    job = admin.relabel(fresh=True, detach=True)
    for kind in KINDS:
        with worker(cluster) as doomed, gates.at(kind) as held:
            os.killpg(doomed.pid, signal.SIGKILL)
            gates.await_end(held)
    with worker(cluster):
        job.wait(timeout=PATIENCE)
    assert is_calm(admin)
    assert all(gates.ask(MOST_CLAIMS, run=job.id, kind=kind) > 1 for kind in KINDS)


def test_a_worker_whose_pool_child_is_killed_goes_on(cluster, admin, gates, is_calm):
    gates.shut(*KINDS)
    job = admin.relabel(fresh=True, detach=True)
    with worker(cluster) as parent:
        for kind in KINDS:
            with gates.at(kind) as held:
                kill_children(parent)
                gates.await_end(held)
        job.wait(timeout=PATIENCE)
    assert is_calm(admin)


def test_a_run_outlasts_an_emptied_redis_a_restarted_one_and_repeated_messages(cluster, admin, redis, gates, is_calm):
    def restart():
        redis.close()
        redis.start()

    def repeat_messages():
        items = gates.ask("SELECT json_object_agg(id, queue) FROM items WHERE run_id = :run", run=job.id)
        with closing(Broker(redis.url)) as broker:
            for item_id, queue in items.items():
                broker.app.send_task(TASK, [int(item_id)], queue=queue)

    gates.shut(*KINDS)
    job = admin.relabel(fresh=True, detach=True)
    with worker(cluster):
        for kind, fault in zip(KINDS, (lambda: redis.do("FLUSHALL"), restart, repeat_messages), strict=True):
            with gates.at(kind):
                assert redis.do("EXISTS", "cpu", "gpu")  # messages are waiting
                fault()
        job.wait(timeout=PATIENCE)
    assert is_calm(admin)


def test_two_workers_that_get_the_same_message_do_its_item_once(cluster, admin, redis, gates, is_calm):
    patient = cluster | {"lease_seconds": 60}
    gates.shut("score")
    job = admin.relabel(fresh=True, detach=True)
    with worker(patient), worker(patient, "ingest"), closing(Broker(redis.url)) as broker:
        with gates.at("score"):
            held = gates.ask("SELECT id FROM items WHERE state = 'running'")
            for _ in range(2):  # the idle worker takes the second only when it is done with the first
                broker.app.send_task(TASK, [held], queue="ingest")
            eventually(lambda: redis.do("LLEN", "ingest") == 0)
        job.wait(timeout=PATIENCE)
    assert gates.ask(MOST_CLAIMS, run=job.id, kind="score") == 1
    assert is_calm(admin)


def test_workers_and_a_waiting_script_ride_out_restarts_of_postgres(cluster, own_server, is_calm):
    home, gates = own_server
    settings = cluster | {"database_url": gates.store.url}
    gates.shut(*KINDS)
    with Client(**settings) as client, ThreadPoolExecutor(1) as script, worker(settings):
        waiting = script.submit(client.relabel(fresh=True, detach=True).wait, lambda _: None, timeout=PATIENCE)
        for kind, ending in zip(KINDS, (signal.SIGINT, signal.SIGQUIT, signal.SIGINT), strict=True):
            with gates.at(kind):
                signal_postgres(home, ending)
                eventually(lambda: not (home / "postgres/data/postmaster.pid").exists())
                revive(home)
        assert waiting.result()["state"] == "done"
        assert is_calm(client)


def test_a_command_starts_its_private_postgres_again_and_loses_no_attempt(alone, own_server, exported):
    """Here the encoder reads every pair."""
    home, gates = own_server
    with Client(**alone) as undisturbed, Client(**SMALL_ITEMS, home=home, processes=1, max_attempts=1) as client:
        for one in (undisturbed, client):
            one._store.transact(lambda db: execute(db, "DELETE FROM scores"))
        undisturbed.relabel(fresh=True)
        gates.shut(*KINDS)
        with ThreadPoolExecutor(1) as script:
            running = script.submit(client.relabel, fresh=True)
            for kind, ending in zip(KINDS, (signal.SIGINT, signal.SIGQUIT, signal.SIGKILL), strict=True):
                with gates.at(kind) as held:
                    signal_postgres(home, ending)
                    gates.await_end(held)
            assert running.result().state() == "done"
        assert gates.ask("SELECT count(*) FROM scores") > 0
        assert exported(client) == exported(undisturbed) != []


def test_a_worker_starts_its_private_postgres_again(redis, own_server):
    home, gates = own_server
    with worker({"home": home, "broker_url": redis.url, "lease_seconds": 3}):
        started = gates.ask("SELECT pg_postmaster_start_time()")
        signal_postgres(home, signal.SIGQUIT)
        eventually(lambda: gates.ask("SELECT pg_postmaster_start_time()") > started)


def test_a_run_ends_while_workers_are_paused_and_they_change_nothing_on_waking(
    cluster, admin, gates, is_calm, tmp_path
):
    gates.shut("label", moment="finish")  # this one keeps the run locked
    gates.shut("score", moment="claim")  # this one does all its work after it wakes
    job = admin.relabel(fresh=True, detach=True)
    with ExitStack() as stack:
        paused = []
        for kind in ("label", "score"):
            paused.append(stack.enter_context(worker(cluster)))
            with gates.at(kind):
                os.killpg(paused[-1].pid, signal.SIGSTOP)
        with worker(cluster):
            job.wait(timeout=PATIENCE)
        assert is_calm(admin)
        for sleeper in paused:
            os.killpg(sleeper.pid, signal.SIGCONT)
        update = medline_file(tmp_path / "a.xml", citation(1))
        admin.ingest("medline", update, detach=True).wait(timeout=PATIENCE)
        for sleeper in paused:
            sleeper.terminate()  # it first ends what it was doing
        assert [sleeper.wait(PATIENCE) for sleeper in paused] == [0, 0]
    assert is_calm(admin)


def test_a_killed_command_that_is_run_again_goes_on_with_its_run(alone, gates, is_calm):
    patient = alone | {"lease_seconds": 3600, "processes": 2}
    gates.shut(*KINDS)
    for kind in KINDS:
        with process([*COMMAND, "relabel", "--fresh"], env=environment(patient)) as doomed, gates.at(kind) as held:
            os.killpg(doomed.pid, signal.SIGKILL)
            gates.await_end(held)
    assert command_json(patient, "relabel", "--fresh")["run"] == 2
    with Client(**alone) as client:
        assert is_calm(client)


def test_a_cancelled_run_stops_and_publishes_nothing_until_it_is_retried(cluster, admin, gates, is_calm, exported):
    gates.shut("score")
    job = admin.relabel(fresh=True, detach=True)
    with worker(cluster):
        with gates.at("score") as held:
            assert job.cancel()
            gates.await_end(held)
        with pytest.raises(JobError, match="was cancelled"):
            job.wait()
        assert (exported(admin), job.cancel()) == ([], False)
        admin.retry(job.id, detach=True).wait(timeout=PATIENCE)
    assert is_calm(admin)


def test_an_item_that_kills_its_worker_is_set_aside_and_can_be_retried(settings, store, redis, tmp_path):
    def attempts():
        query = "SELECT attempts FROM items WHERE kind = 'medline' AND state = 'running' AND key LIKE '%stuck.xml'"
        return store.transact(lambda db: execute(db, query).scalar())

    cluster = settings | {"broker_url": redis.url, "lease_seconds": 3, "max_attempts": 2}
    os.mkfifo(stuck := tmp_path / "stuck.xml")  # whoever opens it waits, and is killed there
    with Client(**cluster) as client, worker(cluster) as parent:
        job = client.ingest("medline", [stuck, medline_file(tmp_path / "sound.xml", citation(1))], detach=True)
        for attempt in (1, 2):
            eventually(lambda attempt=attempt: attempts() == attempt)
            kill_children(parent)
        with pytest.raises(JobError, match=r"stuck\.xml: its process died 2 times"):
            job.wait(timeout=PATIENCE)
        shown = command_json(cluster, "runs", "show", job.id)
        assert (shown["state"], client.status()["articles"]) == ("failed", 1)
        assert [(item["key"], item["attempts"]) for item in shown["failed_items"]] == [(str(stuck), 2)]
        stuck.unlink()
        medline_file(stuck, citation(2))
        assert command(cluster, "runs", "retry", job.id).returncode == 0
        assert (job.state(), client.status()["articles"]) == ("done", 2)


def test_commands_that_are_given_while_redis_is_away_share_one_run_and_say_what_they_wait_for(settings, tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    arguments = [*COMMAND, "ingest", "medline", medline_file(tmp_path / "a.xml", citation(1)), "--json"]
    with OwnRedis(tmp_path) as redis, ExitStack() as stack:
        cluster = settings | {"broker_url": redis.url, "lease_seconds": 3}
        commands = [stack.enter_context(process(arguments, env=environment(cluster), **pipes)) for _ in range(2)]
        said = ""
        for waiting in commands:
            while "no worker serves the cpu queue" not in (line := waiting.stderr.readline()):
                assert line
                said += line
        assert "when Redis is back" in said
        redis.start()
        with worker(cluster):
            results = [json.loads(waiting.communicate(timeout=PATIENCE)[0]) for waiting in commands]
    assert [(result["run"], result["state"]) for result in results] == [(1, "done")] * 2
