"""Have the release fill a store as its users would, and print what it shows of it.

It runs on the released code only, so it may call that code's internals, which no longer change.
"""

import json
import sys
from pathlib import Path

from sqlalchemy import create_engine, make_url

import pnrelabel
from pnrelabel import Client, JobError, sample
from tests.upgrade import seen

GIVEN = json.loads(sys.argv[1])
FOLDER, URL, CHANGES = Path(GIVEN["folder"]), make_url(GIVEN["url"]), GIVEN["changes"]


def opened(url=URL, **settings):
    return Client(home=FOLDER / "home", database_url=url.render_as_string(), processes=1, item_pairs=200, **settings)


def copy(name, source=URL):
    """PostgreSQL copies a database only while nobody is connected to it."""
    name = f"released {name}".replace(" ", "_")
    admin = create_engine(URL.set(database="postgres"), isolation_level="AUTOCOMMIT")
    with admin.connect() as db:
        db.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {source.database}")
    admin.dispose()
    return URL.set(database=name)


class Stopped(Exception):
    pass


def stop_at(kind):
    def stop(next_kind):
        if next_kind == kind:
            raise Stopped

    return stop


def watching(before_item):
    """Has the command call `before_item` with the kind of each item that it is about to take."""
    from pnrelabel.db.sql import value
    from pnrelabel.workers import local, runner

    def run_item(store, item_id):
        before_item(store.transact(lambda db: value(db, "SELECT kind FROM items WHERE id = :id", id=item_id)))
        return runner.run_item(store, item_id)

    local.run_item = run_item


def first_run():
    """The store before some kinds of item."""
    stops = {}

    def keep(kind):
        if kind in ("plan", "embed", "calibrate", "score") and kind not in stops:
            client._store.engine.dispose()
            stops[kind] = copy(f"run at {kind}")

    with opened() as client:
        watching(keep)
        job = client.run(sample.MESH, sample.CITATIONS, FOLDER / "out", changes=CHANGES)
        watching(lambda kind: None)
        client.export_model(job.result()["model"], FOLDER / "model")
    return {
        f"run at {kind}": {"url": url.render_as_string(), "run": job.id, "labels": {}} for kind, url in stops.items()
    }


def stopped(client, kind, start):
    watching(stop_at(kind))
    try:
        start(client)
    except Stopped:
        watching(lambda kind: None)
        return client.runs()[0]["id"]
    raise AssertionError(f"the run had no {kind} item")


def other_runs():
    """Two other kinds of run, stopped midway. The release then finishes a copy, to show how it should end."""
    found = {}
    for name, kind, start in [
        ("ingest", "medline", lambda c: c.ingest("medline", FOLDER / "update.xml")),
        ("relabel", "score", lambda c: c.relabel(changes={"decision.preset": "recall"})),
    ]:
        with opened(url := copy(name)) as client:
            run, labels = stopped(client, kind, start), client.status()["labels"]
        with opened(copy(f"{name} ended", url)) as client:
            (job := client.job(run)).wait()
            found[name] = {
                "url": url.render_as_string(),
                "run": run,
                "labels": labels,
                "ending": seen.ending(job, client),
            }
    return found


def history():
    """Reviews, and runs that are published, held, failed, cancelled and unfinished."""
    with opened(source=str(FOLDER / "source"), hold_jump_labels=1, hold_jump_factor=1) as client:
        client.review_sheet(seen.CONCEPT, FOLDER / "drawn.csv", size=2)
        first, second = (line.split(",")[-2] for line in (FOLDER / "drawn.csv").read_text("utf-8").splitlines()[1:])
        rows = [f'"{seen.CONCEPT}",{pmid},{decision}' for pmid, decision in ((first, "no"), (second, "yes"))]
        (FOLDER / "sheet.csv").write_text("\n".join(["concept,pmid,decision", *rows]))
        client.review_load(FOLDER / "sheet.csv")
        runs = {"some": client.relabel(descriptors=["Acetaminophen"], weak_only=True).id}
        try:
            client.ingest("medline", FOLDER / "missing.xml")
        except JobError as error:
            runs["failed"] = error.job.id
        runs["cancelled"] = stopped(client, "label", lambda c: c.relabel(mesh_year=2026, fresh=True))
        client.job(runs["cancelled"]).cancel()
        runs["held"] = client.poll(changes={"decision.threshold": 0}).id
        runs["unfinished"] = stopped(client, "score", lambda c: c.relabel(mesh_year=2026, fresh=True))
        return {"runs": runs, "seen": seen.everything(client)}


def paper():
    relaxed = {"dataset.min_misses": 3, "dataset.min_recall": 0, "dataset.max_recall": 1}
    quick = {"train.backbone": CHANGES["train.backbone"], "train.epochs": 1, "train.seeds": 0}
    with opened(url := copy("paper")) as client:
        client.train(recipe="paper", changes=relaxed | quick)
        client.relabel(changes={"decision.threshold": 0})
        return {"url": url.render_as_string(), "export": seen.export(client)}


def private_home():
    with Client(home=FOLDER / "laptop", processes=1) as client:
        client.run(sample.MESH, sample.CITATIONS, FOLDER / "out", weak_only=True)
        return seen.export(client)


if __name__ == "__main__":
    assert Path(pnrelabel.__file__).is_relative_to(GIVEN["release"])
    found = {"unfinished": first_run() | other_runs(), "first": copy("first").render_as_string()}
    print(json.dumps(found | {"paper": paper(), "laptop": private_home()} | history()))
