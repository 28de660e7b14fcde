"""Fit the trees of the first pass: once on all training labels, and once without each fold."""

from pnrelabel.db.computed import datasets
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.workers.facts import Dataset, Trained
from pnrelabel.workers.shared.learning import lacks_screen_part, training_table
from pnrelabel.workers.step import Nothing, Stage, Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    return [FIRST_PASS.item("trees", Nothing())] if lacks_screen_part(task, db, "first_pass") else []


def fit(task: Task, _: Nothing) -> None:
    from pnrelabel.models.screen.fitting import FOLDS
    from pnrelabel.models.screen.screen import FIRST_FILE, FOLD_FILE

    table, seed = training_table(task), task.recipe.dataset.seed
    with task.store.scratch() as folder:
        table.first_pass(seed).save(folder / FIRST_FILE)
        for fold in range(FOLDS):
            task.progress((fold + 1) / (FOLDS + 1))
            table.first_pass(seed, without_fold=fold).save(folder / FOLD_FILE.format(fold))
        with task.finish() as db:
            datasets.save_part(db, task.facts[Dataset].id, "first_pass", folder)


FIRST_PASS = Stage("first_pass", "First trees", "cpu", Nothing, fit)
STEP = Step(plan, (FIRST_PASS,), needs=(Dataset,), unless=Trained)
