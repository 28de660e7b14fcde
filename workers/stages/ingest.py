"""One item for each file."""

from collections.abc import Iterator
from typing import get_args

from pnrelabel.db.corpus import citations, files
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import items, ledger
from pnrelabel.ingest.citations.series import file_number
from pnrelabel.workers.request import Source, SourceKind
from pnrelabel.workers.task import Task

DEPENDENT = ("entities", "predictions")  # on UMLS and SENTENCE, and on MeSH


def load_vocabularies(task: Task, db: Connection) -> list[ledger.Work]:
    """Before the citations, some of which give their headings by name."""
    return [_load(db, source) for source in task.request.sources if source.kind == "mesh"]


def load_files(task: Task, db: Connection) -> Iterator[ledger.Work]:
    """NLM's numbered files keep NLM's order, on even numbers. Any other comes after all that are here or loaded."""
    sources = [source for source in task.request.sources if source.kind not in ("mesh", *DEPENDENT)]
    numbers = [2 * (file_number(source.path) or 0) for source in sources]
    after_all = max([citations.last_series(db), *numbers]) | 1
    for source, number in zip(sources, numbers, strict=True):
        yield _load(db, source, series=number or after_all)


def load_dependent_files(task: Task, db: Connection) -> list[ledger.Work]:
    return [_load(db, source) for source in task.request.sources if source.kind in DEPENDENT]


def list_files(task: Task, db: Connection) -> None:
    task.facts.files = [
        {key: result[key] for key in ("kind", "file", "id", "new", "counts", "unknown_examples") if key in result}
        for kind in get_args(SourceKind)
        for result in items.results(db, task.run.id, kind)
    ]


def retire(task: Task, db: Connection) -> Iterator[ledger.Work]:
    """This stage is reached only when every file has loaded."""
    if first := task.request.complete_baseline:
        payload = {"file_id": files.reserve_id(db), "series": 2 * (first - 1)}
        yield ledger.Work("retire", f"baseline {first // 10_000}", payload, "ingest")


def _load(db: Connection, source: Source, **more: int) -> ledger.Work:
    payload = {"path": str(source.path), "file_id": files.reserve_id(db), **more}
    if source.url:
        payload |= {"url": source.url, "stamp": source.stamp}
    return ledger.Work(source.kind, source.shown, payload, "ingest")
