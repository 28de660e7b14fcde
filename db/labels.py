"""Read the published labels, or one run's."""

from collections.abc import Collection, Iterator
from typing import Any

from pnrelabel.db.sql import Connection, execute, records, stream

EXPORTED = ("concept_ui", "pmid", "source", "score", "concept", "descriptor_ui", "reason")


def export(db: Connection, run_id: int | None) -> Iterator[Any]:
    source = "run_labels WHERE run_id = :run" if run_id else "labels"
    return stream(db, f"SELECT {', '.join(EXPORTED)} FROM {source} ORDER BY concept_ui, pmid", run=run_id)


def of_article(db: Connection, pmid: int) -> list[dict[str, Any]]:
    query = "SELECT concept_ui, concept, source, score, reason, run_id AS run FROM labels WHERE pmid = :pmid ORDER BY 1"
    return records(db, query, pmid=pmid)


def of_concept(db: Connection, concept_ui: str, limit: int) -> list[dict[str, Any]]:
    """Up to `limit` articles of each source, the most certain first."""
    query = """SELECT pmid, title, source, score, reason, run, total FROM (
                   SELECT pmid, source, score, reason, run_id AS run, count(*) OVER (PARTITION BY source) AS total,
                          row_number() OVER (PARTITION BY source ORDER BY score DESC, pmid DESC) AS place
                   FROM labels WHERE concept_ui = :concept) ranked JOIN articles USING (pmid)
               WHERE place <= :limit ORDER BY source, place"""
    return records(db, query, concept=concept_ui, limit=limit)


def wordings(db: Connection, pairs: Collection[tuple[int, str]]) -> dict[tuple[int, str], tuple[list[str], str]]:
    """(Run, concept) -> the concept's terms and its host's name, as that run knew them."""
    query = """SELECT run_id, r.concept_ui, descriptor, concept,
                      jsonb_path_query_array(target, '$.label.concept.terms[*].text')
               FROM unnest(CAST(:runs AS int[]), CAST(:concepts AS text[])) wanted (run_id, concept_ui)
               JOIN run_pools r USING (run_id, concept_ui) JOIN pools p ON p.id = pool_id WHERE purpose = 'publish'"""
    rows = execute(db, query, runs=[run for run, _ in pairs], concepts=[ui for _, ui in pairs])
    return {(run, ui): ([name, *terms], host) for run, ui, host, name, terms in rows}
