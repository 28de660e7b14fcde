"""Pairs that are in doubt, and wait for the encoder."""

from collections.abc import Iterable
from typing import NamedTuple

from pnrelabel.db.sql import Connection, binary_rows, copy, execute

IN_RANGE = "q.run_id = :run AND q.pmid BETWEEN :first AND :last"


class Question(NamedTuple):
    pmid: int
    pool_id: int
    part: int
    digest: int
    screened: float  # the screen's logit
    hit: str | None  # why CO finds the label, if it does


class Answer(NamedTuple):
    pool_id: int
    pmid: int
    part: int
    probability: float
    hit: str | None


class Range(NamedTuple):
    """The questions on the articles from one PMID to another."""

    first: int
    last: int
    questions: int


def save(db: Connection, run_id: int, rows: Iterable[Question]) -> int:
    types = {"run_id": "int4", "pmid": "int4", "pool_id": "int8", "part": "int4", "digest": "int8"}
    return copy(db, "questions", types | {"screened": "float4", "hit": "text"}, ((run_id, *row) for row in rows))


def ranges(db: Connection, run_id: int, size: int) -> list[Range]:
    """Each has about `size` questions, and all those of an article are in one."""
    execute(db, "ANALYZE questions")
    query = """SELECT min(pmid), max(pmid), count(*) FROM (
                   SELECT pmid, (rank() OVER (ORDER BY pmid) - 1) / :size AS n
                   FROM questions WHERE run_id = :run) ranked
               GROUP BY n ORDER BY n"""
    return list(map(Range._make, binary_rows(db, query, run=run_id, size=size)))


def load(db: Connection, run_id: int, first: int, last: int) -> list[Question]:
    query = (
        f"SELECT pmid, pool_id, part, digest, screened, hit FROM questions q WHERE {IN_RANGE} ORDER BY pmid, pool_id"
    )
    return list(map(Question._make, binary_rows(db, query, run=run_id, first=first, last=last)))


def drop(db: Connection, run_id: int, first: int, last: int) -> None:
    execute(db, f"DELETE FROM questions q WHERE {IN_RANGE}", run=run_id, first=first, last=last)
