"""Examples of the articles that a run recovered."""

from typing import NamedTuple

from pnrelabel.db.sql import Connection, records


class Recovered(NamedTuple):
    concept_ui: str
    concept: str
    pmid: int
    title: str
    score: float


class Sample(NamedTuple):
    concept_ui: str
    run_id: int
    pmid: int
    title: str
    year: int | None
    score: float
    reason: str


def best(db: Connection, run_id: int, concepts: int) -> list[Recovered]:
    """The most certain relabel of each of the concepts that have the most."""
    query = """SELECT concept_ui, concept, pmid, title, score FROM (
                   SELECT DISTINCT ON (concept_ui) * FROM run_labels
                   WHERE run_id = :run AND source = 'relabel' AND concept_ui = ANY(ARRAY(
                       SELECT concept_ui FROM run_pools WHERE run_id = :run
                       ORDER BY relabels DESC, concept_ui LIMIT :concepts))
                   ORDER BY concept_ui, score DESC, pmid) best JOIN articles USING (pmid)
               ORDER BY score DESC"""
    return records(db, Recovered, query, run=run_id, concepts=concepts)


def newest(db: Connection, run_id: int, concepts: list[str], each: int) -> list[Sample]:
    """Each concept's unreviewed relabels with the highest PMIDs. The index gives those without reading the rest."""
    query = """SELECT r.concept_ui, r.run_id, g.* FROM run_pools r, LATERAL (
                   SELECT pmid, title, year, score, reason FROM given_labels g JOIN articles USING (pmid)
                   WHERE (g.run_id, g.pool_id) = (r.run_id, r.pool_id) AND source = 'relabel'
                     AND NOT EXISTS (SELECT FROM reviews w WHERE (w.concept_ui, w.pmid) = (g.concept_ui, g.pmid))
                   ORDER BY pmid DESC LIMIT :each) g
               WHERE r.run_id = :run AND r.concept_ui = ANY(:concepts) ORDER BY r.concept_ui, pmid DESC"""
    return records(db, Sample, query, run=run_id, concepts=concepts, each=each)
