"""Fetch a file in the item that loads it, so that no shared disk is needed and few files are on disk at once."""

from collections.abc import Callable

from pnrelabel.db.corpus import files
from pnrelabel.ingest.citations.series import file_number
from pnrelabel.ingest.remote.download import download
from pnrelabel.ingest.remote.urls import anonymous
from pnrelabel.models.errors import InputError
from pnrelabel.workers.jobs.ingest import report
from pnrelabel.workers.task import Task


def load_from_url(task: Task, load: Callable[[Task], None]) -> None:
    url, stamp = task.payload["url"], task.payload["stamp"]
    with task.store.begin() as db:
        known = files.downloaded(db, anonymous(url), stamp)
    if known:
        with task.finish():
            report(task, known, known.counts)
        return
    task.store.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = download(url, task.store.settings.home / "downloads", task.progress)
    task.payload["path"] = str(path)
    try:
        load(task)
    except InputError as error:
        path.unlink(missing_ok=True)
        raise InputError(task.item.key, str(error).removeprefix(f"{path}: ")) from None
    path.unlink(missing_ok=True)
    # What loading any other file does can depend on what else is loaded.
    if file_number(path) or (stamp and task.item.kind == "mesh"):
        with task.store.begin() as db:
            files.note_download(db, anonymous(url), stamp, task.result["id"])
