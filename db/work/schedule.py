"""What the scheduler knows of its source's files and of its own runs."""

from typing import NamedTuple

from pnrelabel.db.sql import Connection, column, execute, lock, records, value
from pnrelabel.db.work import runs

LAST_RUN = "(SELECT max(id) FROM runs WHERE version IS NOT NULL)"


class Loaded(NamedTuple):
    """The content that was last loaded under one name."""

    id: int
    name: str
    sha256: str
    md5: str | None  # unknown if the first release loaded it
    stamp: str | None  # unknown until the scheduler has seen it at the source


def loaded_files(db: Connection) -> dict[str, Loaded]:
    """Those of citations, by name."""
    query = """SELECT DISTINCT ON (name) id, name, split_part(digest, ' ', 1) AS sha256, md5, stamp
               FROM files WHERE kind = 'medline' AND loaded_at IS NOT NULL ORDER BY name, id DESC"""
    return {file.name: file for file in records(db, Loaded, query)}


def note_offered(db: Connection, file_id: int, name: str, stamp: str) -> None:
    """The source has this file's content under this name and stamp."""
    execute(db, "UPDATE files SET name = :name, stamp = :stamp WHERE id = :id", id=file_id, name=name, stamp=stamp)


def skipped(db: Connection) -> set[int]:
    """The numbers of the files that the scheduler passes over."""
    return set(column(db, "SELECT number FROM skipped_files"))


def skip(db: Connection, number: int) -> None:
    execute(db, "INSERT INTO skipped_files (number) VALUES (:number) ON CONFLICT DO NOTHING", number=number)


def stop_skipping(db: Connection, number: int) -> bool:
    """False if it was not skipped."""
    return bool(execute(db, "DELETE FROM skipped_files WHERE number = :number", number=number).rowcount)


def last_run(db: Connection) -> runs.Run | None:
    """The scheduler's unfinished run, or else its newest. Until the commit, nobody else can start one."""
    lock(db, "schedule")
    unfinished = "(SELECT max(id) FROM runs WHERE version IS NOT NULL AND state = 'running')"
    run_id = value(db, f"SELECT coalesce({unfinished}, {LAST_RUN})")
    return None if run_id is None else runs.get(db, run_id)


def free_version(db: Connection, version: str) -> None:
    """Let another run have this version of the source, if one has had it."""
    for run_id in column(db, "SELECT id FROM runs WHERE version = :version", version=version):
        runs.free_version(db, run_id)


def is_overtaken(db: Connection, run_id: int) -> bool:
    """Whether a run on all concepts is published that came later or has seen more, and has ended any hold on it."""
    query = """SELECT EXISTS (SELECT FROM runs WHERE whole AND published_at IS NOT NULL
                                AND (id > :id OR last_part > (SELECT last_part FROM runs WHERE id = :id)))
                  AND NOT EXISTS (SELECT FROM runs WHERE id = :id AND held_since IS NOT NULL)"""
    return bool(value(db, query, id=run_id))


def failing_files(db: Connection) -> list[str]:
    """The paths or URLs that the scheduler's newest run has failed to load."""
    query = f"""SELECT key FROM items WHERE run_id = {LAST_RUN} AND kind IN ('mesh', 'medline') AND state = 'failed'
                ORDER BY id"""
    return column(db, query)


def has_stopped(db: Connection) -> bool:
    """Whether the scheduler's newest run has failed or was cancelled."""
    return bool(value(db, f"SELECT state IN ('failed', 'cancelled') FROM runs WHERE id = {LAST_RUN}"))
