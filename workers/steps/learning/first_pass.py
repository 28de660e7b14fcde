"""Fit the trees of the first pass: once on all training labels, and once without each fold."""

from pnrelabel.db.computed import datasets
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.workers.facts import Dataset, Trained
from pnrelabel.workers.shared.learning import lacks_screen_part
from pnrelabel.workers.step import Nothing, Stage, Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    return [FIRST_PASS.item("trees", Nothing())] if lacks_screen_part(task, db, "first_pass") else []


def fit(task: Task, _: Nothing) -> None:
    from pnrelabel.models.screen.fitting import FOLDS, Table
    from pnrelabel.models.screen.screen import FIRST_FILE, FOLD_FILE

    dataset_id, selection = task.facts[Dataset].id, task.recipe.dataset
    table = task.store.transact(lambda db: Table.of(datasets.pairs(db, dataset_id, "training"), selection))
    with task.store.scratch() as folder:
        table.first_pass(selection.seed).save(folder / FIRST_FILE)
        for fold in range(FOLDS):
            task.progress((fold + 1) / (FOLDS + 1))
            table.first_pass(selection.seed, without_fold=fold).save(folder / FOLD_FILE.format(fold))
        with task.finish() as db:
            datasets.save_part(db, dataset_id, "first_pass", folder)


FIRST_PASS = Stage("first_pass", "First trees", "cpu", Nothing, fit)
STEP = Step(plan, (FIRST_PASS,), needs=(Dataset,), unless=Trained)
