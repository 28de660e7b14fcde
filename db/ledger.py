"""Work items: who holds each, and whether it is done."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pnrelabel.db.sql import Connection, Jsonb, column, copy, execute, records, value

# A holder whose connection has closed is dead, so its lease need not run out first.
ABANDONED = """(state = 'running' AND (
    lease_until < now() OR NOT EXISTS (SELECT FROM pg_stat_get_activity(holder))))"""
READY = f"(state IN ('pending', 'running') AND (state = 'pending' OR {ABANDONED}))"
HELD = "id = :id AND lease = :lease AND state = 'running'"
PLAN = "plan"


@dataclass(frozen=True, slots=True)
class Work:
    kind: str
    key: str
    payload: Mapping[str, Any] = field(default_factory=dict)
    queue: str = "cpu"


@dataclass(frozen=True, slots=True)
class Item:
    id: int
    run_id: int
    kind: str
    key: str
    payload: dict[str, Any]
    attempts: int
    lease: int


class LeaseLostError(Exception):
    """Another worker has taken the item over."""


def add(db: Connection, run_id: int, work: Iterable[Work]) -> None:
    types = {"run_id": "int4", "kind": "text", "key": "text", "queue": "text", "payload": "jsonb"}
    copy(db, "items", types, ((run_id, w.kind, w.key, w.queue, w.payload) for w in work))


def claim(db: Connection, item_id: int, lease_seconds: float) -> Item | None:
    """The attempt is counted now, so that an item that kills its worker runs out of attempts."""
    row = execute(
        db,
        f"""UPDATE items SET state = 'running', attempts = attempts + 1, lease = lease + 1, holder = pg_backend_pid(),
                lease_until = now() + make_interval(secs => :seconds), started_at = now(), sent_at = NULL
            WHERE id = :id AND {READY} RETURNING id, run_id, kind, key, payload, attempts, lease""",
        id=item_id,
        seconds=lease_seconds,
    ).first()
    return Item(*row) if row else None


def ready(db: Connection, run_id: int, queues: Collection[str], limit: int, planning: bool = True) -> list[int]:
    query = f"""SELECT id FROM items WHERE run_id = :run AND queue = ANY(:queues) AND {READY}
                AND (:planning OR kind <> '{PLAN}') ORDER BY id LIMIT :limit"""
    return column(db, query, run=run_id, queues=list(queues), limit=limit, planning=planning)


def renew(db: Connection, item: Item, lease_seconds: float, progress: float, note: str) -> bool:
    return bool(
        execute(
            db,
            f"""UPDATE items SET lease_until = now() + make_interval(secs => :seconds), holder = pg_backend_pid(),
                    progress = :progress, note = :note WHERE {HELD}""",
            id=item.id,
            lease=item.lease,
            seconds=lease_seconds,
            progress=progress,
            note=note,
        ).rowcount
    )


def release(db: Connection, item: Item, error: str | None) -> None:
    """Let the item run again. Without an error, this attempt does not count."""
    execute(
        db,
        f"UPDATE items SET state = 'pending', error = :error, attempts = :attempts WHERE {HELD}",
        id=item.id,
        lease=item.lease,
        error=error,
        attempts=item.attempts - (error is None),
    )


def close(db: Connection, item: Item, result: Mapping[str, Any] | None = None, error: str | None = None) -> None:
    """Mark the item done or failed. The last one of a stage asks for the next stage."""
    stage = value(db, "SELECT stage FROM runs WHERE id = :id AND state = 'running' FOR NO KEY UPDATE", id=item.run_id)
    if not execute(
        db,
        f"""UPDATE items SET state = :state, result = :result, error = :error, finished_at = now(),
                payload = CASE :state WHEN 'done' THEN '{{}}' ELSE payload END WHERE {HELD}""",
        id=item.id,
        lease=item.lease,
        state="failed" if error else "done",
        result=Jsonb(result),
        error=error,
    ).rowcount:
        raise LeaseLostError
    query = "SELECT EXISTS (SELECT FROM items WHERE run_id = :id AND state IN ('pending', 'running'))"
    if stage is not None and not value(db, query, id=item.run_id):
        add(db, item.run_id, [Work(PLAN, str(stage))])


def to_send(db: Connection, empty_queues: Collection[str], resend_after: float) -> list[tuple[int, str]]:
    """Items with no message yet, and those whose message is lost: sent a while ago to a queue that is now empty."""
    rows = execute(
        db,
        f"""UPDATE items SET sent_at = now() WHERE id IN (
                SELECT id FROM items WHERE {READY} AND (
                    sent_at IS NULL OR queue = ANY(:empty) AND sent_at < now() - make_interval(secs => :seconds))
                FOR UPDATE SKIP LOCKED)
            RETURNING id, queue""",
        empty=list(empty_queues),
        seconds=resend_after,
    )
    return sorted((item_id, queue) for item_id, queue in rows)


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
        """SELECT kind, min(queue) AS queue, count(*) AS items,
                  count(*) FILTER (WHERE state = 'done') AS done,
                  count(*) FILTER (WHERE state = 'running') AS running,
                  count(*) FILTER (WHERE state = 'failed') AS failed,
                  sum(CASE state WHEN 'pending' THEN 0 WHEN 'running' THEN progress ELSE 1 END)::float AS progress,
                  coalesce(max(note) FILTER (WHERE state = 'running'), '') AS note,
                  coalesce(extract(epoch FROM max(coalesce(finished_at, now())) - min(started_at)), 0)::float AS seconds
           FROM items WHERE run_id = :run AND kind <> :plan GROUP BY kind ORDER BY min(id)""",
        run=run_id,
        plan=PLAN,
    )
