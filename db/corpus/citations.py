"""Load citations so that the result does not depend on the order in which files finish."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pnrelabel.db.sql import Connection, copy_aside, execute, lock, mapping, records, value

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
    "keywords": "text[]",
}
POSITION_BITS = 32
PART_BITS = 11  # a part is 2,048 consecutive records of one file
# What the method reads.
CONTENT = ("deleted", "title", "abstract", "year", "completed", "automated", "headings", "keywords")


def merge(db: Connection, file_id: int, series: int, citations: Iterable[Sequence[Any]]) -> int:
    """Each citation has the columns of CITATION after the revision, in the file's order.

    A record that changes nothing leaves its article in its old part, and so with all that was computed for it.
    A file that is merged again under its id and series replaces its own records, and no later ones.
    """
    first = file_id << POSITION_BITS
    rows = ((first + place, *record[:-2], list(record[-2]), list(record[-1])) for place, record in enumerate(citations))
    count = copy_aside(db, "incoming", CITATION, rows)
    parts = -(-count >> PART_BITS)
    # This row stays locked until the commit. Two merges at once could each miss the other's version of a PMID.
    before = value(db, "UPDATE corpus SET parts = parts + :parts RETURNING parts - :parts", parts=parts)
    given = {"series": series, "first": first, "before": before}
    part = f":before + 1 + ((i.revision - :first) >> {PART_BITS})"
    latest = "i.revision IN (SELECT max(revision) FROM incoming GROUP BY pmid, version)"
    names = ", ".join(CITATION)
    revised = execute(
        db,
        f"""INSERT INTO revisions SELECT pmid, max({part}) FROM incoming i JOIN citations c USING (pmid)
            WHERE c.pmid = ANY(ARRAY(SELECT pmid FROM incoming)) AND (
                c.version <> i.version OR (:series, i.revision) >= (c.series, c.revision)
                AND ({_of("c", CONTENT)}) IS DISTINCT FROM ({_of("i", CONTENT)}))
            GROUP BY pmid RETURNING pmid, part""",
        **given,
    ).all()
    execute(
        db,
        f"""INSERT INTO citations AS old ({names}, series, live, part)
            SELECT {names}, :series, NOT deleted, {part} FROM incoming i WHERE {latest}
            ON CONFLICT (pmid, version) DO UPDATE
            SET ({names}, series, live) = ({_of("excluded", (*CITATION, "series", "live"))})
            WHERE (excluded.series, excluded.revision) >= (old.series, old.revision)""",
        **given,
    )
    execute(
        db,
        """UPDATE citations c SET part = v.part FROM unnest(CAST(:pmids AS int[]), CAST(:parts AS int[])) v (pmid, part)
           WHERE c.pmid = v.pmid AND c.pmid = ANY(CAST(:pmids AS int[])) AND c.part <> v.part""",
        pmids=[row.pmid for row in revised],
        parts=[row.part for row in revised],
    )
    execute(
        db,
        """UPDATE citations c SET live = NOT live
           WHERE pmid = ANY(ARRAY(SELECT pmid FROM citations WHERE version <> 1 INTERSECT SELECT pmid FROM incoming))
             AND live <> (NOT deleted AND NOT EXISTS (
                 SELECT FROM citations h WHERE h.pmid = c.pmid AND h.version > c.version AND NOT h.deleted))""",
    )
    return count


def _of(table: str, columns: Iterable[str]) -> str:
    return ", ".join(f"{table}.{name}" for name in columns)


def last_part(db: Connection) -> int:
    return int(value(db, "SELECT parts FROM corpus"))


class Version(NamedTuple):
    pmid: int
    version: int


def from_files_before(db: Connection, series: int) -> list[Version]:
    """The citations whose last record is in an earlier one of NLM's numbered files."""
    query = "SELECT pmid, version FROM citations WHERE series < :series AND series % 2 = 0 AND NOT deleted ORDER BY 1"
    return records(db, Version, query, series=series)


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
