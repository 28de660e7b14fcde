"""Signs of life from the long-running processes: workers and the scheduler."""

from collections.abc import Collection
from typing import NamedTuple

from pnrelabel.db.sql import Connection, column, execute, records


class Worker(NamedTuple):
    name: str
    queues: list[str]


def announce(db: Connection, name: str, queues: Collection[str], seconds: float) -> None:
    """The worker counts as alive for that long."""
    execute(db, "DELETE FROM workers WHERE alive_until < now() - interval '1 day'")
    execute(
        db,
        """INSERT INTO workers VALUES (:name, :queues, now() + make_interval(secs => :seconds))
           ON CONFLICT (name) DO UPDATE SET queues = excluded.queues, alive_until = excluded.alive_until""",
        name=name,
        queues=list(queues),
        seconds=seconds,
    )


def workers(db: Connection) -> list[Worker]:
    return records(db, Worker, "SELECT name, queues FROM workers WHERE alive_until > now() ORDER BY name")


def unserved(db: Connection, run_id: int, queues: Collection[str]) -> list[str]:
    """The queues in which the run has items, and which no worker serves."""
    query = """SELECT q FROM unnest(CAST(:queues AS text[])) q
               WHERE NOT EXISTS (SELECT FROM workers WHERE q = ANY(queues) AND alive_until > now())
                 AND EXISTS (SELECT FROM items WHERE run_id = :run AND queue = q AND state IN ('pending', 'running'))"""
    return column(db, query, run=run_id, queues=list(queues))


def note_poll(db: Connection, source: str, every_seconds: float, error: str | None, missing: int | None = 0) -> None:
    """`missing` counts the files in the source's gaps. A poll that could not tell gives None."""
    execute(
        db,
        """INSERT INTO polls AS old VALUES (:source, :every, now(), CASE WHEN :good THEN now() END, :error,
               coalesce(CAST(:missing AS int), 0))
           ON CONFLICT (source) DO UPDATE SET every_seconds = excluded.every_seconds, polled_at = now(),
               succeeded_at = coalesce(excluded.succeeded_at, old.succeeded_at), error = excluded.error,
               missing_files = coalesce(CAST(:missing AS int), old.missing_files)""",
        source=source,
        every=every_seconds,
        good=error is None,
        error=error,
        missing=missing,
    )
