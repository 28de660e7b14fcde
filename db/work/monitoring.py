"""What an operator watches. Each query reads only unfinished runs or a few rows, since it runs at every scrape."""

from typing import NamedTuple

from pnrelabel.db.labels import published
from pnrelabel.db.sql import Connection, execute, mapping, record, records, value
from pnrelabel.db.work.items import SHARE_DONE
from pnrelabel.models.quality.results import MethodRow

DOUBTED = "coalesce(facts#>'{publication,held}' <> '[]', false)"  # the gate held the run back


class ItemState(NamedTuple):
    run_id: int
    kind: str
    key: str
    state: str
    lease: int
    attempts: int
    error: str | None
    failed: bool  # its last attempt


class OpenItems(NamedTuple):
    """The items of unfinished runs that have one kind, queue and state."""

    kind: str
    queue: str
    state: str
    items: int
    age: float  # of the oldest, in seconds
    work: float  # the items that are done; a running one counts by its share


class Poll(NamedTuple):
    source: str
    every_seconds: float
    error: str | None
    missing_files: int
    age: float


class Published(NamedTuple):
    id: int
    age: float
    accepted: bool  # it was held back, and somebody has published it all the same


def limit_time(db: Connection, seconds: float) -> None:
    execute(db, "SELECT set_config('statement_timeout', :ms, true)", ms=str(round(seconds * 1000)))


def item(db: Connection, item_id: int) -> ItemState | None:
    query = """SELECT run_id, kind, key, state, lease, attempts, error,
                      state IN ('pending', 'failed') AND error IS NOT NULL AS failed
               FROM items WHERE id = :id"""
    return record(db, ItemState, query, id=item_id)


def open_items(db: Connection) -> list[OpenItems]:
    return records(
        db,
        OpenItems,
        f"""SELECT kind, queue, state, count(*) AS items, extract(epoch FROM now() - min(created_at))::float AS age,
                  sum({SHARE_DONE}) AS work
           FROM items WHERE run_id = ANY(ARRAY(SELECT id FROM runs WHERE state = 'running'))
           GROUP BY kind, queue, state""",
    )


def running_runs(db: Connection) -> int:
    return int(value(db, "SELECT count(*) FROM runs WHERE state = 'running'"))


def failed_items(db: Connection) -> dict[str, int]:
    """By queue, those that nobody has dealt with.

    Starting another run of the same kind deals with a failed one. A run that was started by hand may never be
    followed by one, so it counts for a day.
    """
    return mapping(
        db,
        """SELECT queue, count(*) FROM items WHERE state = 'failed' AND run_id = ANY(ARRAY(
               SELECT id FROM runs WHERE state = 'running' OR (
                   state = 'failed' AND (version IS NOT NULL OR finished_at > now() - interval '1 day')
                   AND id IN (SELECT max(id) FROM runs GROUP BY kind, version IS NULL))))
           GROUP BY queue""",
    )


def hung_items(db: Connection) -> dict[str, int]:
    """By queue, those that were stopped in the last day for making no progress, and have not finished since."""
    query = """SELECT queue, count(*) FROM items
               WHERE hung_at > now() - interval '1 day' AND state NOT IN ('done', 'cancelled') GROUP BY queue"""
    return mapping(db, query)


def held_runs(db: Connection) -> int:
    """Those that the scheduler has held back since the oldest open hold. A rollback is the operator's own doing."""
    query = f"""SELECT count(*) FROM runs WHERE state = 'held' AND version IS NOT NULL AND {DOUBTED}
                AND id >= (SELECT min(id) FROM runs WHERE held_since IS NOT NULL)"""
    return int(value(db, query))


def last_poll(db: Connection) -> Poll | None:
    """Of any source, so that one which is no longer used raises no alarm."""
    query = """SELECT source, every_seconds, error, missing_files, extract(epoch FROM now() - polled_at)::float AS age
               FROM polls ORDER BY polled_at DESC LIMIT 1"""
    return record(db, Poll, query)


def last_published(db: Connection) -> Published | None:
    query = f"""SELECT id, extract(epoch FROM now() - published_at)::float AS age, {DOUBTED} AS accepted
                FROM runs WHERE id = :id"""
    return record(db, Published, query, id=published.latest(db))


def latest_measures(db: Connection) -> list[MethodRow]:
    return value(db, "SELECT result->'methods' FROM evaluations ORDER BY run_id DESC LIMIT 1") or []


def published_measures(db: Connection) -> dict[int, list[MethodRow]]:
    """Of the last two published runs that were measured, the later first."""
    query = """SELECT run_id, (SELECT result->'methods' FROM evaluations WHERE run_id = last.run_id) FROM (
                   SELECT run_id, published_at FROM evaluations JOIN runs ON id = run_id
                   WHERE published_at IS NOT NULL ORDER BY published_at DESC LIMIT 2) last
               ORDER BY published_at DESC"""
    return mapping(db, query)
