"""Delete old runs, and whatever only they needed."""

from pnrelabel.db.labels import published
from pnrelabel.db.sql import Connection, column, execute, value


def prune(db: Connection, keep: int, *, scheduled_only: bool = False) -> list[int]:
    """Keep the last `keep` runs, and those that are unfinished, visible, or needed to roll back to a kept one."""
    published.hold_still(db)
    among = "version IS NOT NULL" if scheduled_only else "true"
    kept = column(db, f"SELECT id FROM runs WHERE {among} ORDER BY id DESC LIMIT :keep", keep=keep)
    history = published.history(db)
    for run_id in history[:1] + [run_id for run_id in history if run_id in kept][-1:]:
        kept += published.speaking_after(db, run_id)
    doomed = column(
        db,
        f"""SELECT id FROM runs WHERE {among} AND state <> 'running' AND id <> ALL(CAST(:kept AS int[]))
              AND id <> coalesce((SELECT max(id) FROM runs WHERE version IS NOT NULL), 0)  -- or it would start again
            ORDER BY id FOR UPDATE""",
        kept=kept,
    )
    if doomed:
        execute(db, "LOCK run_pools IN SHARE ROW EXCLUSIVE MODE")  # no run takes up a pool that is about to go
        execute(db, "DELETE FROM questions WHERE run_id = ANY(:ids)", ids=doomed)
        execute(db, "DELETE FROM runs WHERE id = ANY(:ids)", ids=doomed)
        _unused_pools(db)
        _unused_analyses(db)
    return doomed


def _unused_pools(db: Connection) -> None:
    ids = column(db, "DELETE FROM pools WHERE NOT EXISTS (SELECT FROM run_pools WHERE pool_id = id) RETURNING id")
    for table in ("annotations", "outcomes"):
        execute(db, f"DELETE FROM {table} WHERE pool_id = ANY(CAST(:ids AS bigint[]))", ids=ids)


def _unused_analyses(db: Connection) -> None:
    if value(db, "SELECT EXISTS (SELECT FROM runs WHERE state = 'running')"):
        return  # it may be about to use them
    execute(db, "LOCK analyses, datasets IN SHARE ROW EXCLUSIVE MODE")  # one that starts now waits for the commit
    matchings = column(
        db,
        """DELETE FROM analyses WHERE signature LIKE 'CO by %'
           AND NOT EXISTS (SELECT FROM runs WHERE facts#>>'{matching,signature}' = signature) RETURNING id""",
    )
    execute(db, "DELETE FROM occurrences WHERE analysis_id = ANY(CAST(:ids AS int[]))", ids=matchings)
    used = "SELECT FROM runs WHERE facts#>>'{dataset,id}' = d.id::text"
    parts = "ARRAY[vectors, first_pass, second_pass]"
    execute(  # its second half still sees the datasets that its first half deletes
        db,
        f"""WITH gone AS (DELETE FROM datasets d WHERE NOT EXISTS ({used}) RETURNING *)
            DELETE FROM folders WHERE key IN (
                SELECT unnest({parts}) FROM gone
                EXCEPT SELECT unnest({parts}) FROM datasets d WHERE EXISTS ({used}))""",
    )
    for table, column_name in (("occurrences", "part"), ("scores", "digest")):
        execute(
            db,
            f"""DELETE FROM {table} old WHERE pmid IN (SELECT pmid FROM revisions) AND NOT EXISTS (
                    SELECT FROM articles a WHERE (a.pmid, a.{column_name}) = (old.pmid, old.{column_name}))""",
        )
