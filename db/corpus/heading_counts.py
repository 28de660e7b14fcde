"""How many articles have each heading, in one state of the corpus. A state is counted from the one before it."""

from collections import defaultdict
from typing import NamedTuple

from pnrelabel.db.corpus.articles import CHANGES
from pnrelabel.db.sql import Connection, execute, lock, value

INDEXED, UNINDEXED = "indexed", "unindexed"  # counted like headings: the articles that have any, and none


class Counts(NamedTuple):
    """By heading."""

    articles: dict[str, int]
    changes: dict[str, int]  # articles that have come or gone so far; only a difference of two of these has meaning


def has(db: Connection, through: int) -> bool:
    return bool(value(db, "SELECT EXISTS (SELECT FROM heading_counts WHERE through = :through)", through=through))


def count(db: Connection, through: int) -> None:
    lock(db, "heading counts")
    if has(db, through):
        return
    query = """SELECT coalesce(max(through), 0) FROM heading_counts, corpus
               WHERE through >= kept_from AND through < :through"""
    since = value(db, query, through=through)
    execute(db, "SELECT gin_clean_pending_list('citations_by_heading')")  # or every search would read through it
    execute(db, "ANALYZE citations, former")
    execute(
        db,
        f"""INSERT INTO heading_counts SELECT :through, coalesce(jsonb_object_agg(ui, counts), '{{}}') FROM (
                SELECT ui, jsonb_build_array(sum(articles), sum(changes)) AS counts FROM (
                    SELECT ui, sum(sign) AS articles, count(*) AS changes FROM ({CHANGES}) a,
                        unnest(headings || CASE headings WHEN '{{}}' THEN '{UNINDEXED}' ELSE '{INDEXED}' END) ui
                    GROUP BY ui
                    UNION ALL
                    SELECT key, (value->0)::int, (value->1)::int FROM heading_counts, jsonb_each(counts)
                    WHERE through = :since) added
                GROUP BY ui) summed""",
        since=since,
        through=through,
    )


def load(db: Connection, through: int) -> Counts:
    """A heading that no article has counts 0."""
    stored = value(db, "SELECT counts FROM heading_counts WHERE through = :through", through=through)
    return Counts(*(defaultdict(int, {ui: both[n] for ui, both in stored.items()}) for n in (0, 1)))


def forget_unused(db: Connection) -> None:
    """Keep the last, and those of runs that can still be retried."""
    execute(
        db,
        """DELETE FROM heading_counts WHERE through < (SELECT max(through) FROM heading_counts)
           AND NOT EXISTS (SELECT FROM runs WHERE last_part = through AND state NOT IN ('done', 'held'))""",
    )
