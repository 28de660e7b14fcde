"""Work that is done once and used by many runs, and the parts of the corpus that it has covered."""

from pnrelabel.db.sql import Connection, column, execute, value


def find(db: Connection, signature: str) -> int:
    """The id of the analysis whose inputs the signature names. It is made on first use."""
    execute(db, "INSERT INTO analyses (signature) VALUES (:signature) ON CONFLICT DO NOTHING", signature=signature)
    return int(value(db, "SELECT id FROM analyses WHERE signature = :signature", signature=signature))


def mark(db: Connection, analysis_id: int, part: int) -> bool:
    """False if another run has already done this part."""
    query = "INSERT INTO analysed VALUES (:id, :part) ON CONFLICT DO NOTHING"
    return bool(execute(db, query, id=analysis_id, part=part).rowcount)


def unmarked_parts(db: Connection, analysis_id: int, through: int) -> list[int]:
    """Those that hold an article."""
    return column(
        db,
        """SELECT n FROM (SELECT generate_series(1, CAST(:through AS int))
                          EXCEPT SELECT part FROM analysed WHERE analysis_id = :id) AS unmarked (n),
                  LATERAL (SELECT FROM article_history WHERE part = n ORDER BY part LIMIT 1) one
           ORDER BY 1""",
        id=analysis_id,
        through=through,
    )
