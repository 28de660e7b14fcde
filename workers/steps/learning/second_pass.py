"""Fit the trees of the second pass, which completes the screen."""

from pnrelabel.db.computed import datasets
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.workers.facts import Dataset, Trained
from pnrelabel.workers.shared.learning import lacks_screen_part, training_table
from pnrelabel.workers.step import Nothing, Stage, Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    return [SECOND_PASS.item("trees", Nothing())] if lacks_screen_part(task, db, "second_pass") else []


def fit(task: Task, _: Nothing) -> None:
    with task.store.scratch() as folder:
        training_table(task).second_pass(task.recipe.dataset.seed).save(folder)
        with task.finish() as db:
            datasets.save_part(db, task.facts[Dataset].id, "second_pass", folder)


SECOND_PASS = Stage("second_pass", "Second trees", "cpu", Nothing, fit)
STEP = Step(plan, (SECOND_PASS,), needs=(Dataset,), unless=Trained)
