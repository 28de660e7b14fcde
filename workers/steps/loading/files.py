"""Load the files that need nothing but MeSH, all at once."""

from pnrelabel.db.corpus import citations
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.ingest.citations.series import places
from pnrelabel.workers.shared.loading import file_item, sources_of
from pnrelabel.workers.step import Step
from pnrelabel.workers.steps.loading.medline import MEDLINE, RETROBM
from pnrelabel.workers.steps.loading.semmeddb import SENTENCES, UMLS
from pnrelabel.workers.task import Task

STAGES = (MEDLINE, RETROBM, UMLS, SENTENCES)


def plan(task: Task, db: Connection) -> list[Work]:
    given = sources_of(task, STAGES)
    series = places([source.path for _, source in given], citations.last_series(db))
    return [file_item(db, stage, source, place) for (stage, source), place in zip(given, series, strict=True)]


STEP = Step(plan, STAGES, despite_failures=True)
