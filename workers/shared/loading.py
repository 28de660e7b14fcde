"""What the stages that load a file have in common: its download, its place in the store, and its report."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from pnrelabel.db.corpus import files
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import items
from pnrelabel.db.work.ledger import Work
from pnrelabel.ingest.citations.series import file_number
from pnrelabel.ingest.remote.download import download, verify_local
from pnrelabel.ingest.remote.urls import anonymous
from pnrelabel.models.errors import InputError
from pnrelabel.workers.request import Source
from pnrelabel.workers.step import Stage
from pnrelabel.workers.task import Task


@dataclass(frozen=True)
class ToLoad:
    path: Path
    file_id: int  # used unless the store already knows the content
    series: int = 0  # for citations, the file's place in their order
    url: str | None = None
    stamp: str = ""  # changes with the file at the URL


class LoadedFile(TypedDict):
    """The result of an item, as `ingest --json` prints it."""

    kind: str
    file: str
    id: int
    new: bool
    counts: dict[str, int]
    unknown_examples: NotRequired[list[str]]


Load = Callable[[Task, ToLoad], None]


def file_stage(kind: str, title: str, load: Load) -> Stage[ToLoad]:
    """`load` always gets a file on this machine's disk."""

    def work(task: Task, file: ToLoad) -> None:
        if file.url:
            _load_from_url(task, file.url, file, load)
        else:
            load(task, file)

    return Stage(kind, title, "ingest", ToLoad, work)


def sources_of(task: Task, stages: Iterable[Stage[Any]]) -> list[tuple[Stage[ToLoad], Source]]:
    """The request's files that these stages load, in its order."""
    by_kind = {stage.kind: stage for stage in stages}
    return [(by_kind[source.kind], source) for source in task.request.sources if source.kind in by_kind]


def file_item(db: Connection, stage: Stage[ToLoad], source: Source, series: int = 0) -> Work:
    return stage.item(source.shown, ToLoad(source.path, files.reserve_id(db), series, source.url, source.stamp))


def loaded_files(db: Connection, run_id: int) -> list[LoadedFile]:
    """The run's files that have loaded so far."""
    keys = LoadedFile.__annotations__.keys()
    return [cast(LoadedFile, {key: row[key] for key in keys if key in row}) for row in items.file_results(db, run_id)]


def register(task: Task, db: Connection, given: ToLoad, context: object = "") -> files.File:
    """A file is known by its content, and by any `context` that changes what loading it does."""
    try:
        with given.path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(given.path, f"{error.strerror}; the process that loads it must see it at this path") from None
    return files.register(db, given.file_id, task.item.kind, given.path.name, f"{digest} {context}".strip())


def report(task: Task, file: files.File, counts: dict[str, int]) -> None:
    task.result |= LoadedFile(kind=task.item.kind, file=task.item.key, id=file.id, new=not file.loaded, counts=counts)


def load_once(
    task: Task, given: ToLoad, store: Callable[[Connection, int], dict[str, int]], context: object = ""
) -> None:
    """In one transaction, so that a bad file leaves nothing behind. `store` gets the file's id, and returns counts."""
    with task.finish() as db:
        file = register(task, db, given, context)
        counts = file.counts
        if not file.loaded or file.lacks_keywords:
            verify_local(given.path)
            counts = store(db, file.id)
            files.mark_loaded(db, file.id, counts)
            task.result["articles_loaded"] = counts.get("citations", 0)
        report(task, file, counts)


def _load_from_url(task: Task, url: str, given: ToLoad, load: Load) -> None:
    """The item fetches its own file, so that no shared disk is needed and few files are on disk at once."""
    with task.store.begin() as db:
        known = files.downloaded(db, anonymous(url), given.stamp)
    # Only `ingest` fetches a file again for its keywords: a scheduled run must not download all of PubMed unasked.
    if known and not (known.lacks_keywords and task.run.kind == "ingest"):
        with task.finish():
            report(task, known, known.counts)
        return
    task.store.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = download(url, task.store.settings.home / "downloads", task.progress)
    try:
        load(task, replace(given, path=path))
    except InputError as error:
        path.unlink(missing_ok=True)
        raise InputError(task.item.key, str(error).removeprefix(f"{path}: ")) from None
    path.unlink(missing_ok=True)
    # What loading any other file does can depend on what else is loaded.
    if file_number(path) or (given.stamp and task.item.kind == "mesh"):
        with task.store.begin() as db:
            files.note_download(db, anonymous(url), given.stamp, task.result["id"])
