"""Load the pretrained models once, so that a wrong name fails the run now and not after hours of preparation."""

from pnrelabel.db.computed import trained
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.workers.step import Nothing, Stage, Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    wanted, *worked = (
        (recipe.train.backbone, recipe.screen.embedding)
        for recipe in (task.recipe, *(model.card.recipe for model in trained.models(db)))
    )
    return [] if wanted in worked else [FETCH.item("models", Nothing())]


def fetch(task: Task, _: Nothing) -> None:
    from pnrelabel.workers.shared.neural import load_embedder, load_encoder

    load_encoder(task, task.recipe.train.backbone, task.recipe.train)
    if embedding := task.recipe.screen.embedding:
        load_embedder(task.store, embedding)
    with task.finish():
        pass


FETCH = Stage("fetch", "Fetch models", "gpu", Nothing, fetch)
STEP = Step(plan, (FETCH,))
