"""Which run speaks for each concept. It follows from the runs' `published_at`, so publishing can be undone."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

from pnrelabel.db.corpus.own_concepts import REMOVED
from pnrelabel.db.labels.pools import BACKFILLED_BEFORE
from pnrelabel.db.sql import Connection, array, column, execute, lock, mapping, records, value
from pnrelabel.db.work.runs import MESH_YEAR

# A run on some concepts replaces only theirs, and a whole run replaces everything before it.
AS_OF = """SELECT DISTINCT ON (concept_ui) concept_ui, run_id FROM run_pools JOIN runs ON id = run_id
           WHERE purpose = 'publish' AND published_at <= :time AND published_at >= coalesce(
               (SELECT max(published_at) FROM runs WHERE whole AND published_at <= :time), '-infinity')
           ORDER BY concept_ui, published_at DESC"""
POOLS = "published JOIN run_pools r USING (concept_ui, run_id) JOIN pools p ON p.id = r.pool_id AND purpose = 'publish'"


class PublishedPool(NamedTuple):
    id: int
    run_id: int
    concept_ui: str
    concept: str
    descriptor_ui: str
    mesh_year: int
    host_articles: int
    labels: int
    tailoring: str
    hosts: list[str]
    backfilled_before: int | None  # a year


def hold_still(db: Connection) -> None:
    """Until the commit, nobody else publishes, rolls back or prunes."""
    lock(db, "published")


def publish(db: Connection, run_id: int, before: Collection[int] = ()) -> None:
    """It counts as published just `before` those runs, which so keep their concepts."""
    hold_still(db)
    if time := value(db, "SELECT min(published_at) FROM runs WHERE id = ANY(CAST(:ids AS int[]))", ids=list(before)):
        for table in ("runs", "pruned_publications"):  # make room, since no two may have the same time
            query = f"UPDATE {table} SET published_at = published_at + '1 microsecond' WHERE published_at >= :time"
            execute(db, query, time=time)
    _change(db, run_id, "coalesce(:time, clock_timestamp())", time=time)


def withdraw(db: Connection, run_id: int) -> None:
    _change(db, run_id, "NULL")


def _change(db: Connection, run_id: int, published_at: str, **parameters: object) -> None:
    hold_still(db)
    execute(db, f"UPDATE runs SET published_at = {published_at} WHERE id = :run", run=run_id, **parameters)
    refill(db)


def refill(db: Connection) -> None:
    """No run speaks for an own concept that has been removed."""
    hold_still(db)
    execute(db, "DELETE FROM published")
    query = f"INSERT INTO published SELECT * FROM ({AS_OF}) state WHERE concept_ui NOT IN ({REMOVED})"
    execute(db, query, time=datetime.max.replace(tzinfo=UTC))
    execute(db, "ANALYZE published")


def note_pruned(db: Connection, run_ids: list[int]) -> None:
    """Call it before the runs are deleted."""
    execute(
        db,
        """INSERT INTO pruned_publications AS old
           SELECT coalesce(concept_ui, ''), max(published_at)
           FROM runs LEFT JOIN run_pools ON run_id = id AND purpose = 'publish' AND NOT whole
           WHERE id = ANY(:ids) AND published_at IS NOT NULL AND (whole OR concept_ui IS NOT NULL) GROUP BY 1
           ON CONFLICT (concept_ui) DO UPDATE SET published_at = greatest(old.published_at, excluded.published_at)""",
        ids=run_ids,
    )


def lacks_pruned_labels(db: Connection) -> bool:
    """Whether a pruned run would be visible, if it were still there."""
    query = """SELECT EXISTS (SELECT FROM pruned_publications gone WHERE NOT EXISTS (
                   SELECT FROM runs WHERE published_at > gone.published_at AND (whole OR EXISTS (
                       SELECT FROM run_pools
                       WHERE (run_id, concept_ui, purpose) = (id, gone.concept_ui, 'publish')))))"""
    return bool(value(db, query))


def history(db: Connection) -> list[int]:
    """The published runs, the latest first."""
    return column(db, "SELECT id FROM runs WHERE published_at IS NOT NULL ORDER BY published_at DESC")


def latest(db: Connection) -> int | None:
    return next(iter(history(db)), None)


def mesh_year(db: Connection) -> int | None:
    year: int | None = value(db, f"SELECT {MESH_YEAR} FROM runs WHERE id = :id", id=latest(db))
    return year


def speaking_after(db: Connection, run_id: int) -> list[int]:
    """The runs whose labels were visible just after this one was published.

    The last whole run is always among them: even if later runs have replaced all its labels, it hides the earlier ones.
    """
    time = value(db, "SELECT published_at FROM runs WHERE id = :run", run=run_id)
    whole = "SELECT id FROM runs WHERE whole AND published_at <= :time ORDER BY published_at DESC LIMIT 1"
    return column(db, f"SELECT run_id FROM ({AS_OF}) state UNION ({whole})", time=time)


def pools(db: Connection) -> list[PublishedPool]:
    columns = f"""p.id, run_id, p.concept_ui, concept, descriptor_ui, mesh_year, host_articles, tailoring, hosts,
                 weak + relabels + from_text AS labels, {BACKFILLED_BEFORE} AS backfilled_before"""
    return records(db, PublishedPool, f"SELECT {columns} FROM {POOLS}")


def retired_articles(db: Connection, concept_uis: Collection[str], through: int) -> int:
    """The articles that users see under these concepts, and that a baseline has retired by the given part."""
    if not (pmids := column(db, "SELECT pmid FROM citations WHERE retired AND live AND part <= :part", part=through)):
        return 0
    query = """SELECT count(DISTINCT pmid) FROM labels
               WHERE pmid = ANY(CAST(:pmids AS int[])) AND concept_ui = ANY(CAST(:concepts AS text[]))"""
    return int(value(db, query, pmids=array(pmids), concepts=list(concept_uis)))


def has_seen_baseline(db: Connection, series: int) -> bool:
    """Whether the visible run on all concepts was made after the baseline at this place in the series."""
    query = """SELECT EXISTS (SELECT FROM runs JOIN files ON files.id = ANY(file_ids)
                              WHERE whole AND runs.id IN (SELECT run_id FROM published)
                                AND files.kind = 'baseline' AND digest = :digest)"""
    return bool(value(db, query, digest=str(series)))


def carry_over(db: Connection, pool_ids: list[int], run_id: int) -> None:
    """Let a run show these published pools as they stand, unless it has its own for their concepts."""
    counts = "host_articles, weak, relabels, from_text, hits"
    execute(
        db,
        f"""INSERT INTO run_pools (run_id, pool_id, purpose, concept_ui, since, through, {counts})
            SELECT :run, p.id, purpose, p.concept_ui, through, through, {counts} FROM {POOLS}
            WHERE p.id = ANY(CAST(:ids AS bigint[])) AND NOT EXISTS (
                SELECT FROM run_pools WHERE (run_id, concept_ui, purpose) = (:run, p.concept_ui, 'publish'))""",
        run=run_id,
        ids=pool_ids,
    )


def counts(db: Connection) -> dict[str, int]:
    """As counted when the runs ended, so before review."""
    query = f"""SELECT kind, sum(n)::bigint FROM {POOLS},
                    LATERAL (VALUES ('weak', weak), ('relabel', relabels), ('text', from_text)) k (kind, n)
                GROUP BY 1 ORDER BY 1 DESC"""
    return mapping(db, query)
