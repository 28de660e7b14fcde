"""UMLS's CUIs for MeSH concepts, and the CUIs that SemMedDB found in each article."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from pnrelabel.db.sql import Connection, column, copy, copy_aside, execute, mapping, value


def save_cuis(db: Connection, file_id: int, pairs: Iterable[tuple[str, int]]) -> int:
    types = {"file_id": "int4", "concept_ui": "text", "cui": "int4"}
    return copy(db, "concept_cuis", types, ((file_id, *pair) for pair in pairs))


def cuis(db: Connection, umls_ids: Collection[int]) -> dict[str, list[int]]:
    query = "SELECT concept_ui, array_agg(DISTINCT cui) FROM concept_cuis WHERE file_id = ANY(:ids) GROUP BY 1"
    return mapping(db, query, ids=list(umls_ids))


def save_sentences(db: Connection, file_id: int, sentences: Iterable[tuple[int, int]]) -> None:
    copy_aside(db, "new_sentences", {"id": "int8", "pmid": "int4"}, sentences)
    query = "INSERT INTO sentences (file_id, id, pmid) SELECT :id, id, pmid FROM new_sentences ON CONFLICT DO NOTHING"
    execute(db, query, id=file_id)


def pmids_of_sentences(db: Connection, file_id: int, ids: list[int]) -> dict[int, int]:
    query = "SELECT id, pmid FROM sentences WHERE file_id = :file AND id = ANY(CAST(:ids AS bigint[]))"
    return mapping(db, query, file=file_id, ids=ids)


def save_mentions(db: Connection, file_id: int, mentions: Iterable[tuple[int, list[int]]], seen: list[int]) -> None:
    """An article's rows can lie in several batches, so its CUIs are added to those that it has."""
    copy_aside(db, "new_mentions", {"pmid": "int4", "cuis": "int4[]"}, mentions)
    execute(
        db,
        """INSERT INTO mentions AS old SELECT :id, pmid, cuis FROM new_mentions ON CONFLICT (file_id, pmid)
           DO UPDATE SET cuis = ARRAY(SELECT DISTINCT unnest(old.cuis || excluded.cuis) ORDER BY 1)""",
        id=file_id,
    )
    query = "INSERT INTO mentioned_cuis SELECT :id, unnest(CAST(:cuis AS int[])) ON CONFLICT DO NOTHING"
    execute(db, query, id=file_id, cuis=seen)


def coverage(db: Connection, file_id: int) -> dict[str, int]:
    query = "SELECT count(*), coalesce(sum(cardinality(cuis)), 0) FROM mentions WHERE file_id = :id"
    articles, pairs = execute(db, query, id=file_id).one()
    concepts = value(
        db,
        """SELECT count(DISTINCT concept_ui) FROM concept_cuis JOIN mentioned_cuis m USING (cui)
           WHERE m.file_id = :id""",
        id=file_id,
    )
    return {"articles": articles, "pairs": pairs, "concepts": concepts}


def discard(db: Connection, file_id: int) -> None:
    for table in ("mentions", "mentioned_cuis", "sentences"):
        execute(db, f"DELETE FROM {table} WHERE file_id = :id", id=file_id)


def known_cuis(db: Connection, file_id: int) -> frozenset[int]:
    return frozenset(column(db, "SELECT cui FROM mentioned_cuis WHERE file_id = :id", id=file_id))


def mentions(db: Connection, file_ids: list[int], pmids: list[int]) -> dict[int, dict[int, list[int]]]:
    """PMID -> each file that covers the article -> the CUIs that it has there."""
    found: dict[int, dict[int, list[int]]] = defaultdict(dict)
    query = "SELECT pmid, file_id, cuis FROM mentions WHERE file_id = ANY(:files) AND pmid = ANY(:pmids)"
    for pmid, file_id, mentioned in execute(db, query, files=file_ids, pmids=pmids):
        found[pmid][file_id] = mentioned
    return found
