"""The labels as the method gave them, before review, and the articles that it could have given them to."""

from collections.abc import Collection
from typing import NamedTuple

from pnrelabel.db.corpus.articles import GONE
from pnrelabel.db.labels.pools import OF_RUN
from pnrelabel.db.labels.published import POOLS
from pnrelabel.db.sql import Connection, array, column, execute, records

IN_STORE = f"EXISTS (SELECT FROM articles a WHERE a.pmid = g.pmid) AND NOT EXISTS ({GONE} AND pmid = g.pmid)"


class Speaker(NamedTuple):
    """The run and the pool that have a concept's labels."""

    concept_ui: str
    concept: str
    run_id: int
    pool_id: int
    through: int


class Label(NamedTuple):
    source: str
    score: float | None
    reason: str


def speakers(db: Connection, concept_uis: Collection[str], run_id: int | None) -> list[Speaker]:
    """For those of the concepts that the run has, or else that are published."""
    query = f"""SELECT r.concept_ui, concept, run_id, pool_id, through FROM {OF_RUN if run_id else POOLS}
                WHERE purpose = 'publish' AND r.concept_ui = ANY(:concepts) ORDER BY 1"""
    return records(db, Speaker, query, run=run_id, concepts=list(concept_uis))


def labels(db: Connection, speaker: Speaker, pmids: Collection[int] | None) -> dict[int, Label]:
    """By PMID: those of the given articles, or else of all in the store."""
    among = IN_STORE if pmids is None else "pmid = ANY(CAST(:pmids AS int[]))"
    query = f"""SELECT pmid, source, score, reason FROM given_labels g
                WHERE run_id = :run AND pool_id = :pool AND {among}"""
    rows = execute(db, query, run=speaker.run_id, pool=speaker.pool_id, pmids=array(pmids or ()))
    return {pmid: Label(*label) for pmid, *label in rows}


def in_store(db: Connection, pmids: Collection[int]) -> set[int]:
    query = f"SELECT pmid FROM unnest(CAST(:pmids AS int[])) g (pmid) WHERE {IN_STORE}"
    return set(column(db, query, pmids=array(pmids)))


def loaded_after(db: Connection, pmids: Collection[int], through: int) -> set[int]:
    """Those of the articles that the store had in no version at this part."""
    query = """SELECT pmid FROM articles a WHERE pmid = ANY(CAST(:pmids AS int[])) AND part > :through
               AND NOT EXISTS (SELECT FROM article_history h WHERE h.pmid = a.pmid AND h.part <= :through)"""
    return set(column(db, query, pmids=array(pmids), through=through))
