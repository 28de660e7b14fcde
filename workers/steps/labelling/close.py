"""End the labelling: count the run's labels, and let later runs go on from its pools."""

from pnrelabel.db.labels import pools
from pnrelabel.db.sql import Connection
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    pools.close(db, task.run.id)


STEP = Step(plan)
