"""Weak labels that were made elsewhere: users' predictions, and those in RetroBM's files."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from pnrelabel.db.sql import Connection, column, copy_aside, execute, mapping
from pnrelabel.models.weak.bases import Verdict


class Predicted(NamedTuple):
    concept_ui: str
    pmid: int
    score: float | None


class Document(NamedTuple):
    pmid: int
    weak_labels: list[str] | None  # None where the file gives none


def _newest(concept: str) -> str:
    """The condition for the rows of a concept, given as an SQL expression, from the last file that has it."""
    return f"concept_ui = {concept} AND file_id = (SELECT max(file_id) FROM predictions WHERE concept_ui = {concept})"


def save(db: Connection, file_id: int, rows: Iterable[Predicted]) -> int:
    copy_aside(db, "new_predictions", {"concept_ui": "text", "pmid": "int4", "score": "float4"}, rows)
    query = """INSERT INTO predictions (file_id, concept_ui, pmid, score)
               SELECT :id, concept_ui, pmid, max(score) FROM new_predictions GROUP BY concept_ui, pmid"""
    return execute(db, query, id=file_id).rowcount


def load(db: Connection, concept_ui: str, pmids: Collection[int]) -> dict[int, Verdict]:
    """By PMID. For each concept, the file that was loaded last counts."""
    query = f"""SELECT pmid, score, 'file: ' || name FROM predictions JOIN files ON files.id = file_id
                WHERE {_newest(":concept")} AND pmid = ANY(:pmids)"""
    rows = execute(db, query, concept=concept_ui, pmids=list(pmids))
    return {pmid: Verdict("imported", score, reason) for pmid, score, reason in rows}


def unused(db: Connection, run_id: int) -> int:
    """Predictions for the run's labels on articles that are not candidates, or not loaded."""
    query = f"""SELECT (SELECT count(*) FROM predictions WHERE {_newest("p.concept_ui")}) - weak FROM run_pools p
                WHERE run_id = :run AND purpose = 'publish'"""
    return sum(column(db, query, run=run_id))


def save_documents(db: Connection, file_id: int, rows: Iterable[Document]) -> None:
    copy_aside(db, "new_documents", {"pmid": "int4", "weak_labels": "text[]"}, rows)
    query = "INSERT INTO retrobm_documents SELECT :id, pmid, weak_labels FROM new_documents ON CONFLICT DO NOTHING"
    execute(db, query, id=file_id)


def weak_labels(db: Connection, file_id: int, pmids: Collection[int]) -> dict[int, list[str]]:
    """PMID -> the descriptors that the generator's own CO found, where the file gives them."""
    query = """SELECT pmid, weak_labels FROM retrobm_documents
               WHERE file_id = :id AND pmid = ANY(:pmids) AND weak_labels IS NOT NULL"""
    return mapping(db, query, id=file_id, pmids=list(pmids))
