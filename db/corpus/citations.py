"""Load citations, so that the result does not depend on the order of their files."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from pnrelabel.db.corpus import copies, history, precedence, retirement
from pnrelabel.db.corpus.history import ORIGIN, PART_BITS, RECORD, of
from pnrelabel.db.sql import Connection, column, copy_aside, execute, value

INCOMING = {
    "revision": "int8",
    "series": "int4",
    "fidelity": "int2",
    "pmid": "int4",
    "version": "int2",
    "deleted": "bool",
    "title": "text",
    "abstract": "text",
    "journal": "text",
    "year": "int2",
    "completed": "date",
    "revised": "date",
    "automated": "bool",
    "headings": "text[]",
    "keywords": "text[]",
}
COLUMNS = ", ".join(INCOMING)
POSITION_BITS = 32
# What the method reads.
CONTENT = ("deleted", "title", "abstract", "year", "completed", "automated", "headings", "keywords")
DIFFERS = f"({of('c', CONTENT)}) IS DISTINCT FROM ({of('i', CONTENT)})"
KNOWN = "c.pmid = i.pmid AND c.pmid = ANY(ARRAY(SELECT pmid FROM incoming))"
SAME = f"{KNOWN} AND c.version = i.version"
PART = f":first_part + ((i.revision & {(1 << POSITION_BITS) - 1}) >> {PART_BITS})::int"


class Origin(NamedTuple):
    file_id: int
    series: int
    fidelity: int = 0  # of the file's format
    is_read_again: bool = False  # a release that stored no revision dates has loaded it, and perhaps later files


def merge(db: Connection, origin: Origin, citations: Iterable[Sequence[Any]], replaced: Collection[int] = ()) -> int:
    """Each citation has the columns of INCOMING from `pmid` on, in the file's order.

    A record that changes nothing leaves its article in its old part, and so with all that was computed for it.
    `replaced` has the ids of wrong copies of the file, whose records are taken back.
    """
    first = origin.file_id << POSITION_BITS
    rows = (
        (first + place, origin.series, origin.fidelity, *record[:-2], list(record[-2]), list(record[-1]))
        for place, record in enumerate(citations)
    )
    count = copy_aside(db, "incoming", INCOMING, rows)
    _drop_repeats(db)
    first_part = history.add_parts(db, count)
    if value(db, "SELECT EXISTS (SELECT FROM citations WHERE pmid = ANY(ARRAY(SELECT pmid FROM incoming)))"):
        _drop_losers(db, first_part, origin, replaced)
        changed = f"""SELECT i.pmid, max({PART}) AS part FROM incoming i JOIN citations c ON {KNOWN}
                      WHERE c.version <> i.version OR {DIFFERS} GROUP BY 1"""
        with history.revising(db, origin.file_id, changed, first_part=first_part):
            _store(db, first_part)
    else:
        _store(db, first_part)
    history.choose_versions(db, "SELECT pmid FROM citations WHERE version <> 1 INTERSECT SELECT pmid FROM incoming")
    if replaced:
        take_back(db, origin.file_id, replaced)
    else:
        retirement.settle(db, origin.file_id, among="SELECT pmid FROM incoming")
    return count


def _drop_repeats(db: Connection) -> None:
    """Joined files can have a citation twice. The later revision counts, or else the later place."""
    if value(db, "SELECT count(*) > count(DISTINCT pmid) FROM incoming"):
        execute(
            db,
            """DELETE FROM incoming WHERE revision IN (SELECT revision FROM (
                   SELECT revision, row_number() OVER (PARTITION BY pmid, version ORDER BY revised DESC, revision DESC)
                   FROM incoming) ranked WHERE row_number > 1)""",
        )


def _drop_losers(db: Connection, first_part: int, origin: Origin, replaced: Collection[int]) -> None:
    """A dated one, or one of NLM's, is kept aside for a while, in case the file that it lost to is wrong."""
    loses = f"NOT {precedence.wins('i', 'c')}"
    if origin.is_read_again:
        loses += f" OR NOT {precedence.is_nlms('i')} AND c.revised IS NULL AND c.revision > i.revision"
    execute(
        db,
        f"""WITH lost AS (
                DELETE FROM incoming i USING citations c
                WHERE {SAME} AND {_file_of("c")} <> ALL(CAST(:replaced AS int[])) AND ({loses})
                RETURNING i.*, {DIFFERS} AS differs, {_file_of("c")} AS winner),
            aside AS (
                INSERT INTO former ({COLUMNS}, digest, live, retired, part, until, displaced_by)
                SELECT {COLUMNS}, 0, false, false, :first_part, :first_part, winner FROM lost i
                WHERE differs AND ({precedence.is_nlms("i")} OR revised IS NOT NULL))
            UPDATE citations c SET listed = {precedence.listed("c", "i", stored="c")} FROM lost i
            WHERE (c.pmid, c.version) = (i.pmid, i.version) AND c.pmid = ANY(ARRAY(SELECT pmid FROM lost))""",
        first_part=first_part,
        replaced=list(replaced),
    )


