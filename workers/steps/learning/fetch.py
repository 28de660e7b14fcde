"""Load the pretrained models once, so that a wrong name fails the run now and not after hours of preparation."""

from pnrelabel.db.computed import trained
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.recipe import Recipe
from pnrelabel.workers.facts import Trained
from pnrelabel.workers.step import Nothing, Stage, Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    worked = {source for model in trained.models(db) for source in _pretrained(model.card.recipe)}
    return [] if worked.issuperset(_pretrained(task.recipe)) else [FETCH.item("models", Nothing())]


def _pretrained(recipe: Recipe) -> list[str]:
    return [recipe.train.backbone] * recipe.trains_encoder + [recipe.screen.embedder] * recipe.screen.enabled


def fetch(task: Task, _: Nothing) -> None:
    from transformers import AutoModel

    from pnrelabel.models.encoder.pretrained import load_pretrained
    from pnrelabel.workers.shared.neural import load_encoder

    if task.recipe.trains_encoder:
        load_encoder(task, task.recipe.train.backbone, task.recipe.train.settled(on_gpu=False).tuning)
    if task.recipe.screen.enabled:
        load_pretrained(AutoModel, task.store.model_source(task.recipe.screen.embedder))
    with task.finish():
        pass


FETCH = Stage("fetch", "Fetch models", "gpu", Nothing, fetch)
STEP = Step(plan, (FETCH,), unless=Trained)
