"""Datasets: the chosen labels, and each one's PN pairs."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from pydantic import TypeAdapter

from pnrelabel.db.sql import Connection, Jsonb, column, copy, execute, lock, stream, value
from pnrelabel.models.dataset.pairs import LabelPairs
from pnrelabel.models.dataset.summary import DatasetSummary, Role
from pnrelabel.models.label import Label

LABEL = TypeAdapter(Label)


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


def without_pairs(db: Connection, dataset_id: int) -> list[Label]:
    """Test labels need none: they are labelled like any concept."""
    return _labels(db, dataset_id, "role <> 'test' AND arrays IS NULL")


def save_pairs(db: Connection, dataset_id: int, pairs: LabelPairs) -> None:
    arrays = io.BytesIO()
    np.savez(arrays, pmids=pairs.pmids, missed=pairs.missed, signals=pairs.signals, co=[pairs.co_hits, pairs.co_wrong])
    query = "UPDATE dataset_labels SET arrays = :arrays WHERE dataset_id = :id AND concept_ui = :concept"
    execute(db, query, id=dataset_id, concept=pairs.label.ui, arrays=arrays.getvalue())


def pairs(db: Connection, dataset_id: int, role: Role) -> Iterator[LabelPairs]:
    query = "SELECT label, arrays FROM dataset_labels WHERE dataset_id = :id AND role = :role ORDER BY concept_ui"
    for label, data in stream(db, query, id=dataset_id, role=role):
        with np.load(io.BytesIO(data)) as arrays:
            columns = arrays["pmids"], arrays["missed"], arrays["signals"]
            yield LabelPairs(LABEL.validate_python(label), *columns, *arrays["co"].tolist())
