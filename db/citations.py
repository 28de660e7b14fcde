"""Load citations so that the result does not depend on the order in which files finish."""

from collections.abc import Iterable, Sequence
from typing import Any

from pnrelabel.db.sql import Connection, execute, lock, mapping, stage, value

CITATION = {
    "revision": "int8",
    "pmid": "int4",
    "version": "int2",
    "deleted": "bool",
    "title": "text",
    "abstract": "text",
    "journal": "text",
    "year": "int2",
    "completed": "date",
    "automated": "bool",
    "headings": "text[]",
}
POSITION_BITS = 32


def merge(db: Connection, file_id: int, series: int, records: Iterable[Sequence[Any]]) -> int:
    """`records` has the columns of CITATION after the revision, in the file's order."""
    first = file_id << POSITION_BITS
    rows = ((first + position, *record[:-1], list(record[-1])) for position, record in enumerate(records))
    count = stage(db, "incoming", CITATION, rows)
    lock(db, "citations")  # two merges could each miss the other's version of a PMID
    names = ", ".join(CITATION)
    execute(
        db,
        f"""INSERT INTO citations AS old ({names}, series, live)
            SELECT {names}, :series, NOT deleted FROM incoming
            WHERE revision IN (SELECT max(revision) FROM incoming GROUP BY pmid, version)
            ON CONFLICT (pmid, version) DO UPDATE
            SET ({names}, series, live) = ({", ".join(f"excluded.{name}" for name in (*CITATION, "series", "live"))})
            WHERE (excluded.series, excluded.revision) > (old.series, old.revision)""",
        series=series,
    )
    execute(
        db,
        """UPDATE citations c SET live = NOT live
           WHERE pmid = ANY(ARRAY(SELECT pmid FROM citations WHERE version <> 1 INTERSECT SELECT pmid FROM incoming))
             AND live <> (NOT deleted AND NOT EXISTS (
                 SELECT FROM citations h WHERE h.pmid = c.pmid AND h.version > c.version AND NOT h.deleted))""",
    )
    return count


def last_series(db: Connection) -> int:
    return int(value(db, "SELECT coalesce(max((counts->>'series')::int), 0) FROM files WHERE kind = 'medline'"))


def count_headings(db: Connection) -> None:
    lock(db, "heading counts")
    execute(db, "SELECT gin_clean_pending_list('citations_by_heading')")  # or every search would read through it
    execute(db, "ANALYZE citations")
    execute(db, "DELETE FROM heading_counts")
    execute(db, "INSERT INTO heading_counts SELECT ui, count(*) FROM articles, unnest(headings) ui GROUP BY ui")


def heading_counts(db: Connection) -> dict[str, int]:
    return mapping(db, "SELECT descriptor_ui, articles FROM heading_counts")
