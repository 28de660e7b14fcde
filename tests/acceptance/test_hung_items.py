"""An item that makes no progress in a live process is stopped, and one that is only long is not."""

import fcntl
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pnrelabel import Client, JobError
from pnrelabel.db.sql import execute, value
from pnrelabel.db.work import monitoring
from pnrelabel.ingest.remote.download import download
from pnrelabel.workers.steps.loading.medline import MEDLINE
from tests.builders import citation, medline_file
from tests.nlm_server import NlmServer
from tests.servers import environment, eventually, redis_server, worker

IMPATIENT = {"stall_idle_seconds": 0.4, "lease_seconds": 2, "max_attempts": 2}
# As a call into a driver can be, this item is deaf to signals.
DEAF = """
import signal, sys, threading
from pnrelabel import Client
from pnrelabel.workers.steps.loading.medline import MEDLINE

def hang(*_):
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    threading.Event().wait()

vars(MEDLINE)["work"] = hang
with Client() as client:
    client.ingest("medline", sys.argv[1])
"""


@pytest.fixture
def file(tmp_path):
    return medline_file(tmp_path / "a.xml", citation(1))


@pytest.fixture
def first_do(monkeypatch):
    """Makes the first attempt at a file do something else before it loads."""

    def arrange(action):
        real, actions = MEDLINE.work, [action]

        def work(task, file):
            if actions:
                actions.pop()(task)
            real(task, file)

        monkeypatch.setitem(vars(MEDLINE), "work", work)

    return arrange


def attempts(store):
    return store.transact(lambda db: value(db, "SELECT attempts FROM items WHERE kind = 'medline'"))


def hold_the_runs_row(task):
    with task.store.begin() as db:
        execute(db, "SELECT FROM runs FOR UPDATE")
        threading.Event().wait(20)


def compute(_, seconds=1.2):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        sum(range(1000))


def long_statement(task):
    task.store.transact(lambda db: execute(db, "SELECT pg_sleep(1.2)"))


def report(task):
    for step in range(24):
        task.progress(step / 24)
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("hang", "limits"), [(hold_the_runs_row, {}), (lambda task: compute(task, 20), {"stall_busy_seconds": 1})]
)
def test_an_item_that_hangs_is_stopped_and_runs_again(settings, store, file, first_do, hang, limits):
    first_do(hang)
    with Client(**settings | IMPATIENT | limits) as client:
        client.ingest("medline", file)
        assert (client.status()["articles"], attempts(store)) == (1, 2)


@pytest.mark.parametrize("work", [compute, long_statement, report])
def test_a_long_item_is_left_alone_while_it_works(settings, store, file, first_do, work):
    first_do(work)
    with Client(**settings | IMPATIENT) as client:
        client.ingest("medline", file)
    assert attempts(store) == 1


def test_an_item_that_waits_for_a_stuck_download_is_set_aside_and_can_be_retried(settings, store, tmp_path):
    with NlmServer(tmp_path / "nlm") as nlm, Client(**settings | IMPATIENT) as client:
        url = nlm.url_of(nlm.add_baseline(2026, 1, citation(1)))
        copy = download(url, settings["home"] / "downloads", lambda *_: None)
        with copy.with_name(".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with pytest.raises(JobError, match=r"no progress.*another process"):
                client.ingest("medline", url)
        assert store.transact(monitoring.hung_items) == {"ingest": 1}
        client.retry(1)
        assert (client.status()["articles"], store.transact(monitoring.hung_items)) == (1, {})


def test_an_item_that_hangs_outside_the_main_thread_is_left_to_others_and_commits_nothing(
    settings, client, store, file, first_do
):
    woken = threading.Event()
    first_do(lambda _: woken.wait(60))
    with Client(**settings | IMPATIENT) as stuck, ThreadPoolExecutor(1) as thread:
        first = thread.submit(stuck.ingest, "medline", file)
        try:
            eventually(lambda: store.transact(monitoring.hung_items))
            assert (client.ingest("medline", file).id, first.done()) == (1, False)
        finally:
            woken.set()
        (loaded,) = first.result().result()["files"]
    assert (loaded["new"], client.status()["articles"], attempts(store)) == (True, 1, 2)


def test_a_process_that_cannot_be_freed_ends_and_the_same_command_goes_on(settings, client, store, file):
    given = environment(settings | IMPATIENT | {"lease_seconds": 0.5})
    done = subprocess.run([sys.executable, "-c", DEAF, file], env=given, capture_output=True, text=True, timeout=30)
    assert (done.returncode, "no progress" in done.stderr) == (1, True)
    assert (client.ingest("medline", file).id, client.status()["articles"], attempts(store)) == (1, 1, 2)


def test_a_worker_whose_item_hangs_goes_on_to_the_next(settings, file, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.xml")
    with redis_server(tmp_path) as broker:
        cluster = settings | IMPATIENT | {"broker_url": broker, "max_attempts": 1}
        with worker(cluster), Client(**cluster) as client:
            with pytest.raises(JobError, match=r"pipe\.xml: it made no progress"):
                client.ingest("medline", [file, pipe], detach=True).wait(timeout=30)
            assert client.status()["articles"] == 1
