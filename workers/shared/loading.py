"""What the stages that load a file have in common: its download, its place in the store, and its report."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from pnrelabel.db.corpus import files, vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import items, schedule
from pnrelabel.db.work.ledger import Work
from pnrelabel.ingest.citations.series import file_number
from pnrelabel.ingest.remote import logins
from pnrelabel.ingest.remote.download import download, published_checksum, verify_local
from pnrelabel.ingest.remote.urls import shown, with_query
from pnrelabel.models.errors import InputError
from pnrelabel.workers.request import Source
from pnrelabel.workers.step import Stage
from pnrelabel.workers.task import Task


@dataclass(frozen=True)
class ToLoad:
    path: Path
    file_id: int  # used unless the store already knows the content
    series: int = 0  # for citations, the file's place in their order
    url: str | None = None  # without a user name, password and query
    stamp: str = ""  # changes with the file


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
    sha256, md5 = hashlib.sha256(), hashlib.md5(usedforsecurity=False)
    kind, name, numbered = task.item.kind, given.path.name, file_number(given.path) is not None
    try:
        with given.path.open("rb") as content:
            while block := content.read(1 << 20):
                sha256.update(block)
                if numbered:
                    md5.update(block)
    except OSError as error:
        raise InputError(given.path, f"{error.strerror}; the process that loads it must see it at this path") from None
    digest = f"{sha256.hexdigest()} {context}".strip()
    if _follows_source(task):
        files.release_if_replaced(db, kind, name, digest)
    file = files.register(db, given.file_id, kind, name, digest, md5.hexdigest() if numbered else None)
    if _follows_source(task):
        schedule.note_offered(db, file.id, name, given.stamp)
    return file


def _follows_source(task: Task) -> bool:
    """Whether a poll has found that the store lacks the citations that the source now has under this name."""
    return task.run.version is not None and task.item.kind == "medline"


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
    reachable = with_query(logins.restored(url, task.store.settings.source), _query(task, url))
    stamp = "" if file_number(given.path) else given.stamp  # a numbered file has a checksum to go by
    with task.store.begin() as db:
        known = files.downloaded(db, shown(url), stamp)
    if known and not _must_fetch_again(task, reachable, known):
        with task.finish() as db:
            if task.item.kind == "mesh":
                vocabularies.note_given(db, known.id, given.file_id)
            report(task, known, known.counts)
        return
    task.store.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = download(reachable, task.store.settings.home / "downloads", task.progress)
    try:
        load(task, replace(given, path=path))
    except InputError as error:
        path.unlink(missing_ok=True)
        raise InputError(task.item.key, str(error).removeprefix(f"{path}: ")) from None
    path.unlink(missing_ok=True)
    # What loading any other file does can depend on what else is loaded.
    if file_number(path) or (given.stamp and task.item.kind == "mesh"):
        with task.store.begin() as db:
            files.note_download(db, shown(url), stamp, task.result["id"])


def _query(task: Task, url: str) -> str:
    """The file is not asked for without the query that it had, since the server might send another."""
    source = next(source for source in task.request.sources if source.url == url)
    if source.query_from is None:
        return ""
    if source.query_from == "source":
        query = logins.source_query(url, task.store.settings.source)
        advice = "a worker or a retry needs it in its own PNRELABEL_SOURCE"
    else:
        query, advice = source.query or logins.given_query(url), "give the command again"
    if not query:
        raise InputError(source.shown, f"the URL's query is not stored with the run, so {advice}")
    return query


def _must_fetch_again(task: Task, url: str, known: files.File) -> bool:
    # Only `ingest` fetches a file again for its keywords: another run must not download all of PubMed unasked.
    if _follows_source(task) or (known.lacks_keywords and task.run.kind == "ingest"):
        return True
    return known.md5 is not None and published_checksum(url, partial(task.progress, 0)) not in (None, known.md5)
