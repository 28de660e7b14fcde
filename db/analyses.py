"""Work that is done once and used by many runs, and the parts of the corpus that it has covered."""

from pnrelabel.db.citations import POSITION_BITS
from pnrelabel.db.sql import Connection, column, execute, value

PART_BITS = 11  # a part is 2,048 consecutive records of one file


def find(db: Connection, signature: str) -> int:
    """The id of the analysis whose inputs the signature names. It is made on first use."""
    execute(db, "INSERT INTO analyses (signature) VALUES (:signature) ON CONFLICT DO NOTHING", signature=signature)
    return int(value(db, "SELECT id FROM analyses WHERE signature = :signature", signature=signature))


def mark(db: Connection, analysis_id: int, part: int = 0) -> bool:
    """False if another run has already done this part."""
    query = "INSERT INTO analysed VALUES (:id, :part) ON CONFLICT DO NOTHING"
    return bool(execute(db, query, id=analysis_id, part=part).rowcount)


def is_marked(db: Connection, analysis_id: int, part: int = 0) -> bool:
    query = "SELECT EXISTS (SELECT FROM analysed WHERE analysis_id = :id AND part = :part)"
    return bool(value(db, query, id=analysis_id, part=part))


def unmarked_parts(db: Connection, analysis_id: int) -> list[int]:
    return column(
        db,
        f"""SELECT (id::bigint << {POSITION_BITS - PART_BITS}) + n
            FROM files, generate_series(0, ((counts->>'records')::int - 1) >> {PART_BITS}) n
            WHERE kind IN ('medline', 'retrobm')
            EXCEPT SELECT part FROM analysed WHERE analysis_id = :id ORDER BY 1""",
        id=analysis_id,
    )


def revisions(part: int) -> dict[str, int]:
    return {"first": part << PART_BITS, "last": ((part + 1) << PART_BITS) - 1}
