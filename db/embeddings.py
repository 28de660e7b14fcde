"""One vector for each article, kept while its text is unchanged, and one for each name in MeSH."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from pnrelabel.db import analyses
from pnrelabel.db.articles import Batch
from pnrelabel.db.sql import Connection, column, execute, mapping, stage

MISSING = """articles a WHERE a.headings <> '{}'
    AND (CAST(:headings AS text[]) IS NULL OR a.headings && CAST(:headings AS text[]))
    AND NOT EXISTS (SELECT FROM embeddings e WHERE (e.analysis_id, e.pmid, e.digest) = (:id, a.pmid, a.digest))"""


def incomplete_parts(db: Connection, embedding_id: int, headings: list[str] | None) -> list[int]:
    query = f"SELECT DISTINCT revision >> {analyses.PART_BITS} FROM {MISSING} ORDER BY 1"
    return column(db, query, id=embedding_id, headings=headings)


def missing(db: Connection, embedding_id: int, headings: Collection[str] | None, part: int) -> list[int]:
    query = f"SELECT pmid FROM {MISSING} AND revision BETWEEN :first AND :last"
    return column(db, query, id=embedding_id, headings=headings, **analyses.revisions(part))


def save(db: Connection, embedding_id: int, batch: Batch, vectors: NDArray[np.float16]) -> None:
    rows = zip(
        (article.pmid for article in batch.articles), batch.digests, map(np.ndarray.tobytes, vectors), strict=True
    )
    stage(db, "new_vectors", {"pmid": "int4", "digest": "int8", "vector": "bytea"}, rows)
    execute(
        db,
        """INSERT INTO embeddings (analysis_id, pmid, digest, vector)
           SELECT :id, pmid, digest, vector FROM new_vectors ORDER BY pmid ON CONFLICT DO NOTHING""",
        id=embedding_id,
    )


def known_names(db: Connection, embedding_id: int) -> set[str]:
    return set(column(db, "SELECT name FROM name_vectors WHERE analysis_id = :id", id=embedding_id))


def save_names(db: Connection, embedding_id: int, names: Sequence[str], vectors: NDArray[np.float16]) -> None:
    stage(
        db, "new_names", {"name": "text", "vector": "bytea"}, zip(names, map(np.ndarray.tobytes, vectors), strict=True)
    )
    query = "INSERT INTO name_vectors SELECT :id, name, vector FROM new_names ORDER BY name ON CONFLICT DO NOTHING"
    execute(db, query, id=embedding_id)


def of_names(db: Connection, embedding_id: int, names: Sequence[str]) -> NDArray[np.float16]:
    query = "SELECT name, vector FROM name_vectors WHERE analysis_id = :id AND name = ANY(:names)"
    found = mapping(db, query, id=embedding_id, names=list(names))
    return np.array([np.frombuffer(found[name], dtype=np.float16) for name in names])
