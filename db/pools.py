"""The labels of a run, each with what decides its candidates."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import TypeAdapter

from pnrelabel.db.sql import Connection, copy, execute, records
from pnrelabel.models.candidates import Target

Purpose = Literal["publish", "test"]
TARGET = TypeAdapter(Target)
POOL = "SELECT id, purpose, target, sample FROM pools"


@dataclass(frozen=True, slots=True)
class Pool:
    id: int
    purpose: Purpose
    target: Target
    sample: list[int]  # kept with the first of the pools that share their candidates


def create(db: Connection, run_id: int, purpose: Purpose, targets: Iterable[Target]) -> None:
    rows = ((run_id, purpose, target.label.ui, TARGET.dump_python(target, mode="json")) for target in targets)
    copy(db, "pools", {"run_id": "int4", "purpose": "text", "concept_ui": "text", "target": "jsonb"}, rows)


def of_run(db: Connection, run_id: int, purpose: Purpose | None = None) -> list[Pool]:
    query = f"{POOL} WHERE run_id = :run AND purpose LIKE :purpose ORDER BY id"
    return _pools(execute(db, query, run=run_id, purpose=purpose or "%"))


def get(db: Connection, ids: Collection[int]) -> list[Pool]:
    return _pools(execute(db, f"{POOL} WHERE id = ANY(:ids) ORDER BY id", ids=list(ids)))


def _pools(rows: Iterable[Any]) -> list[Pool]:
    return [Pool(row[0], row[1], TARGET.validate_python(row[2]), row[3] or []) for row in rows]


def save_sample(db: Connection, pool_id: int, sample: list[int]) -> None:
    execute(db, "UPDATE pools SET sample = :sample WHERE id = :id", id=pool_id, sample=sample)


def add_counts(db: Connection, pool_id: int, candidates: int, weak: int, scored: int, relabels: int) -> None:
    execute(
        db,
        """UPDATE pools SET candidates = candidates + :candidates, weak = weak + :weak, scored = scored + :scored,
                            relabels = relabels + :relabels WHERE id = :id""",
        id=pool_id,
        candidates=candidates,
        weak=weak,
        scored=scored,
        relabels=relabels,
    )


def drop_samples(db: Connection, run_id: int) -> None:
    execute(db, "UPDATE pools SET sample = NULL WHERE run_id = :run AND sample IS NOT NULL", run=run_id)


def counts(db: Connection, run_id: int) -> list[dict[str, Any]]:
    """The labels that the run publishes, those with the most relabels first."""
    return records(
        db,
        """SELECT concept_ui, target->'label'->>'name' AS name, target->'label'->>'host_name' AS host,
                  candidates, weak, scored, relabels
           FROM pools WHERE run_id = :run AND purpose = 'publish' ORDER BY relabels DESC, weak DESC, concept_ui""",
        run=run_id,
    )
