"""The states of the corpus. Every change is in a new part, and what it displaces is kept for the runs that see less."""

from collections.abc import Iterator
from contextlib import contextmanager

from pnrelabel.db.corpus import precedence
from pnrelabel.db.sql import Connection, column, execute, value

PART_BITS = 11  # a part is 2,048 records
RECORD = (
    "deleted",
    "title",
    "abstract",
    "journal",
    "year",
    "completed",
    "revised",
    "automated",
    "headings",
    "keywords",
)
ORIGIN = ("revision", "series", "fidelity")
STORED = ("pmid", "version", *RECORD, *ORIGIN, "digest", "part", "live", "retired", "listed")


def of(row: str, columns: tuple[str, ...]) -> str:
    return ", ".join(f"{row}.{name}" for name in columns)


def last_part(db: Connection) -> int:
    return int(value(db, "SELECT parts FROM corpus"))


def parts_between(db: Connection, since: int, through: int) -> list[int]:
    """Those after the one and up to the other that hold an article."""
    query = """SELECT n FROM generate_series(CAST(:since AS int) + 1, CAST(:through AS int)) n,
                   LATERAL (SELECT FROM article_history WHERE part = n ORDER BY part LIMIT 1) one ORDER BY 1"""
    return column(db, query, since=since, through=through)


def kept_from(db: Connection) -> int:
    """The first part as of which the corpus can still be read."""
    return int(value(db, "SELECT kept_from FROM corpus"))


def add_parts(db: Connection, records: int) -> int:
    """The first of the new parts for so many records. Until the commit, nobody else changes the corpus."""
    query = "UPDATE corpus SET parts = parts + :parts RETURNING parts - :parts + 1"
    return int(value(db, query, parts=-(-records >> PART_BITS)))


def in_new_parts(db: Connection, pmids: str, **parameters: object) -> str | None:
    """For `revising`: a query that gives new parts to the articles that `pmids` selects. None if there are none."""
    if not (count := value(db, f"SELECT count(DISTINCT pmid) FROM ({pmids}) chosen", **parameters)):
        return None
    part = f"{add_parts(db, count)} + ((row_number() OVER (ORDER BY pmid) - 1) >> {PART_BITS})::int"
    return f"SELECT pmid, {part} AS part FROM ({pmids}) chosen GROUP BY pmid"


@contextmanager
def revising(db: Connection, file_id: int, pmids_and_parts: str, **parameters: object) -> Iterator[None]:
    """Inside this block, change the rows of the articles that the query selects, which the table `revised` lists."""
    execute(db, f"CREATE TEMPORARY TABLE revised ON COMMIT DROP AS {pmids_and_parts}", **parameters)
    theirs = "c.pmid = v.pmid AND c.pmid = ANY(ARRAY(SELECT pmid FROM revised))"
    execute(
        db,
        f"""INSERT INTO former ({", ".join(STORED)}, until, displaced_by)
            SELECT {of("c", STORED)}, v.part, :file FROM citations c JOIN revised v ON {theirs}""",
        file=file_id,
    )
    yield
    execute(db, f"UPDATE citations c SET part = v.part FROM revised v WHERE {theirs} AND c.part <> v.part")
    choose_versions(db, "SELECT pmid FROM revised")
    execute(
        db,
        """INSERT INTO revisions (pmid, part, retired) SELECT pmid, part,
               pmid IN (SELECT pmid FROM citations WHERE retired AND live) FROM revised""",
    )
    execute(db, "DROP TABLE revised")


def choose_versions(db: Connection, pmids: str) -> None:
    """Make the highest version live that is not deleted. A retired one serves only to show what was published."""
    execute(
        db,
        f"""UPDATE citations c SET live = NOT live WHERE pmid = ANY(ARRAY({pmids})) AND live <> (
                NOT deleted AND NOT EXISTS (SELECT FROM citations h WHERE h.pmid = c.pmid AND NOT h.deleted
                                            AND (NOT h.retired, h.version) > (NOT c.retired, c.version)))""",
    )


def forget_before(db: Connection, part: int) -> None:
    """Give up the states before this one, with what was computed for their records alone."""
    execute(db, "UPDATE corpus SET kept_from = :part WHERE kept_from < :part", part=part)
    execute(db, "CREATE TEMPORARY TABLE forgotten (pmid int, part int, digest bigint) ON COMMIT DROP")
    # A user's own record cannot be fetched again, so it stays while the file that displaced it can still be mended.
    mendable = f"""SELECT id FROM (SELECT id, (counts->>'series')::int AS series FROM files) file, corpus
                   WHERE {precedence.is_nlms("file")} AND series >= baseline"""
    query = f"""WITH gone AS (
                    DELETE FROM former f WHERE until <= :part
                    AND ({precedence.is_nlms("f")} OR displaced_by NOT IN ({mendable}))
                    RETURNING pmid, part, digest, live)
                INSERT INTO forgotten SELECT pmid, part, digest FROM gone WHERE live"""
    if execute(db, query, part=part).rowcount:
        for table, key in (("occurrences", "part"), ("leads", "part"), ("scores", "digest")):
            execute(
                db,
                f"""DELETE FROM {table} old WHERE (pmid, {key}) IN (SELECT pmid, {key} FROM forgotten)
                    AND NOT EXISTS (
                        SELECT FROM article_history a WHERE (a.pmid, a.{key}) = (old.pmid, old.{key}))""",
            )
