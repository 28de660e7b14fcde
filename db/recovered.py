"""Examples of the articles that a run recovered."""

from typing import Any

from pnrelabel.db.sql import Connection, records


def best(db: Connection, run_id: int, concepts: int) -> list[dict[str, Any]]:
    """The most certain relabel of each of the concepts that have the most."""
    query = """SELECT concept_ui, concept, pmid, title, score FROM (
                   SELECT DISTINCT ON (concept_ui) * FROM run_labels
                   WHERE run_id = :run AND source = 'relabel' AND concept_ui = ANY(ARRAY(
                       SELECT concept_ui FROM run_pools WHERE run_id = :run
                       ORDER BY relabels DESC, concept_ui LIMIT :concepts))
                   ORDER BY concept_ui, score DESC, pmid) best JOIN articles USING (pmid)
               ORDER BY score DESC"""
    return records(db, query, run=run_id, concepts=concepts)
