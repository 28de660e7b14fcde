"""One vector for each article, kept while its text is unchanged, and one for each name in MeSH."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from pnrelabel.db.corpus.articles import Batch
from pnrelabel.db.sql import Connection, add_missing, binary_rows, column, mapping

MISSING = """articles a WHERE a.headings <> '{}'
    AND (CAST(:headings AS text[]) IS NULL OR a.headings && CAST(:headings AS text[]))
    AND NOT EXISTS (SELECT FROM embeddings e WHERE (e.analysis_id, e.pmid, e.digest) = (:id, a.pmid, a.digest))"""


def incomplete_parts(db: Connection, embedding_id: int, headings: list[str] | None) -> dict[int, int]:
    """Part -> its articles that have no vector."""
    return mapping(
        db, f"SELECT part, count(*) FROM {MISSING} GROUP BY 1 ORDER BY 1", id=embedding_id, headings=headings
    )


def missing(db: Connection, embedding_id: int, headings: Collection[str] | None, part: int) -> list[int]:
    query = f"SELECT pmid FROM {MISSING} AND part = :part"
    return column(db, query, id=embedding_id, headings=headings, part=part)


def save(db: Connection, embedding_id: int, batch: Batch, vectors: NDArray[np.float16]) -> None:
    found = zip(batch.articles, batch.digests, vectors, strict=True)
    rows = ((embedding_id, article.pmid, digest, vector.tobytes()) for article, digest, vector in found)
    add_missing(db, "embeddings", {"analysis_id": "int4", "pmid": "int4", "digest": "int8", "vector": "bytea"}, rows)


def known_names(db: Connection, embedding_id: int) -> set[str]:
    return set(column(db, "SELECT name FROM name_vectors WHERE analysis_id = :id", id=embedding_id))


def save_names(db: Connection, embedding_id: int, names: Sequence[str], vectors: NDArray[np.float16]) -> None:
    rows = ((embedding_id, name, vector.tobytes()) for name, vector in zip(names, vectors, strict=True))
    add_missing(db, "name_vectors", {"analysis_id": "int4", "name": "text", "vector": "bytea"}, rows)


def of_names(db: Connection, embedding_id: int, names: Sequence[str]) -> NDArray[np.float16]:
    query = "SELECT name, vector FROM name_vectors WHERE analysis_id = :id AND name = ANY(:names)"
    found = dict(binary_rows(db, query, id=embedding_id, names=list(names)))
    return np.array([np.frombuffer(found[name], dtype=np.float16) for name in names])
