"""Runs: what was asked for, what its steps have found, and how it ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pnrelabel.db.sql import Connection, Json, Jsonb, execute, lock, records, value
from pnrelabel.db.work import ledger
from pnrelabel.models.errors import NotFoundError, UsageError

State = Literal["running", "done", "held", "failed", "cancelled"]
Kind = Literal["ingest", "dataset", "train", "relabel", "evaluate", "run"]

# Two of a run's facts, for queries on `runs`.
MESH_YEAR = "(facts#>>'{mesh,year}')::int"
MODEL = "coalesce(facts#>>'{relabeler,model}', facts#>>'{trained,model}')"


@dataclass(frozen=True, slots=True)
class Run:
    id: int
    kind: Kind
    key: str
    request: Json
    facts: Json
    steps: list[str]  # by name, as they were when it began
    step: str | None  # the one that was planned last
    state: State
    error: str | None
    version: str | None
    whole: bool | None  # whether it replaces every label; None until it has labels
    published: bool

    @property
    def planned_steps(self) -> list[str]:
        return self.steps[: self.steps.index(self.step) + 1] if self.step else []

    @property
    def later_steps(self) -> list[str]:
        return self.steps[len(self.planned_steps) :]


class Listed(NamedTuple):
    id: int
    kind: Kind
    state: State
    error: str | None
    scheduled: bool
    published: bool  # some of its labels are visible
    mesh_year: int | None
    model: str | None
    started_at: str
    seconds: int


def _find(db: Connection, where: str, **parameters: object) -> Run | None:
    """The newest run that meets the condition."""
    columns = "id, kind, key, request, facts, steps, step, state, error, version, whole, published_at IS NOT NULL"
    row = execute(db, f"SELECT {columns} FROM runs WHERE {where} ORDER BY id DESC LIMIT 1", **parameters).first()
    return Run(*row) if row else None


def get(db: Connection, run_id: int) -> Run:
    if run := _find(db, "id = :id", id=run_id):
        return run
    raise NotFoundError(f"there is no run {run_id}")


def may_be_pruned(db: Connection, run_id: int) -> bool:
    """Whether there is no such run, but a later one."""
    query = "SELECT min(id) > :id FROM runs WHERE id >= :id"
    return bool(value(db, query, id=run_id))


def with_labels(db: Connection, run_id: int) -> Run:
    if (run := get(db, run_id)).whole is not None:
        return run
    raise UsageError(f"run {run_id} ({run.kind}, {run.state}) has no labels")


def running(db: Connection, key: str) -> Run | None:
    """The unfinished run for this request. Until the commit, nobody else can start one."""
    lock(db, f"run {key}")
    return _find(db, "key = :key AND state = 'running'", key=key)


def has_all_files_of(db: Connection, run_id: int, other_id: int) -> bool:
    query = "SELECT own.file_ids @> other.file_ids FROM runs own, runs other WHERE own.id = :own AND other.id = :other"
    return bool(value(db, query, own=run_id, other=other_id))


def last_training(db: Connection, recipe: Mapping[str, Any], matching: str) -> Run | None:
    """The last `run` that trained a model with these settings and this CO."""
    where = """kind = 'run' AND facts ? 'trained' AND facts ? 'dataset' AND facts#>>'{matching,signature}' = :matching
               AND (request->'recipe') - ARRAY['name', 'decision', 'retro', 'dbm'] = :recipe"""
    return _find(db, where, recipe=Jsonb(recipe), matching=matching)


def start(db: Connection, kind: Kind, key: str, request: Json, steps: Sequence[str], version: str | None = None) -> int:
    query = """INSERT INTO runs (kind, key, request, steps, version)
               VALUES (:kind, :key, :request, :steps, :version) RETURNING id"""
    run_id = int(value(db, query, kind=kind, key=key, request=Jsonb(request), steps=list(steps), version=version))
    ledger.add(db, run_id, [ledger.Work(ledger.PLAN, "first")])
    return run_id


def rehearse(db: Connection, kind: Kind, request: Json, steps: Sequence[str]) -> Run:
    """A run for a transaction that will be rolled back. It uses up no number."""
    query = "INSERT INTO runs (id, kind, key, request, steps) VALUES (0, :kind, '', :request, :steps)"
    execute(db, query, kind=kind, request=Jsonb(request), steps=list(steps))
    return get(db, 0)


def state(db: Connection, run_id: int) -> State:
    found: State | None = value(db, "SELECT state FROM runs WHERE id = :id", id=run_id)
    return found or get(db, run_id).state


def step(db: Connection, run_id: int) -> str | None:
    name: str | None = value(db, "SELECT step FROM runs WHERE id = :id", id=run_id)
    return name


def advance(db: Connection, run_id: int, step: str | None, facts: Json) -> None:
    query = "UPDATE runs SET step = :step, facts = :facts WHERE id = :id"
    execute(db, query, id=run_id, step=step, facts=Jsonb(facts))


def note_files(db: Connection, run_id: int, file_ids: list[int]) -> None:
    execute(db, "UPDATE runs SET file_ids = CAST(:ids AS int[]) WHERE id = :id", id=run_id, ids=file_ids)


def note_labels(db: Connection, run_id: int, whole: bool) -> None:
    execute(db, "UPDATE runs SET whole = :whole WHERE id = :id", id=run_id, whole=whole)


def end(db: Connection, run_id: int, state: State, why: str | None = None, was: State = "running") -> bool:
    query = """UPDATE runs SET state = :state, error = :why, finished_at = coalesce(finished_at, now())
               WHERE id = :id AND state = :was"""
    has_ended = bool(execute(db, query, id=run_id, state=state, why=why, was=was).rowcount)
    if has_ended:
        _forget_queries(db, run_id)
    return has_ended


def _forget_queries(db: Connection, run_id: int) -> None:
    """A URL's query can hold a secret. The run's key goes too: it is a hash against which that could be guessed."""
    execute(
        db,
        """UPDATE runs SET key = 'run ' || id, request = jsonb_set(request, '{sources}', (
               SELECT jsonb_agg(source - 'query' ORDER BY place)
               FROM jsonb_array_elements(request->'sources') WITH ORDINALITY given (source, place)))
           WHERE id = :id AND jsonb_path_exists(request, '$.sources[*].query ? (@ != "")')""",
        id=run_id,
    )


def cancel(db: Connection, run_id: int, why: str) -> bool:
    """False if it had ended. Whoever holds one of its items can no longer commit it."""
    if cancelled := end(db, run_id, "cancelled", why):
        ledger.cancel(db, run_id)
    return cancelled


def free_version(db: Connection, run_id: int) -> None:
    """Let the scheduler start another run for the same version of its source."""
    execute(db, "UPDATE runs SET version = version || ' given up by ' || id WHERE id = :id", id=run_id)


def retry(db: Connection, run: Run) -> None:
    """Go on from where it failed or was cancelled. What is done stays done."""
    if twin := running(db, run.key):
        raise UsageError(f"run {twin.id} is already doing the same")
    query = """UPDATE runs SET state = 'running', error = NULL, finished_at = NULL
               WHERE id = :id AND state IN ('failed', 'cancelled')"""
    if not execute(db, query, id=run.id).rowcount:
        raise UsageError(f"run {run.id} is {state(db, run.id)}; only a failed or cancelled run can be retried")
    ledger.reopen(db, run.id)


def recent(db: Connection, limit: int) -> list[Listed]:
    """Every unfinished run, and the latest ones."""
    return records(
        db,
        Listed,
        f"""SELECT id, kind, state, error, version IS NOT NULL AS scheduled,
                  EXISTS (SELECT FROM published WHERE run_id = id) AS published,
                  {MESH_YEAR} AS mesh_year, {MODEL} AS model,
                  to_json(date_trunc('second', started_at)) AS started_at,
                  round(extract(epoch FROM coalesce(finished_at, now()) - started_at))::int AS seconds
           FROM runs WHERE state = 'running' OR id IN (SELECT id FROM runs ORDER BY id DESC LIMIT :limit)
           ORDER BY id DESC""",
        limit=limit,
    )
