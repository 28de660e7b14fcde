"""Work through a run without a broker: in this process, with helpers on the other cores."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress

from pnrelabel.db.connection import new_holder
from pnrelabel.db.work import ledger, runs
from pnrelabel.ingest.remote import logins
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.workers.runtime.runner import run_item
from pnrelabel.workers.settings import Settings
from pnrelabel.workers.store import DatabaseAwayError, Store, riding_out

SHARED_QUEUES = ("ingest", "cpu")  # the neural models use every core, or the one GPU, from one process
LINGER_SECONDS = 15  # a helper's next step may come soon, and a new one would load the vocabulary again


def work_through(store: Store, run_id: int, deadline: float) -> None:
    helpers: dict[int, subprocess.Popen[str]] = {}  # by holder
    try:
        while time.monotonic() < deadline:
            ready, shared = [], []
            with riding_out(), store.autocommit() as db:
                if runs.state(db, run_id) != "running":
                    return
                ready = ledger.ready(db, run_id, ledger.QUEUES, 1)
                shared = ledger.ready(db, run_id, SHARED_QUEUES, store.settings.processes)
            helpers = {holder: helper for holder, helper in helpers.items() if helper.poll() is None}
            while len(helpers) < len(shared) - 1:
                holder = new_holder()
                helpers[holder] = _start_helper(store, run_id, holder)
            if ready:
                run_item(store, ready[0])
            else:
                time.sleep(0.02)
    finally:
        for helper in helpers.values():
            helper.kill()
            helper.wait()
        with riding_out(), suppress(DatabaseAwayError), store.autocommit(wait=False) as db:
            ledger.take_back(db, helpers)


def _start_helper(store: Store, run_id: int, holder: int) -> subprocess.Popen[str]:
    """A new interpreter: a fork is unsafe beside torch, and multiprocessing would run the caller's script again."""
    helper = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    settings = store.settings.model_dump(mode="json", exclude={"database_url", "broker_url"})
    assert helper.stdin
    with helper.stdin:  # not in the arguments, where other users could read a password
        given = {"settings": settings, "url": store.url, "run": run_id, "holder": holder, "parent": os.getpid()}
        json.dump(given | {"logins": logins.remembered()}, helper.stdin)
    return helper


def _help() -> None:
    given = json.load(sys.stdin)
    store = Store(Settings(**given["settings"]), given["url"], given["holder"])
    logins.remember(given["logins"])
    idle_since = time.monotonic()
    while os.getppid() == given["parent"] and time.monotonic() - idle_since < LINGER_SECONDS:
        ready = []
        with riding_out(), store.autocommit(wait=False) as db:  # a private server ends with a killed parent
            ready = ledger.ready(db, given["run"], SHARED_QUEUES, 1, planning=False)
        if ready:
            run_item(store, ready[0], expendable=True)
            idle_since = time.monotonic()
        else:
            time.sleep(0.05)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt, PnrelabelError):
        _help()
