"""Work items: who holds each, and whether it is done."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from pnrelabel.db.sql import Connection, Json, Jsonb, column, copy, execute, value

# A holder is a process. Each of its connections has the holder's number in its name.
ME = "split_part(current_setting('application_name'), ' ', 2)::int"
NAME = "'pnrelabel ' || holder"
# A holder with no connection is dead, so its lease need not run out first.
ABANDONED = f"""(state = 'running' AND (
    lease_until < now() OR NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = {NAME})))"""
DUE = "(state = 'pending' AND coalesce(lease_until <= now(), true))"
READY = f"(state IN ('pending', 'running') AND ({DUE} OR {ABANDONED}))"
HELD = "id = :id AND lease = :lease AND state = 'running'"
INTERRUPT = f"""SELECT pg_terminate_backend(pid) FROM items JOIN pg_stat_activity ON application_name = {NAME}
                WHERE items.state = 'running' AND holder <> {ME} AND xact_start IS NOT NULL
                  AND datname = current_database() AND usename = session_user"""
EVICT = f"{INTERRUPT} AND lease_until < now()"
MY_OTHERS = """application_name = current_setting('application_name') AND pid <> pg_backend_pid()
               AND datname = current_database()"""
PLAN = "plan"

Queue = Literal["ingest", "cpu", "gpu"]
QUEUES: tuple[Queue, ...] = get_args(Queue)


@dataclass(frozen=True, slots=True)
class Work:
    """An item that is still to be added."""

    kind: str
    key: str
    payload: Mapping[str, Any] = field(default_factory=dict)
    queue: Queue = "cpu"
    size: int = 0  # in articles or pairs, for a dry run


@dataclass(frozen=True, slots=True)
class Item:
    id: int
    run_id: int
    kind: str
    key: str
    payload: Json
    attempts: int
    lease: int


class LeaseLostError(Exception):
    """Another worker has taken the item over."""


def add(db: Connection, run_id: int, work: Iterable[Work]) -> None:
    types = {"run_id": "int4", "kind": "text", "key": "text", "queue": "text", "payload": "jsonb"}
    copy(db, "items", types, ((run_id, w.kind, w.key, w.queue, w.payload) for w in work))


def claim(db: Connection, item_id: int, lease_seconds: float) -> Item | None:
    """The attempt is counted now, so that an item that kills its worker runs out of attempts."""
    # One statement has one `now()`, so no lease is taken over from a holder that was not evicted.
    row = execute(
        db,
        f"""UPDATE items SET state = 'running', attempts = attempts + 1, lease = lease + 1, holder = {ME},
                lease_until = now() + make_interval(secs => :seconds), started_at = now(), sent_at = NULL
            FROM (SELECT count(ended) FROM ({EVICT}) sessions (ended)) evicted
            WHERE id = :id AND {READY} RETURNING id, run_id, kind, key, payload, attempts, lease""",
        id=item_id,
        seconds=lease_seconds,
    ).first()
    return Item(*row) if row else None


def evict(db: Connection) -> None:
    """End the transactions of processes whose leases have run out. A frozen one would hold its locks for ever."""
    execute(db, EVICT)


def interrupt(db: Connection, run_id: int) -> None:
    """End the transactions of the processes that hold the run's items."""
    execute(db, f"{INTERRUPT} AND run_id = :run", run=run_id)


def is_in_statement(db: Connection, seconds: float) -> bool:
    """Whether the server is working, or waiting for a lock, in a transaction of this process that is that old."""
    query = f"""SELECT EXISTS (SELECT FROM pg_stat_activity WHERE {MY_OTHERS} AND state = 'active'
                    AND wait_event_type IS DISTINCT FROM 'Client' AND xact_start < now() - make_interval(secs => :s))"""
    return bool(value(db, query, s=seconds))


