"""Citations that NLM's last complete baseline lacks. NLM sends no deletion for them.

They are out of the corpus for the runs that come later, but keep their text, since published labels may still need it.
"""

from pnrelabel.db.corpus import history, precedence
from pnrelabel.db.sql import Connection, execute, value

IS_LACKING = f"""(NOT c.deleted AND {precedence.is_nlms("c")}
                  AND c.series < :baseline AND coalesce(c.listed, 0) < :baseline)"""


def baseline(db: Connection) -> int:
    """Its place in the series of files."""
    return int(value(db, "SELECT baseline FROM corpus"))


def set_baseline(db: Connection, file_id: int, series: int) -> int:
    """Returns the number of citations that it retires."""
    before = value(db, "UPDATE corpus SET baseline = :series RETURNING parts", series=series)
    settle(db, file_id)
    return int(value(db, "SELECT count(*) FROM revisions WHERE retired AND part > :before", before=before))


def settle(db: Connection, file_id: int, among: str | None = None) -> None:
    """Retire those that are lacking, of all or of the PMIDs that `among` selects, and bring back any that is not."""
    chosen = f"c.pmid = ANY(ARRAY({among}))" if among else "true"
    unsettled = f"""SELECT pmid FROM citations c WHERE {chosen} AND NOT retired AND {IS_LACKING}
                    UNION SELECT pmid FROM citations c WHERE retired AND NOT {IS_LACKING}"""
    if revised := history.in_new_parts(db, unsettled, baseline=(series := baseline(db))):
        with history.revising(db, file_id, revised, baseline=series):
            query = f"UPDATE citations c SET retired = {IS_LACKING} WHERE pmid = ANY(ARRAY(SELECT pmid FROM revised))"
            execute(db, query, baseline=series)
