"""Datasets: the chosen labels, each one's pairs, and the screen that is trained on them."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import TypeAdapter

from pnrelabel.db.computed import folders
from pnrelabel.db.sql import Connection, Jsonb, column, copy, execute, lock, stream, value
from pnrelabel.models.dataset.pairs import LabelPairs
from pnrelabel.models.dataset.summary import DatasetSummary, Role
from pnrelabel.models.label import Label

LABEL = TypeAdapter(Label)
ScreenPart = Literal["vectors", "first_pass", "second_pass"]


@dataclass(frozen=True, slots=True)
class Dataset:
    id: int
    fingerprint: str
    summary: DatasetSummary


def find(db: Connection, fingerprint: str) -> Dataset | None:
    """Until the commit, nobody else can create it."""
    lock(db, fingerprint)
    row = execute(db, "SELECT id, fingerprint, summary FROM datasets WHERE fingerprint = :f", f=fingerprint).first()
    return Dataset(*row) if row else None


def create(db: Connection, fingerprint: str, summary: DatasetSummary, roles: Mapping[Label, Role]) -> Dataset:
    query = "INSERT INTO datasets (fingerprint, summary) VALUES (:fingerprint, :summary) RETURNING id"
    dataset_id = value(db, query, fingerprint=fingerprint, summary=Jsonb(summary))
    rows = ((dataset_id, label.ui, role, LABEL.dump_python(label, mode="json")) for label, role in roles.items())
    copy(db, "dataset_labels", {"dataset_id": "int4", "concept_ui": "text", "role": "text", "label": "jsonb"}, rows)
    return Dataset(dataset_id, fingerprint, summary)


def _labels(db: Connection, dataset_id: int, where: str, **parameters: object) -> list[Label]:
    query = f"SELECT label FROM dataset_labels WHERE dataset_id = :id AND {where} ORDER BY label->>'hosts', concept_ui"
    return [LABEL.validate_python(label) for label in column(db, query, id=dataset_id, **parameters)]


def labels(db: Connection, dataset_id: int, role: Role) -> list[Label]:
    return _labels(db, dataset_id, "role = :role", role=role)


def labels_by_ui(db: Connection, dataset_id: int, concept_uis: list[str]) -> list[Label]:
    return _labels(db, dataset_id, "concept_ui = ANY(:concepts)", concepts=concept_uis)


def without_pairs(db: Connection, dataset_id: int, passes: int) -> list[Label]:
    """Those that lack the signals of so many passes. Test labels need none: they are labelled like any concept."""
    return _labels(db, dataset_id, "role <> 'test' AND passes < :passes", passes=passes)


def save_pairs(db: Connection, dataset_id: int, pairs: LabelPairs, passes: int) -> None:
    arrays, signals = io.BytesIO(), np.array(list(pairs.signals.values()), np.float32)
    names = np.array(list(pairs.signals), bytes)
    np.savez_compressed(arrays, pmids=pairs.pmids, verdicts=[pairs.gold, pairs.hit], names=names, signals=signals)
    query = """UPDATE dataset_labels SET arrays = :arrays, passes = :passes
               WHERE dataset_id = :id AND concept_ui = :concept AND passes < :passes"""
    execute(db, query, id=dataset_id, concept=pairs.label.ui, arrays=arrays.getvalue(), passes=passes)


def pairs(db: Connection, dataset_id: int, role: Role) -> Iterator[LabelPairs]:
    query = "SELECT label, arrays FROM dataset_labels WHERE dataset_id = :id AND role = :role ORDER BY concept_ui"
    for label, data in stream(db, query, id=dataset_id, role=role):
        with np.load(io.BytesIO(data)) as arrays:
            signals = dict(zip(arrays["names"].astype(str).tolist(), arrays["signals"], strict=True))
            gold, hit = arrays["verdicts"]
            yield LabelPairs(LABEL.validate_python(label), arrays["pmids"], gold, hit, signals)


def part(db: Connection, dataset_id: int, name: ScreenPart) -> str | None:
    """The key of the folder that holds this part of the dataset's screen, once it is trained."""
    key: str | None = value(db, f"SELECT {name} FROM datasets WHERE id = :id", id=dataset_id)
    return key


def save_part(db: Connection, dataset_id: int, name: ScreenPart, folder: Path) -> None:
    """If two runs have trained it at once, the first stands, since later parts may already rest on it."""
    execute(db, "SELECT FROM datasets WHERE id = :id FOR NO KEY UPDATE", id=dataset_id)
    if not part(db, dataset_id, name):
        execute(db, f"UPDATE datasets SET {name} = :key WHERE id = :id", id=dataset_id, key=folders.put(db, folder))
