"""Load the files that need others first: SemMedDB's ENTITY needs UMLS and SENTENCE, and users' sheets need MeSH."""

from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.workers.shared.loading import file_item, sources_of
from pnrelabel.workers.step import Step
from pnrelabel.workers.steps.loading.concepts import CONCEPTS
from pnrelabel.workers.steps.loading.predictions import PREDICTIONS
from pnrelabel.workers.steps.loading.semmeddb import ENTITIES
from pnrelabel.workers.task import Task

STAGES = (ENTITIES, PREDICTIONS, CONCEPTS)


def plan(task: Task, db: Connection) -> list[Work]:
    return [file_item(db, stage, source) for stage, source in sources_of(task, STAGES)]


STEP = Step(plan, STAGES, despite_failures=True)
