"""Read articles: by part of a file, or as the candidates of a label."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pnrelabel.db import analyses
from pnrelabel.db.sql import Connection, execute, records, value
from pnrelabel.models.article import Article
from pnrelabel.models.candidates import Scope

COLUMNS = "a.pmid, a.title, a.abstract, a.headings, a.journal, a.year"
# An article that was loaded after the matching would look as if CO had found nothing in it.
MATCHED = f"a.revision >> {analyses.PART_BITS} IN (SELECT part FROM analysed WHERE analysis_id = :matching)"
FEW_HEADINGS = 8


@dataclass(frozen=True)
class Batch:
    articles: list[Article]
    revisions: list[int]
    digests: list[int]
    vectors: NDArray[np.float16]  # no columns unless they were asked for


@dataclass(frozen=True, slots=True)
class Selected:
    """The articles in a scope that have any of the headings. With no headings given, all in the scope."""

    matching_id: int
    scope: Scope
    headings: Collection[str] | None = None

    @property
    def where(self) -> str:
        conditions = {
            MATCHED: True,
            "a.headings && CAST(:headings AS text[])": self.headings is not None,
            "NOT a.automated AND a.abstract <> ''": self.scope.gold,
            "a.completed >= :completed_from": self.scope.completed_from,
            "a.completed <= :completed_to": self.scope.completed_to,
            "coalesce(extract(year FROM a.completed), a.year, 9999) >= :indexed_since": self.scope.indexed_since,
            "a.pmid IN (SELECT pmid FROM retrobm_documents WHERE file_id = :documents)": self.scope.documents,
        }
        return " AND ".join(condition for condition, wanted in conditions.items() if wanted)

    @property
    def parameters(self) -> dict[str, Any]:
        return {"matching": self.matching_id, "headings": sorted(self.headings or ()), **asdict(self.scope)}


def _ask(db: Connection, selected: Selected, query: str, **parameters: object) -> Sequence[Any]:
    """The planner prices `&&` as one comparison, so for a large family it would pick a scan that takes seconds."""
    large = len(selected.headings or ()) > FEW_HEADINGS
    if large:
        execute(db, "SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off; SET LOCAL jit = off")
    rows = execute(db, query, **selected.parameters, **parameters).all()
    if large:
        execute(db, "SET LOCAL enable_seqscan TO DEFAULT; SET LOCAL enable_indexscan TO DEFAULT")
    return rows


def count(db: Connection, selected: Selected) -> int:
    return int(_ask(db, selected, f"SELECT count(*) FROM articles a WHERE {selected.where}")[0][0])


def count_by_heading(db: Connection, selected: Selected) -> dict[str, int]:
    query = f"SELECT ui, count(*) FROM articles a, unnest(a.headings) ui WHERE {selected.where} GROUP BY ui"
    return dict(_ask(db, selected, query))


def pmids(db: Connection, selected: Selected) -> list[int]:
    query = f"SELECT array_agg(pmid ORDER BY pmid) FROM articles a WHERE {selected.where}"
    return _ask(db, selected, query)[0][0] or []


def sample(db: Connection, selected: Selected, size: int | None) -> list[int]:
    """PMIDs of a uniform sample, which changes little as the corpus grows."""
    query = f"SELECT pmid FROM articles a WHERE {selected.where} ORDER BY hashint4(pmid), pmid LIMIT :size"
    return [row.pmid for row in _ask(db, selected, query, size=size)]


def load(
    db: Connection,
    wanted: Collection[int],
    matching_id: int | None = None,
    embedding_id: int | None = None,
    text: bool = True,
) -> Batch:
    """In PMID order. An article that has changed since the given matching or embedding is left out."""
    columns = COLUMNS if text else COLUMNS.replace("a.title, a.abstract", "'', ''")
    vector, join = "''::bytea", ""
    if embedding_id:
        vector = "e.vector"
        join = "JOIN embeddings e ON (e.analysis_id, e.pmid, e.digest) = (:embedding, a.pmid, a.digest)"
    query = f"""SELECT {columns}, a.revision, a.digest, {vector} FROM articles a {join}
                WHERE a.pmid = ANY(CAST(:pmids AS int[])) AND {MATCHED if matching_id else "true"} ORDER BY a.pmid"""
    return _batch(execute(db, query, pmids=list(wanted), matching=matching_id, embedding=embedding_id).all())


def load_part(db: Connection, part: int) -> Batch:
    """Superseded versions too, since the deletion of a later version brings them back."""
    query = f"""SELECT {COLUMNS}, a.revision, a.digest, ''::bytea FROM citations a
                WHERE revision BETWEEN :first AND :last AND headings <> '{{}}' ORDER BY revision"""
    return _batch(execute(db, query, **analyses.revisions(part)).all())


def _batch(rows: Collection[Any]) -> Batch:
    vectors = np.frombuffer(b"".join(row[8] for row in rows), dtype=np.float16)
    return Batch(
        [Article(row[0], row[1], row[2], tuple(row[3]), row[4], row[5]) for row in rows],
        [row[6] for row in rows],
        [row[7] for row in rows],
        vectors.reshape(len(rows), len(vectors) // max(len(rows), 1)),
    )


def record(db: Connection, pmid: int) -> dict[str, Any] | None:
    query = f"SELECT {COLUMNS}, version, to_json(completed) AS completed, automated FROM articles a WHERE pmid = :pmid"
    return next(iter(records(db, query, pmid=pmid)), None)


def total(db: Connection) -> int:
    return int(value(db, "SELECT count(*) FROM articles"))
