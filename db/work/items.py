"""What a run's items have done so far."""

from typing import Any

from pnrelabel.db.sql import Connection, column, records, value
from pnrelabel.db.work.ledger import PLAN

SHARE_DONE = "CASE WHEN state = 'running' THEN progress::float ELSE (state IN ('done', 'failed'))::int END"


def failed(db: Connection, run_id: int) -> list[dict[str, Any]]:
    query = "SELECT kind, key, queue, attempts, error FROM items WHERE run_id = :run AND state = 'failed' ORDER BY id"
    return records(db, query, run=run_id)


def pace(db: Connection, kind: str, unit: str, model: str | None = None) -> float | None:
    """Seconds for each `unit` of the results of the latest items of this kind that did any."""
    query = """SELECT sum(extract(epoch FROM finished_at - started_at))::float / sum(units) FROM (
                   SELECT i.started_at, i.finished_at, (result->>:unit)::bigint AS units
                   FROM items i JOIN runs r ON r.id = run_id
                   WHERE i.kind = :kind AND (result->>:unit)::bigint > 0
                     AND coalesce(r.facts->>'model' = :model, CAST(:model AS text) IS NULL)
                   ORDER BY i.id DESC LIMIT 200) latest"""
    seconds: float | None = value(db, query, kind=kind, unit=unit, model=model)
    return seconds


def results(db: Connection, run_id: int, kind: str) -> list[Any]:
    query = "SELECT result FROM items WHERE run_id = :run AND kind = :kind AND state = 'done' ORDER BY id"
    return column(db, query, run=run_id, kind=kind)


def errors(db: Connection, run_id: int) -> list[str]:
    query = "SELECT error FROM items WHERE run_id = :run AND state = 'failed' GROUP BY error ORDER BY min(id)"
    return column(db, query, run=run_id)


def progress(db: Connection, run_id: int) -> list[dict[str, Any]]:
    """One row for each kind of item, in the order in which they began."""
    return records(
        db,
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
