"""A run's trained model, apart from its encoder, which needs torch."""

from typing import NamedTuple

from pnrelabel.db.computed import analyses, trained
from pnrelabel.models.recipe import Training
from pnrelabel.models.screen.decision import Decider
from pnrelabel.workers.task import Task


class Loaded(NamedTuple):
    folder: str
    training: Training
    decider: Decider
    scoring_id: int


def load_model(task: Task) -> Loaded:
    def load() -> Loaded:
        with task.store.begin() as db:
            model = trained.model(db, task.facts.model)
            scoring_id = analyses.find(db, f"scores {model.folder}")
        return Loaded(model.folder, model.card.recipe.train, Decider.load(task.store.folder(model.folder)), scoring_id)

    return task.store.keep("model", task.facts.model, load)
