"""Read articles: by part of the corpus, or as the candidates of a label."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from pnrelabel.db.sql import (
    Connection,
    Numbers,
    array,
    binary_rows,
    column,
    execute,
    mapping,
    packed,
    record,
    unpack,
    value,
)
from pnrelabel.models.article import Article
from pnrelabel.models.candidates import Scope

COLUMNS = "a.pmid, a.title, a.abstract, a.headings, a.journal, a.year, a.keywords"
WITHOUT_TEXT = "a.pmid, '', '', a.headings, a.journal, a.year, '{}'::text[]"
HUMAN = "NOT a.automated AND a.abstract <> ''"
YEAR_INDEXED = "extract(year FROM a.completed)::int, a.year"  # the first of these that is known
FEW_HEADINGS = 8
SEEN = "a.part <= :through AND a.until > :through"  # the rows of `article_history` in one state of the corpus
# What has come (1) and gone (-1) between the states as of two parts. A revised article has done both.
CHANGES = f"""SELECT pmid, part, headings, 1 AS sign FROM article_history a WHERE {SEEN} AND part > :since
              UNION ALL
              SELECT pmid, part, headings, -1 FROM article_history
              WHERE part <= :since AND until > :since AND until <= :through"""
# The citations that users no longer see: every published run has seen a baseline that lacks them.
GONE = """SELECT pmid FROM citations WHERE retired AND live
          AND part <= ALL(SELECT last_part FROM runs WHERE id IN (SELECT run_id FROM published))"""


@dataclass(frozen=True)
class Batch:
    articles: list[Article]
    parts: list[int]
    digests: list[int]


class Details(NamedTuple):
    pmid: int
    title: str
    abstract: str
    headings: list[str]
    journal: str
    year: int | None
    keywords: list[str]
    version: int
    completed: str | None  # such as 2004-02-03
    automated: bool | None


@dataclass(frozen=True, slots=True)
class Selected:
    """The articles in a scope that have any of the headings. With no headings given, all in the scope."""

    matching_id: int
    through: int  # the corpus is read as it was at this part
    scope: Scope
    headings: Collection[str] | None = None
    since: int = 0  # only the parts after this one

    @property
    def where(self) -> str:
        conditions = {
            SEEN: True,
            "a.part > :since": self.since,
            "a.headings && CAST(:headings AS text[])": self.headings is not None,
            HUMAN: self.scope.gold,
            "a.completed >= :completed_from": self.scope.completed_from,
            "a.completed <= :completed_to": self.scope.completed_to,
            f"coalesce({YEAR_INDEXED}, 9999) >= :indexed_since": self.scope.indexed_since,
            f"coalesce({YEAR_INDEXED}, 0) < :indexed_before": self.scope.indexed_before,
            f"coalesce({YEAR_INDEXED}) IS NOT NULL": self.scope.dated,
            "a.pmid IN (SELECT pmid FROM retrobm_documents WHERE file_id = :documents)": self.scope.documents,
        }
        return " AND ".join(condition for condition, wanted in conditions.items() if wanted)

    @property
    def parameters(self) -> dict[str, Any]:
        own = {"matching": self.matching_id, "through": self.through, "since": self.since}
        return own | {"headings": sorted(self.headings or ()), **asdict(self.scope)}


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
    return int(_ask(db, selected, f"SELECT count(*) FROM article_history a WHERE {selected.where}")[0][0])


def count_by_heading(db: Connection, selected: Selected) -> dict[str, int]:
    query = f"SELECT ui, count(*) FROM article_history a, unnest(a.headings) ui WHERE {selected.where} GROUP BY ui"
    return dict(_ask(db, selected, query))


def pmids(db: Connection, selected: Selected) -> Numbers:
    return unpack(_ask(db, selected, f"SELECT {packed('pmid')} FROM article_history a WHERE {selected.where}")[0][0])


def pmids_by_heading(db: Connection, selected: Selected) -> dict[str, Numbers]:
    query = (
        f"SELECT ui, {packed('pmid')} FROM article_history a, unnest(a.headings) ui WHERE {selected.where} GROUP BY ui"
    )
    return {ui: unpack(data) for ui, data in mapping(db, query, **selected.parameters).items()}


def sample(db: Connection, selected: Selected, size: int | None) -> list[int]:
    """PMIDs of a uniform sample of those with headings, in random order. It changes little as the corpus grows."""
    query = f"""SELECT pmid FROM article_history a WHERE {selected.where} AND a.headings <> '{{}}'
                ORDER BY hashint4(pmid), pmid LIMIT :size"""
    return [row.pmid for row in _ask(db, selected, query, size=size)]


def among(db: Connection, selected: Selected, wanted: Collection[int]) -> list[int]:
    """Those of the wanted PMIDs that are selected."""
    query = f"SELECT pmid FROM article_history a WHERE a.pmid = ANY(CAST(:pmids AS int[])) AND {selected.where}"
    return column(db, query, pmids=array(wanted), **selected.parameters)


def load(db: Connection, wanted: Collection[int], through: int | None = None, text: bool = True) -> Batch:
    """In PMID order, as they were at the given part, or else as they are now."""
    rows = "articles a WHERE" if through is None else f"article_history a WHERE {SEEN} AND"
    query = f"""SELECT {COLUMNS if text else WITHOUT_TEXT}, a.part, a.digest
                FROM {rows} a.pmid = ANY(CAST(:pmids AS int[]))"""
    return _batch(sorted(binary_rows(db, query, pmids=array(wanted), through=through)))


def load_part(db: Connection, part: int, *, indexed: bool = True, unindexed: bool = False) -> Batch:
    """With the articles that have been revised since, which an earlier run may still see."""
    query = f"""SELECT {COLUMNS}, a.part, a.digest FROM article_history a
                WHERE part = :part AND CASE headings WHEN '{{}}' THEN :unindexed ELSE :indexed END"""
    return _batch(binary_rows(db, query, part=part, indexed=indexed, unindexed=unindexed))


def _batch(rows: Collection[Any]) -> Batch:
    return Batch(
        [Article(row[0], row[1], row[2], tuple(row[3]), row[4], row[5], tuple(row[6])) for row in rows],
        [row[7] for row in rows],
        [row[8] for row in rows],
    )


def count_indexed(db: Connection, at_most: int) -> int:
    """The articles that have an abstract and headings which a person chose or checked."""
    query = f"SELECT count(*) FROM (SELECT FROM articles a WHERE {HUMAN} AND headings <> '{{}}' LIMIT :n) counted"
    return int(value(db, query, n=at_most))


def details(db: Connection, pmid: int) -> Details | None:
    query = f"""SELECT {COLUMNS}, version, to_json(completed) AS completed, automated FROM articles a
                WHERE pmid = :pmid AND NOT EXISTS ({GONE} AND pmid = :pmid)"""
    return record(db, Details, query, pmid=pmid)


def total(db: Connection) -> int:
    return int(value(db, f"SELECT count(*) - (SELECT count(*) FROM ({GONE}) gone) FROM articles"))


def count_in_parts(db: Connection, parts: Collection[int], *, unindexed: bool = False) -> int:
    query = "SELECT count(*) FROM articles WHERE part = ANY(CAST(:parts AS int[])) AND (:all OR headings <> '{}')"
    return int(value(db, query, parts=array(parts), all=unindexed))


def any_pmids(db: Connection, count: int) -> list[int]:
    return column(db, "SELECT pmid FROM articles ORDER BY pmid DESC LIMIT :count", count=count)
