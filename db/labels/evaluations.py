"""What each method said on the pairs of a test, and the measures made from that."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pnrelabel.db.sql import Connection, Jsonb, add_missing, execute, stage, value

PAIR = {"pool_id": "int8", "pmid": "int4", "part": "int4"}


def save_outcomes(db: Connection, rows: Iterable[tuple[int, int, int, bool, list[str]]]) -> None:
    """The pairs that are gold, or positive for a base method."""
    types = PAIR | {"gold": "bool", "bases": "text[]", "probability": "float8"}
    add_missing(db, "outcomes", types, ((*row, 0.0) for row in rows))


def save_probabilities(db: Connection, rows: Iterable[tuple[int, int, int, float]]) -> None:
    stage(db, "probabilities", PAIR | {"probability": "float8"}, rows)
    execute(
        db,
        """INSERT INTO outcomes (pool_id, pmid, part, probability, gold, bases)
           SELECT *, false, '{}' FROM probabilities ORDER BY pool_id, pmid
           ON CONFLICT (pool_id, pmid, part) DO UPDATE SET probability = excluded.probability""",
    )


def outcomes(db: Connection, run_id: int) -> Sequence[Any]:
    query = """SELECT pool_id, gold, bases, probability
               FROM run_pools r JOIN outcomes o USING (pool_id) JOIN articles USING (pmid, part)
               WHERE run_id = :run AND o.part <= r.through ORDER BY pool_id, pmid"""
    return execute(db, query, run=run_id).all()


def save(db: Connection, run_id: int, result: Mapping[str, Any]) -> None:
    execute(db, "INSERT INTO evaluations VALUES (:run, :result)", run=run_id, result=Jsonb(result))


def of_run(db: Connection, run_id: int) -> dict[str, Any] | None:
    result: dict[str, Any] | None = value(db, "SELECT result FROM evaluations WHERE run_id = :run", run=run_id)
    return result


def latest_of_model(db: Connection, model: str) -> dict[str, Any] | None:
    query = "SELECT result FROM evaluations WHERE result->>'model' = :model ORDER BY run_id DESC LIMIT 1"
    result: dict[str, Any] | None = value(db, query, model=model)
    return result


def latest_published(db: Connection) -> dict[str, Any] | None:
    query = """SELECT result FROM evaluations JOIN runs ON id = run_id
               WHERE published_at IS NOT NULL ORDER BY published_at DESC LIMIT 1"""
    result: dict[str, Any] | None = value(db, query)
    return result
