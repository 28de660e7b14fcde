"""Each kind of run is a list of stages. Planning is itself an item, so a run needs no waiting command."""

from collections.abc import Callable, Iterable
from pkgutil import resolve_name

from pnrelabel.db import files, ledger, runs
from pnrelabel.db.sql import Connection
from pnrelabel.workers.request import Request, fingerprint
from pnrelabel.workers.task import Task

Stage = Callable[[Task, Connection], Iterable[ledger.Work] | None]

# Named and not imported, so that loading a file does not wait for scikit-learn's import.
INGEST = ["ingest:load_files", "ingest:load_dependent_files", "ingest:list_files"]
CHOOSE = ["corpus:choose_vocabulary"]
MATCH = ["corpus:match"]
DATASET = ["dataset:choose_labels", "dataset:embed", "dataset:build_pairs", "dataset:summarise"]
TRAIN = ["model:fetch_models", *MATCH, *DATASET, "model:train_seeds", "model:calibrate", "model:adopt"]
LABEL = ["labels:use_model", "labels:embed", "dbm:train_seeds", "labels:survey"]
CONCEPTS, TESTS = ["targets:choose_concepts"], ["targets:choose_tests"]
MEASURE, PUBLISH = ["labels:evaluate"], ["labels:publish"]
PIPELINES = {
    "ingest": INGEST,
    "dataset": CHOOSE + MATCH + DATASET,
    "train": CHOOSE + TRAIN,
    "relabel": CHOOSE + CONCEPTS + MATCH + LABEL + PUBLISH,
    "evaluate": INGEST + CHOOSE + MATCH + TESTS + LABEL + MEASURE,
}
ERRORS_SHOWN = 20


def stages(kind: str, request: Request) -> list[str]:
    if kind != "run":
        return PIPELINES[kind]
    preparation = MATCH if request.model or request.weak_only else TRAIN
    tests = [] if request.weak_only else TESTS
    return INGEST + CHOOSE + CONCEPTS + preparation + tests + LABEL + MEASURE + PUBLISH


def enqueue(db: Connection, kind: str, request: Request) -> int:
    """The same request joins its unfinished run, unless that run's view of the corpus is out of date."""
    key = fingerprint(kind, request)
    if run := runs.running(db, key):
        if run.facts.get("corpus", "") in ("", files.corpus(db)):
            return run.id
        runs.abandon(db, run.id, "replaced by a new run, since more citations were loaded")
    return runs.start(db, kind, key, request.model_dump(mode="json"))


def plan(task: Task) -> None:
    """Go through the stages until one has work. A failed item ends the run, once its stage is through."""
    names, number = stages(task.run.kind, task.request), task.run.stage
    with task.finish() as db:
        errors = ledger.errors(db, task.run.id)
        work: list[ledger.Work] = []
        # A bad file does not stop the other files.
        while not work and number < len(names) and (not errors or names[number] in INGEST):
            stage: Stage = resolve_name(f"pnrelabel.workers.stages.{names[number]}")
            work = list(stage(task, db) or ())
            number += 1
        ledger.add(db, task.run.id, work)
        runs.advance(db, task.run.id, number, task.facts.model_dump(mode="json"))
        if not work:
            more = [f"and {len(errors) - ERRORS_SHOWN} more"] if len(errors) > ERRORS_SHOWN else []
            runs.end(db, task.run.id, "\n".join(errors[:ERRORS_SHOWN] + more) or None)
