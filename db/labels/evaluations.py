"""What each method said on the pairs of a test, and the measures made from that."""

from collections.abc import Iterable
from typing import NamedTuple

from pnrelabel.db.labels.questions import Answer
from pnrelabel.db.sql import Connection, Jsonb, add_missing, copy_aside, execute, records, value
from pnrelabel.models.quality.results import Evaluation, support

PAIR = {"pool_id": "int8", "pmid": "int4", "part": "int4"}


class Outcome(NamedTuple):
    pool_id: int
    pmid: int
    part: int
    gold: bool
    bases: list[str]  # the base methods that call the pair positive
    probability: float = 0.0  # until the model has answered


def save_outcomes(db: Connection, rows: Iterable[Outcome]) -> None:
    """The pairs that are gold, or positive for a base method."""
    add_missing(db, "outcomes", PAIR | {"gold": "bool", "bases": "text[]", "probability": "float8"}, rows)


def save_probabilities(db: Connection, rows: Iterable[Answer]) -> None:
    copy_aside(db, "probabilities", PAIR | {"probability": "float8"}, (row[:4] for row in rows))
    execute(
        db,
        """INSERT INTO outcomes (pool_id, pmid, part, probability, gold, bases)
           SELECT *, false, '{}' FROM probabilities ORDER BY pool_id, pmid
           ON CONFLICT (pool_id, pmid, part) DO UPDATE SET probability = excluded.probability""",
    )


def outcomes(db: Connection, run_id: int) -> list[Outcome]:
    query = """SELECT pool_id, pmid, part, gold, bases, probability
               FROM run_pools r JOIN outcomes o USING (pool_id) JOIN article_history a USING (pmid, part)
               WHERE run_id = :run AND o.part <= r.through AND a.until > r.through ORDER BY pool_id, pmid"""
    return records(db, Outcome, query, run=run_id)


def lacks_articles(db: Connection, run_id: int) -> bool:
    """Whether records that the run saw may have been replaced since, and not kept."""
    query = """SELECT EXISTS (SELECT FROM runs, corpus, revisions v
                              WHERE runs.id = :run AND v.part > last_part AND v.part <= kept_from)"""
    return bool(value(db, query, run=run_id))


def save(db: Connection, run_id: int, result: Evaluation) -> None:
    execute(db, "INSERT INTO evaluations VALUES (:run, :result)", run=run_id, result=Jsonb(result))


def of_run(db: Connection, run_id: int) -> Evaluation | None:
    return _first(db, "WHERE run_id = :run", run=run_id)


def latest_of_model(db: Connection, model: str) -> Evaluation | None:
    return _first(db, "WHERE result->>'model' = :model ORDER BY run_id DESC", model=model)


def latest_published(db: Connection) -> Evaluation | None:
    """Of a run on all concepts, if there is one, since a small run must not become the standard for them all."""
    return _first(db, "JOIN runs ON id = run_id WHERE published_at IS NOT NULL ORDER BY whole DESC, published_at DESC")


def _first(db: Connection, which: str, **parameters: object) -> Evaluation | None:
    result: Evaluation | None = value(db, f"SELECT result FROM evaluations {which} LIMIT 1", **parameters)
    if result and "labels_with_gold" not in result:  # stored by an earlier release
        return {**result, **support([row["gold"] for row in result["per_label"]])}
    return result
