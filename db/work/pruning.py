"""Delete old runs, and whatever only they needed."""

from pnrelabel.db.computed import leads, unused
from pnrelabel.db.corpus import heading_counts, history
from pnrelabel.db.labels import published
from pnrelabel.db.sql import Connection, column, execute, value


def prune(db: Connection, keep: int, *, scheduled_only: bool = False) -> list[int]:
    """Keep the last `keep` runs, and those that are unfinished, held, visible, or needed to roll back to one."""
    published.hold_still(db)
    among = "version IS NOT NULL" if scheduled_only else "true"
    kept = column(db, f"SELECT id FROM runs WHERE {among} ORDER BY id DESC LIMIT :keep", keep=keep)
    publications = published.history(db)
    for run_id in publications[:1] + [run_id for run_id in publications if run_id in kept][-1:]:
        kept += published.speaking_after(db, run_id)
    doomed = column(
        db,
        f"""SELECT id FROM runs WHERE {among} AND state <> 'running' AND held_since IS NULL
              AND id <> ALL(CAST(:kept AS int[]))
              AND id <> coalesce((SELECT max(id) FROM runs WHERE version IS NOT NULL), 0)  -- or it would start again
            ORDER BY id FOR UPDATE""",
        kept=kept,
    )
    if doomed:
        execute(db, "LOCK run_pools IN SHARE ROW EXCLUSIVE MODE")  # no run takes up a pool that is about to go
        published.note_pruned(db, doomed)
        execute(db, "DELETE FROM questions WHERE run_id = ANY(:ids)", ids=doomed)
        execute(db, "DELETE FROM runs WHERE id = ANY(:ids)", ids=doomed)
        _unused_pools(db)
    if not value(db, "SELECT EXISTS (SELECT FROM runs WHERE state = 'running')"):  # it may be about to use these
        if doomed:
            _unused_analyses(db)
        _old_states(db, kept)
        unused.free(db)
    return doomed


def vacuum(db: Connection) -> None:
    """Make the room of deleted rows usable. A private server stops too soon to do that by itself."""
    query = """SELECT DISTINCT c.oid::regclass::text
               FROM pg_class c JOIN pg_stat_all_tables s ON s.relid IN (c.oid, c.reltoastrelid)
               WHERE relkind = 'r' AND relnamespace::regnamespace::text IN (current_schema(), 'pg_catalog')
                 AND pg_has_role(relowner, 'USAGE') AND n_dead_tup > 500 + n_live_tup / 50"""
    for table in column(db, query):
        execute(db, f"VACUUM (SKIP_LOCKED) {table}")


def _old_states(db: Connection, kept: list[int]) -> None:
    """Give up the states of the corpus from before every kept run, every hold, and the last count of headings."""
    query = """SELECT least((SELECT max(through) FROM heading_counts), (SELECT min(last_part) FROM runs
                            WHERE id = ANY(CAST(:kept AS int[])) OR held_since IS NOT NULL))"""
    if (part := value(db, query, kept=kept) or 0) > history.kept_from(db):
        execute(db, "LOCK run_pools IN SHARE ROW EXCLUSIVE MODE")  # no run goes on from a state that is about to go
        history.forget_before(db, part)
    heading_counts.forget_unused(db)


def _unused_pools(db: Connection) -> None:
    ids = column(db, "DELETE FROM pools WHERE NOT EXISTS (SELECT FROM run_pools WHERE pool_id = id) RETURNING id")
    for table in ("annotations", "outcomes"):
        execute(db, f"DELETE FROM {table} WHERE pool_id = ANY(CAST(:ids AS bigint[]))", ids=ids)


def _unused_analyses(db: Connection) -> None:
    execute(db, "LOCK analyses, datasets IN SHARE ROW EXCLUSIVE MODE")  # one that starts now waits for the commit
    matchings = column(
        db,
        """DELETE FROM analyses WHERE signature LIKE 'CO by %'
           AND NOT EXISTS (SELECT FROM runs WHERE facts#>>'{matching,signature}' = signature) RETURNING id""",
    )
    execute(db, "DELETE FROM occurrences WHERE analysis_id = ANY(CAST(:ids AS int[]))", ids=matchings)
    leads.forget_unused(db)
    used = "SELECT FROM runs WHERE facts#>>'{dataset,id}' = d.id::text"
    parts = "ARRAY[vectors, first_pass, second_pass]"
    execute(  # its second half still sees the datasets that its first half deletes
        db,
        f"""WITH gone AS (DELETE FROM datasets d WHERE NOT EXISTS ({used}) RETURNING *)
            DELETE FROM folders WHERE key IN (
                SELECT unnest({parts}) FROM gone
                EXCEPT SELECT unnest({parts}) FROM datasets d WHERE EXISTS ({used}))""",
    )
