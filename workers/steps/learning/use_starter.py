"""Take the starter in place of training, where the store has too few citations to make a better model from."""

from pnrelabel.db.corpus import articles
from pnrelabel.db.sql import Connection
from pnrelabel.models.recipe import Recipe
from pnrelabel.models.saved import starter
from pnrelabel.workers.facts import Trained
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    if (
        not _asks_for_training(task.recipe)
        and articles.count_indexed(db, starter.FEWEST_ARTICLES) < starter.FEWEST_ARTICLES
    ):
        task.facts.give(Trained(model=starter.NAME))


def _asks_for_training(recipe: Recipe) -> bool:
    """Whoever has changed how a model is made, as `--as-of` does, would not get that from the starter."""
    usual = Recipe()
    screen = recipe.screen.model_copy(update={"encoder": usual.screen.encoder})
    train = recipe.train.model_copy(update={"backbone": usual.train.backbone})
    return recipe.screen.encoder == "always" or (screen, recipe.dataset, train) != (
        usual.screen,
        usual.dataset,
        usual.train,
    )


STEP = Step(plan, gives=(Trained,))