def _store(db: Connection, first_part: int) -> None:
    replaced = (*RECORD, *ORIGIN, "live")
    execute(
        db,
        f"""INSERT INTO citations AS old ({COLUMNS}, live, part) SELECT {COLUMNS}, NOT deleted, {PART} FROM incoming i
            ON CONFLICT (pmid, version) DO UPDATE SET ({", ".join(replaced)}) = ({of("excluded", replaced)}),
                listed = {precedence.listed("excluded", "old", stored="old")}""",
        first_part=first_part,
    )


def take_back(db: Connection, file_id: int, wrong_files: Collection[int]) -> None:
    """Undo the records of these of NLM's files that still count: those that they displaced count again."""
    wrong = list(wrong_files)
    places = "SELECT (counts->>'series')::int FROM files WHERE id = ANY(CAST(:wrong AS int[]))"
    from_wrong = f"""{precedence.is_nlms("c")} AND c.series = ANY(ARRAY({places}))
                     AND {_file_of("c")} = ANY(CAST(:wrong AS int[]))"""
    displaced = f"""SELECT DISTINCT ON (pmid, version) f.* FROM citations c JOIN former f USING (pmid, version)
                    WHERE {from_wrong} AND displaced_by = ANY(CAST(:wrong AS int[]))
                      AND {_file_of("f")} <> ALL(CAST(:wrong AS int[]))
                    ORDER BY pmid, version, {precedence.rank("f")} DESC"""
    if restored := history.in_new_parts(db, displaced, wrong=wrong):
        with history.revising(db, file_id, restored, wrong=wrong):
            query = f"""UPDATE citations c SET ({", ".join(RECORD + ORIGIN)}) = ({of("f", RECORD + ORIGIN)})
                        FROM ({displaced}) f WHERE (c.pmid, c.version) = (f.pmid, f.version)"""
            execute(db, query, wrong=wrong)
    _ask_for_pruned_records(db, from_wrong, wrong)
    # The rest displaced nothing. Another file had them too, or else they retire.
    query = f"""UPDATE citations c SET series = coalesce(listed, {precedence.TAKEN_BACK})
                WHERE {from_wrong} AND listed IS DISTINCT FROM 0"""
    execute(db, query, wrong=wrong)
    retirement.settle(db, file_id)


def _ask_for_pruned_records(db: Connection, from_wrong: str, wrong: list[int]) -> None:
    """Where pruning has dropped the displaced record, its file is to be loaded again, and then wins."""
    query = f"""UPDATE citations c SET series = listed, revision = 0, revised = NULL
                WHERE {from_wrong} AND listed > 0 AND part <= :kept_from
                  AND EXISTS (SELECT FROM revisions v WHERE (v.pmid, v.part) = (c.pmid, c.part)) RETURNING series"""
    copies.load_again(db, set(column(db, query, wrong=wrong, kept_from=history.kept_from(db))))


def _file_of(row: str) -> str:
    return f"({row}.revision >> {POSITION_BITS})::int"


def last_series(db: Connection) -> int:
    return int(value(db, "SELECT coalesce(max((counts->>'series')::int), 0) FROM files WHERE kind = 'medline'"))
