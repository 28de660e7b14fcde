"""The pairs on which two sets of runs differ, before review."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pnrelabel.db.sql import Connection, execute, records, stream, value

PAIR = ("concept_ui", "pmid", "change", "old_source", "new_source", "old_score", "new_score", "concept")
POOLS = """SELECT DISTINCT ON (concept_ui) concept_ui, run_id, pool_id, through FROM run_pools
           WHERE run_id = ANY(CAST(:{0} AS int[])) AND purpose = 'publish'
           ORDER BY concept_ui, array_position(CAST(:{0} AS int[]), run_id)"""
GIVEN = """SELECT c.concept_ui, pmid, source, score
           FROM compared c JOIN given_labels g ON (g.run_id, g.pool_id) = ({0}_run, {0}_pool)"""
SIDE = f"{GIVEN} WHERE NOT shared UNION ALL {GIVEN} JOIN touched USING (pmid) WHERE shared"
DIFFERING = f"""SELECT concept_ui, pmid, o.source AS old_source, n.source AS new_source,
                       round(o.score::numeric, 4)::text AS old_score, round(n.score::numeric, 4)::text AS new_score,
                       CASE WHEN o.source IS NULL THEN 'added' WHEN n.source IS NULL THEN 'removed'
                            ELSE 'changed' END AS change
                FROM ({SIDE.format("old")}) o FULL JOIN ({SIDE.format("new")}) n USING (concept_ui, pmid)
                WHERE o.source IS DISTINCT FROM n.source"""
NAMED = "JOIN compared USING (concept_ui) JOIN pools p ON p.id = coalesce(new_pool, old_pool)"


class LinedUp(NamedTuple):
    compared: int  # concepts
    left_out: int


class ConceptDifference(NamedTuple):
    concept_ui: str
    concept: str
    added: int
    removed: int
    changed: int


def is_whole(db: Connection, run_id: int) -> bool:
    return bool(value(db, "SELECT whole FROM runs WHERE id = :run", run=run_id))


def visible_at_end(db: Connection, run_id: int, previous: int) -> list[int]:
    """The runs whose labels were visible when this one ended, the latest first. Empty if `previous` was pruned."""
    query = """SELECT id, whole FROM runs
               WHERE id = :previous OR id <> :run AND published_at < (SELECT finished_at FROM runs WHERE id = :run)
               ORDER BY id = :previous DESC, published_at DESC"""
    visible = []
    for earlier, whole in execute(db, query, run=run_id, previous=previous).all():
        visible.append(earlier)
        if whole:
            break
    return visible if previous in visible else []


def line_up(db: Connection, old: list[int], new: int, *, old_is_whole: bool) -> LinedUp:
    """Prepare `by_concept` and `pairs`, until the commit. Of the `old` runs, the first that has a concept counts.

    A side that is not whole says nothing of the concepts that it lacks.
    """
    execute(db, "SET LOCAL jit = off")  # compiling these queries takes longer than a daily run's diff
    execute(
        db,
        f"""CREATE TEMPORARY TABLE compared ON COMMIT DROP AS
            SELECT concept_ui, o.run_id AS old_run, o.pool_id AS old_pool, n.run_id AS new_run, n.pool_id AS new_pool,
                   coalesce(o.pool_id = n.pool_id, false) AS shared,
                   least(o.through, n.through) AS since, greatest(o.through, n.through) AS through
            FROM ({POOLS.format("old")}) o FULL JOIN ({POOLS.format("new")}) n USING (concept_ui)""",
        old=old,
        new=[new],
    )
    one_sided = "DELETE FROM compared WHERE old_run IS NULL AND NOT :old OR new_run IS NULL AND NOT :new"
    left_out = execute(db, one_sided, old=old_is_whole, new=is_whole(db, new)).rowcount
    compared = value(db, "SELECT count(*) FROM compared")
    execute(db, "DELETE FROM compared WHERE shared AND since = through")
    # In a shared pool, only an article that arrived or changed between the two runs can differ. One that has
    # changed again is no longer in those parts, but has a revision.
    since, through = execute(db, "SELECT min(since), max(through) FROM compared WHERE shared").one()
    execute(
        db,
        """CREATE TEMPORARY TABLE touched ON COMMIT DROP AS
           SELECT pmid FROM articles WHERE part > :since AND part <= :through
           UNION SELECT pmid FROM revisions WHERE part > :since""",
        since=since,
        through=through,
    )
    execute(db, "ANALYZE compared, touched")
    return LinedUp(compared, left_out)


def by_concept(db: Connection) -> list[ConceptDifference]:
    """The concepts that differ, the most first."""
    return records(
        db,
        ConceptDifference,
        f"""SELECT d.concept_ui, concept, added, removed, changed FROM (
                SELECT concept_ui, count(*) FILTER (WHERE change = 'added') AS added,
                       count(*) FILTER (WHERE change = 'removed') AS removed,
                       count(*) FILTER (WHERE change = 'changed') AS changed
                FROM ({DIFFERING}) pairs GROUP BY concept_ui) d {NAMED}
            ORDER BY added + removed + changed DESC, concept_ui""",
    )


def pairs(db: Connection) -> Iterator[Sequence[Any]]:
    """Rows for a file, with the columns in PAIR."""
    return stream(db, f"SELECT d.{', '.join(PAIR)} FROM ({DIFFERING}) d {NAMED} ORDER BY concept_ui, pmid")
