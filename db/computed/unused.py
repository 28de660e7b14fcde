"""Free the models, scores, seeds, files and editions of MeSH that nothing uses or can still want."""

from psycopg.errors import LockNotAvailable
from sqlalchemy.exc import OperationalError

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import files, vocabularies
from pnrelabel.db.sql import Connection, column, execute, value

# A command stores a folder, or finds a model, and enqueues its run in a later transaction.
LATELY_WANTED = "SELECT key FROM folders WHERE wanted_at > now() - interval '1 hour'"
# A run that has failed or was cancelled can be retried.
STOPPED = "state IN ('failed', 'cancelled')"
USED_FOLDERS = """
    SELECT folder FROM models
    UNION ALL SELECT folder FROM trained
    UNION ALL SELECT unnest(ARRAY[vectors, first_pass, second_pass]) FROM datasets
    UNION ALL SELECT unnest(ARRAY[recipe#>>'{train,backbone}', recipe#>>'{screen,embedder}'])
              FROM (SELECT request->'recipe' FROM runs
                    UNION ALL SELECT card->'recipe' FROM models WHERE folder IS NOT NULL) recipes (recipe)"""


def free(db: Connection) -> None:
    """Does nothing while a run is unfinished, or while another transaction is changing runs or models."""
    if not _hold_still(db) or value(db, "SELECT EXISTS (SELECT FROM runs WHERE state = 'running')"):
        return
    _models(db)
    _seeds(db)
    _folders(db)
    _scores(db)
    _vocabularies(db)


def free_files_of(db: Connection, deleted: trained.Model) -> None:
    """A deleted model's folder and scores, at once, unless they are another's too."""
    query = f"DELETE FROM folders WHERE key = :key AND NOT EXISTS (SELECT FROM ({USED_FOLDERS}) u WHERE folder = key)"
    execute(db, query, key=deleted.folder)
    _scores(db)


def _hold_still(db: Connection) -> bool:
    """Whoever starts a run or stores a folder now waits for the commit. To wait for them instead could deadlock."""
    try:
        with db.begin_nested():
            execute(db, "LOCK runs, models, folders IN SHARE ROW EXCLUSIVE MODE NOWAIT")
    except OperationalError as error:
        if isinstance(error.orig, LockNotAvailable):
            return False
        raise
    return True


def _models(db: Connection) -> None:
    execute(
        db,
        f"""DELETE FROM models m
            WHERE (folder IS NULL OR origin <> 'user' AND folder NOT IN ({LATELY_WANTED}))
              AND name NOT IN (SELECT name FROM default_model)
              AND NOT EXISTS (SELECT FROM runs r WHERE {trained.USED_BY_RUN})""",
    )


def _seeds(db: Connection) -> None:
    """A run does not note which of the encoder's seeds it counts on, so all stay while a training can be retried."""
    execute(
        db,
        f"""DELETE FROM trained
            WHERE NOT EXISTS (SELECT FROM runs WHERE {STOPPED} AND facts ? 'dataset' AND NOT facts ? 'trained')
              AND NOT EXISTS (SELECT FROM runs, jsonb_array_elements(facts#>'{{dbm,voters}}') voters
                              WHERE voters->'seeds' ? fingerprint)""",
    )


def _folders(db: Connection) -> None:
    checkpoints = f"""SELECT 'checkpoint-' || (payload->>'fingerprint') FROM items
                      WHERE run_id IN (SELECT id FROM runs WHERE {STOPPED}) AND kind IN ('train', 'dbm')"""
    execute(
        db,
        f"""DELETE FROM folders WHERE key IN (
                SELECT key FROM folders EXCEPT ({USED_FOLDERS} UNION ALL {checkpoints} UNION ALL {LATELY_WANTED}))""",
    )


def _scores(db: Connection) -> None:
    gone = column(
        db,
        """DELETE FROM analyses WHERE signature LIKE 'scores %'
           AND NOT EXISTS (SELECT FROM models WHERE signature = 'scores ' || folder) RETURNING id""",
    )
    if gone:
        execute(db, "DELETE FROM scores WHERE analysis_id = ANY(CAST(:ids AS int[]))", ids=gone)


def _vocabularies(db: Connection) -> None:
    """Each year keeps the edition that counts. A run can stop between loading an edition and noting that it uses it."""
    for year, counting in vocabularies.by_year(db).items():
        replaced = column(
            db,
            f"""DELETE FROM vocabularies v WHERE year = :year AND id <> :counting
                AND NOT EXISTS (SELECT FROM runs WHERE facts#>>'{{mesh,vocabulary_id}}' = v.id::text)
                AND NOT EXISTS (SELECT FROM items WHERE run_id IN (SELECT id FROM runs WHERE {STOPPED})
                                AND kind = 'mesh' AND result->>'id' = v.id::text)
                RETURNING id""",
            year=year,
            counting=counting,
        )
        for file_id in replaced:
            files.forget(db, file_id)  # or giving the file again would load nothing
