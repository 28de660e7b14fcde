"""The labels that runs gave, and which of them are published."""

from collections.abc import Iterable, Iterator
from typing import Any

from pnrelabel.db.sql import Connection, copy, execute, lock, mapping, records, stream, value

ANNOTATION = {
    "run_id": "int4",
    "concept_ui": "text",
    "pmid": "int4",
    "source": "text",
    "score": "float4",
    "reason": "text",
}
# The join with `articles` takes a deleted citation's labels away with it.
VISIBLE = """annotations n JOIN articles a USING (pmid)
    JOIN pools p ON (p.run_id, p.purpose, p.concept_ui) = (n.run_id, 'publish', n.concept_ui)"""
PUBLISHED = "(n.concept_ui, n.run_id) IN (SELECT concept_ui, run_id FROM published)"
NAME = "p.target->'label'->>'name' AS concept"
EXPORTED = ("concept_ui", "pmid", "source", "score", "concept", "descriptor_ui", "reason")


def save(db: Connection, rows: Iterable[tuple[int, str, int, str, float | None, str]]) -> None:
    copy(db, "annotations", ANNOTATION, rows)


def publish(db: Connection, run_id: int, replace_all: bool) -> None:
    """A run on some labels replaces only theirs."""
    lock(db, "published")
    if replace_all:
        execute(db, "DELETE FROM published")
    execute(
        db,
        """INSERT INTO published SELECT concept_ui, run_id FROM pools WHERE run_id = :run AND purpose = 'publish'
           ON CONFLICT (concept_ui) DO UPDATE SET run_id = excluded.run_id""",
        run=run_id,
    )
    execute(db, "ANALYZE annotations, published, pools")


def latest_published_run(db: Connection) -> int | None:
    run_id: int | None = value(db, "SELECT max(run_id) FROM published")
    return run_id


def published_year(db: Connection) -> int | None:
    query = "SELECT (facts->>'mesh_year')::int FROM runs WHERE id = :id"
    year: int | None = value(db, query, id=latest_published_run(db))
    return year


def published_counts(db: Connection) -> dict[str, int]:
    query = f"""SELECT source, count(*) FROM annotations n JOIN articles USING (pmid)
                WHERE {PUBLISHED} GROUP BY 1 ORDER BY 1"""
    return mapping(db, query)


def export(db: Connection, run_id: int | None) -> Iterator[Any]:
    """The columns of EXPORTED, for one run or for what is published."""
    return stream(
        db,
        f"""SELECT n.concept_ui, n.pmid, source, score, {NAME}, p.target->'label'->'hosts'->>0, reason FROM {VISIBLE}
            WHERE {"n.run_id = :run" if run_id else PUBLISHED} ORDER BY n.concept_ui, n.pmid""",
        run=run_id,
    )


def of_article(db: Connection, pmid: int) -> list[dict[str, Any]]:
    query = f"""SELECT n.concept_ui, {NAME}, source, score, reason, n.run_id AS run FROM {VISIBLE}
                WHERE pmid = :pmid AND {PUBLISHED} ORDER BY n.concept_ui"""
    return records(db, query, pmid=pmid)


def of_concept(db: Connection, concept_ui: str, limit: int) -> list[dict[str, Any]]:
    """Up to `limit` articles of each source, the most certain first."""
    query = f"""SELECT pmid, title, source, score, reason, run, total FROM (
                    SELECT pmid, title, source, score, reason, n.run_id AS run,
                           count(*) OVER (PARTITION BY source) AS total,
                           row_number() OVER (PARTITION BY source ORDER BY score DESC, pmid DESC) AS place
                    FROM {VISIBLE} WHERE n.concept_ui = :concept AND {PUBLISHED}) ranked
                WHERE place <= :limit ORDER BY source, place"""
    return records(db, query, concept=concept_ui, limit=limit)


def best_relabels(db: Connection, run_id: int, concepts: int) -> list[dict[str, Any]]:
    """The most certain relabel of each of the concepts that have the most."""
    query = f"""SELECT * FROM (
                    SELECT DISTINCT ON (n.concept_ui) n.concept_ui, {NAME}, pmid, title, score FROM {VISIBLE}
                    WHERE n.run_id = :run AND source = 'relabel' AND n.concept_ui = ANY(ARRAY(
                        SELECT concept_ui FROM pools WHERE run_id = :run ORDER BY relabels DESC, id LIMIT :concepts))
                    ORDER BY n.concept_ui, score DESC, pmid) best
                ORDER BY score DESC"""
    return records(db, query, run=run_id, concepts=concepts)