def interrupt_self(db: Connection) -> None:
    """End this process's other transactions."""
    execute(db, f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {MY_OTHERS} AND xact_start IS NOT NULL")


def note_hang(db: Connection, item: Item) -> None:
    execute(db, f"UPDATE items SET hung_at = now() WHERE {HELD}", id=item.id, lease=item.lease)


def ready(db: Connection, run_id: int, queues: Collection[str], limit: int, planning: bool = True) -> list[int]:
    query = f"""SELECT id FROM items WHERE run_id = :run AND queue = ANY(:queues) AND {READY}
                AND (:planning OR kind <> '{PLAN}') ORDER BY id LIMIT :limit"""
    return column(db, query, run=run_id, queues=list(queues), limit=limit, planning=planning)


def renew(db: Connection, item: Item, lease_seconds: float, progress: float, note: str) -> bool:
    return bool(
        execute(
            db,
            f"""UPDATE items SET lease_until = now() + make_interval(secs => :seconds), sent_at = NULL,
                    progress = :progress, note = :note WHERE {HELD}""",
            id=item.id,
            lease=item.lease,
            seconds=lease_seconds,
            progress=progress,
            note=note,
        ).rowcount
    )


def release(db: Connection, item: Item, error: str | None = None, delay: float = 0) -> None:
    """Let the item run again after `delay` seconds."""
    query = f"""UPDATE items SET state = 'pending', error = :error, sent_at = NULL,
                    lease_until = now() + make_interval(secs => :delay) WHERE {HELD}"""
    execute(db, query, id=item.id, lease=item.lease, error=error, delay=delay)


def note_headway(db: Connection, item: Item) -> None:
    """The item has stored work to go on from, so earlier attempts say nothing against it."""
    execute(db, f"UPDATE items SET attempts = 1 WHERE {HELD}", id=item.id, lease=item.lease)


def refund(db: Connection, item: Item) -> None:
    """Do not count this attempt, even if another worker has the item by now."""
    query = "UPDATE items SET attempts = attempts - 1 WHERE id = :id AND attempts > 0 AND state <> 'done'"
    execute(db, query, id=item.id)


def take_back(db: Connection, holders: Collection[int]) -> None:
    """Free the items of processes that the caller has stopped. Those attempts do not count."""
    query = """UPDATE items SET state = 'pending', attempts = attempts - 1, lease_until = NULL, sent_at = NULL
               WHERE state = 'running' AND holder = ANY(CAST(:holders AS int[]))"""
    execute(db, query, holders=list(holders))


def close(db: Connection, item: Item, result: Mapping[str, Any] | None = None, error: str | None = None) -> None:
    """Mark the item done or failed. The last one of a step asks for the next step to be planned."""
    state = value(db, "SELECT state FROM runs WHERE id = :id FOR NO KEY UPDATE", id=item.run_id)
    if not execute(
        db,
        f"""UPDATE items SET state = :state, result = :result, error = :error, finished_at = clock_timestamp(),
                payload = CASE :state WHEN 'done' THEN '{{}}' ELSE payload END WHERE {HELD}""",
        id=item.id,
        lease=item.lease,
        state="done" if error is None else "failed",
        result=Jsonb(result),
        error=error,
    ).rowcount:
        raise LeaseLostError
    if state == "running":
        _plan_if_idle(db, item.run_id)


def _plan_if_idle(db: Connection, run_id: int) -> None:
    query = "SELECT id FROM items WHERE run_id = :id AND state IN ('pending', 'running') ORDER BY id DESC LIMIT 1"
    if not value(db, query, id=run_id):
        last = value(db, "SELECT max(id) FROM items WHERE run_id = :id", id=run_id)
        add(db, run_id, [Work(PLAN, f"after {last}")])


def cancel(db: Connection, run_id: int) -> None:
    interrupt(db, run_id)  # a cancelled item has no lease to run out
    execute(
        db, "UPDATE items SET state = 'cancelled' WHERE run_id = :id AND state IN ('pending', 'running')", id=run_id
    )


def reopen(db: Connection, run_id: int) -> None:
    """Give the run's failed and cancelled items their attempts back."""
    execute(db, f"DELETE FROM items WHERE run_id = :id AND kind = '{PLAN}' AND state <> 'done'", id=run_id)
    execute(
        db,
        """UPDATE items SET state = 'pending', attempts = 0, error = NULL, lease_until = NULL, sent_at = NULL,
               finished_at = NULL, created_at = now() WHERE run_id = :id AND state IN ('failed', 'cancelled')""",
        id=run_id,
    )
    _plan_if_idle(db, run_id)
