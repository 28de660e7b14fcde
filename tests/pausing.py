"""Runs that stop between two items, as those of a paused or slow worker do."""

from pnrelabel.db.work import ledger, runs
from pnrelabel.running import requests
from pnrelabel.workers import planning
from pnrelabel.workers.runtime.runner import run_item


def advance(client, run_id, until):
    """Do items until the run has that fact, or has ended."""
    while True:
        with client._store.begin() as db:
            run, ready = runs.get(db, run_id), ledger.ready(db, run_id, ledger.QUEUES, 1)
        if until in run.facts or run.state != "running":
            return client.job(run_id)
        run_item(client._store, ready[0])


def paused_relabel(client, until="matching", descriptors=(), **method):
    """By default it has just fixed what it sees of the corpus. `wait()` on the Job lets it finish."""
    request = requests.relabel(client._session, method, None, descriptors, "co", None, fresh=False)
    return advance(client, client._store.transact(lambda db: planning.enqueue(db, "relabel", request)), until)
