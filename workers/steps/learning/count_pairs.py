"""Add the numbers of a dataset's pairs to its summary."""

from pnrelabel.db.computed import datasets
from pnrelabel.db.sql import Connection
from pnrelabel.models.dataset.pairs import count_pairs
from pnrelabel.workers.facts import Dataset, Trained
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    dataset = task.facts[Dataset]
    training, calibration = datasets.pairs(db, dataset.id, "training"), datasets.pairs(db, dataset.id, "calibration")
    counts = count_pairs(training, calibration, task.recipe)
    task.facts.give(Dataset(id=dataset.id, summary={**dataset.summary, "pairs": counts}))


STEP = Step(plan, needs=(Dataset,), gives=(Dataset,), unless=Trained)
