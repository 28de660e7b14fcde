"""Runs: what was asked for, what its stages have found, and how it ended."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pnrelabel.db import ledger
from pnrelabel.db.sql import Connection, Jsonb, execute, lock, records, value
from pnrelabel.models.errors import NotFoundError


@dataclass(frozen=True, slots=True)
class Run:
    id: int
    kind: str
    request: dict[str, Any]
    facts: dict[str, Any]
    stage: int
    state: str
    error: str | None


def running(db: Connection, key: str) -> Run | None:
    """The unfinished run for this request. Until the commit, nobody else can start one."""
    lock(db, f"run {key}")
    run_id = value(db, "SELECT id FROM runs WHERE key = :key AND state = 'running'", key=key)
    return get(db, run_id) if run_id else None


def start(db: Connection, kind: str, key: str, request: Mapping[str, Any]) -> int:
    query = "INSERT INTO runs (kind, key, request) VALUES (:kind, :key, :request) RETURNING id"
    run_id = int(value(db, query, kind=kind, key=key, request=Jsonb(request)))
    ledger.add(db, run_id, [ledger.Work(ledger.PLAN, "0")])
    return run_id


def get(db: Connection, run_id: int) -> Run:
    row = execute(
        db, "SELECT id, kind, request, facts, stage, state, error FROM runs WHERE id = :id", id=run_id
    ).first()
    if row is None:
        raise NotFoundError(f"there is no run {run_id}")
    return Run(*row)


def state(db: Connection, run_id: int) -> str:
    return str(value(db, "SELECT state FROM runs WHERE id = :id", id=run_id))


def advance(db: Connection, run_id: int, stage: int, facts: Mapping[str, Any]) -> None:
    query = "UPDATE runs SET stage = :stage, facts = :facts WHERE id = :id"
    execute(db, query, id=run_id, stage=stage, facts=Jsonb(facts))


def end(db: Connection, run_id: int, error: str | None = None) -> None:
    query = "UPDATE runs SET state = :state, error = :error, finished_at = now() WHERE id = :id"
    execute(db, query, id=run_id, state="failed" if error else "done", error=error)


def abandon(db: Connection, run_id: int, why: str) -> None:
    end(db, run_id, why)
    query = "UPDATE items SET state = 'failed', error = :why WHERE run_id = :id AND state IN ('pending', 'running')"
    execute(db, query, id=run_id, why=why)


def recent(db: Connection, limit: int) -> list[dict[str, Any]]:
    """Every unfinished run, and the latest ones."""
    return records(
        db,
        """SELECT id, kind, state, error, to_json(date_trunc('second', started_at)) AS started_at,
                  round(extract(epoch FROM coalesce(finished_at, now()) - started_at))::int AS seconds
           FROM runs WHERE state = 'running' OR id IN (SELECT id FROM runs ORDER BY id DESC LIMIT :limit)
           ORDER BY id DESC""",
        limit=limit,
    )
