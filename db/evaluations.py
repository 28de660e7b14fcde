"""What each method said on the pairs of a test, and the measures made from that."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pnrelabel.db.sql import Connection, Jsonb, copy, execute, value

OUTCOME = {"pool_id": "int8", "pmid": "int4", "gold": "bool", "bases": "text[]", "probability": "float8"}


def save_outcomes(db: Connection, rows: Iterable[tuple[int, int, bool, list[str], float]]) -> None:
    copy(db, "outcomes", OUTCOME, rows)


def outcomes(db: Connection, pool_ids: list[int]) -> Sequence[Any]:
    query = "SELECT pool_id, gold, bases, probability FROM outcomes WHERE pool_id = ANY(:ids) ORDER BY pool_id, pmid"
    return execute(db, query, ids=pool_ids).all()


def save(db: Connection, run_id: int, result: Mapping[str, Any]) -> None:
    execute(db, "INSERT INTO evaluations VALUES (:run, :result)", run=run_id, result=Jsonb(result))


def of_run(db: Connection, run_id: int) -> dict[str, Any] | None:
    result: dict[str, Any] | None = value(db, "SELECT result FROM evaluations WHERE run_id = :run", run=run_id)
    return result


def latest_of_model(db: Connection, model: str) -> dict[str, Any] | None:
    query = "SELECT result FROM evaluations WHERE result->>'model' = :model ORDER BY run_id DESC LIMIT 1"
    result: dict[str, Any] | None = value(db, query, model=model)
    return result
