"""Holds: runs that the schedule waits for, since the gate doubted them or someone rolled them back."""

from pnrelabel.db.sql import Connection, column, execute

ROLLED_BACK = "it was rolled back"


def begin(db: Connection, run_id: int) -> None:
    execute(db, "UPDATE runs SET held_since = clock_timestamp() WHERE id = :run", run=run_id)


def still_open(db: Connection) -> list[int]:
    """The oldest first."""
    return column(db, "SELECT id FROM runs WHERE held_since IS NOT NULL ORDER BY id")


def end_with(db: Connection, run_id: int, *, knowingly: bool) -> None:
    """A publication ends its own hold, and those of earlier runs if it has all their concepts.

    Unless someone publishes it `knowingly`, it must have been started after the hold began.
    """
    concepts = "SELECT concept_ui FROM run_pools WHERE run_id = {}.id AND purpose = 'publish'"
    execute(
        db,
        f"""UPDATE runs held SET held_since = NULL FROM runs new
            WHERE new.id = :run AND held.id <= new.id AND held.held_since IS NOT NULL
              AND (:knowingly OR held.held_since < new.started_at)
              AND (new.whole OR NOT held.whole
                   AND NOT EXISTS ({concepts.format("held")} EXCEPT {concepts.format("new")}))""",
        run=run_id,
        knowingly=knowingly,
    )
