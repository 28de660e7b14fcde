"""What a run's items have done so far."""

from typing import NamedTuple

from pnrelabel.db.sql import Connection, Json, column, records, value
from pnrelabel.db.work.ledger import PLAN
from pnrelabel.db.work.runs import MODEL

SHARE_DONE = "CASE WHEN state = 'running' THEN progress::float ELSE (state IN ('done', 'failed'))::int END"


class Failed(NamedTuple):
    kind: str
    key: str
    queue: str
    attempts: int
    error: str


class StageProgress(NamedTuple):
    """How far the items of one kind are."""

    kind: str
    queue: str
    items: int
    done: int
    running: int
    failed: int
    progress: float  # in items; a running one counts by its share
    note: str
    seconds: float


def failed(db: Connection, run_id: int) -> list[Failed]:
    query = "SELECT kind, key, queue, attempts, error FROM items WHERE run_id = :run AND state = 'failed' ORDER BY id"
    return records(db, Failed, query, run=run_id)


def pace(db: Connection, kind: str, unit: str, model: str | None = None) -> float | None:
    """Seconds for each `unit` of the results of the latest items of this kind that did any."""
    query = f"""SELECT sum(extract(epoch FROM finished_at - started_at))::float / sum(units) FROM (
                   SELECT i.started_at, i.finished_at, (result->>:unit)::bigint AS units
                   FROM items i JOIN runs r ON r.id = run_id
                   WHERE i.kind = :kind AND (result->>:unit)::bigint > 0
                     AND coalesce({MODEL} = :model, CAST(:model AS text) IS NULL)
                   ORDER BY i.id DESC LIMIT 200) latest"""
    seconds: float | None = value(db, query, kind=kind, unit=unit, model=model)
    return seconds


def results(db: Connection, run_id: int, kind: str) -> list[Json]:
    query = "SELECT result FROM items WHERE run_id = :run AND kind = :kind AND state = 'done' ORDER BY id"
    return column(db, query, run=run_id, kind=kind)


def file_results(db: Connection, run_id: int) -> list[Json]:
    """Those of the items that have loaded a file."""
    query = """SELECT result FROM items
               WHERE run_id = :run AND queue = 'ingest' AND state = 'done' AND result ? 'file' ORDER BY id"""
    return column(db, query, run=run_id)


def errors(db: Connection, run_id: int) -> list[str]:
    query = "SELECT error FROM items WHERE run_id = :run AND state = 'failed' GROUP BY error ORDER BY min(id)"
    return column(db, query, run=run_id)


def progress(db: Connection, run_id: int) -> list[StageProgress]:
    """In the order in which the stages began."""
    return records(
        db,
        StageProgress,
        f"""SELECT kind, min(queue) AS queue, count(*) AS items,
                  count(*) FILTER (WHERE state = 'done') AS done,
                  count(*) FILTER (WHERE state = 'running') AS running,
                  count(*) FILTER (WHERE state = 'failed') AS failed,
                  sum({SHARE_DONE}) AS progress,
                  coalesce(max(note) FILTER (WHERE state = 'running'), '') AS note,
                  coalesce(extract(epoch FROM max(coalesce(finished_at, now())) - min(started_at)), 0)::float AS seconds
           FROM items WHERE run_id = :run AND kind <> :plan GROUP BY kind ORDER BY min(id)""",
        run=run_id,
        plan=PLAN,
    )
