"""Each kind of run is a list of stages. Planning is itself an item, so a run needs no waiting command."""

from collections.abc import Iterable
from pkgutil import resolve_name

from pnrelabel.db.corpus import files
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import items, ledger, runs
from pnrelabel.workers.request import Request, fingerprint
from pnrelabel.workers.task import Task

# Named and not imported, so that loading a file does not wait for scikit-learn's import.
LOAD = ["ingest:load_vocabularies", "ingest:load_files", "ingest:load_dependent_files"]
INGEST = [*LOAD, "ingest:retire"]
CHOOSE = ["corpus:choose_vocabulary"]
MATCH = ["corpus:match"]
DATASET = ["dataset:choose_labels", "dataset:embed", "dataset:build_pairs", "dataset:summarise"]
LEARN = [*DATASET, "model:train_seeds", "model:calibrate", "model:adopt"]
FETCH, REUSE, MODEL = ["model:fetch_models"], ["model:reuse"], ["labels:use_model"]
NAMES, CONCEPTS, TESTS = ["targets:check_concepts"], ["targets:choose_concepts"], ["targets:choose_tests"]
LABEL = ["labels:embed", "dbm:train_seeds", "labels:survey", "labels:score", "labels:close"]
MEASURE, PUBLISH = ["labels:evaluate"], ["publishing:publish"]
PIPELINES = {
    "ingest": INGEST,
    "dataset": CHOOSE + MATCH + DATASET,
    "train": CHOOSE + FETCH + MATCH + LEARN,
    "relabel": CHOOSE + NAMES + MODEL + MATCH + CONCEPTS + LABEL + PUBLISH,
    "evaluate": INGEST + CHOOSE + MODEL + MATCH + TESTS + LABEL + MEASURE,
}
ERRORS_SHOWN = 20


def stages(kind: str, request: Request) -> list[str]:
    if kind != "run":
        return PIPELINES[kind]
    preparation = MATCH if request.model or request.weak_only else FETCH + MATCH + REUSE + LEARN
    tests = [] if request.weak_only else TESTS
    return INGEST + CHOOSE + NAMES + preparation + MODEL + CONCEPTS + tests + LABEL + MEASURE + PUBLISH


def enqueue(db: Connection, kind: str, request: Request, version: str | None = None) -> int:
    """The same request joins its unfinished run, unless that run's view of the corpus is out of date."""
    key = fingerprint(kind, request, version)
    if run := runs.running(db, key):
        if run.facts.get("corpus", "") in ("", files.corpus(db)):
            return run.id
        runs.cancel(db, run.id, "replaced by a new run, since more citations were loaded")
    return runs.start(db, kind, key, request.model_dump(mode="json"), version)


def run_stage(name: str, task: Task, db: Connection) -> list[ledger.Work]:
    if name in LEARN and task.facts.model:
        return []
    work: Iterable[ledger.Work] | None = resolve_name(f"pnrelabel.workers.stages.{name}")(task, db)
    return list(work or ())


def plan(task: Task) -> None:
    """Go through the stages until one has work. A failed item ends the run, once its stage is through."""
    names, number = stages(task.run.kind, task.request), task.run.stage
    with task.finish() as db:
        errors = items.errors(db, task.run.id)
        if 0 < number <= len(LOAD) and names[0] in LOAD:
            run_stage("ingest:list_files", task, db)
        work: list[ledger.Work] = []
        # A bad file does not stop the other files.
        while not work and number < len(names) and (not errors or names[number] in LOAD):
            work = run_stage(names[number], task, db)
            number += 1
        ledger.add(db, task.run.id, work)
        runs.advance(db, task.run.id, number, task.facts.model_dump(mode="json"))
        if errors and not work:
            more = [f"and {len(errors) - ERRORS_SHOWN} more"] if len(errors) > ERRORS_SHOWN else []
            runs.end(db, task.run.id, "failed", "\n".join(errors[:ERRORS_SHOWN] + more))
        elif not work:
            runs.end(db, task.run.id, "held" if task.facts.held else "done", "\n".join(task.facts.held) or None)
