"""The labels that the method gives to a pool's articles. The view `labels` shows those that are published."""

from collections.abc import Iterable
from typing import NamedTuple

from pnrelabel.db.sql import Connection, add_missing

ANNOTATION = {"pool_id": "int8", "pmid": "int4", "part": "int4", "source": "text", "score": "float4", "reason": "text"}


class Annotation(NamedTuple):
    pool_id: int
    pmid: int
    part: int
    source: str
    score: float | None
    reason: str


def save(db: Connection, rows: Iterable[Annotation]) -> int:
    """The first label of a pair stands, and weak labels come first."""
    return add_missing(db, "annotations", ANNOTATION, rows)
