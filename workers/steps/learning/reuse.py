"""Keep an earlier run's model. A few more citations are no reason to train again, and so to score every pair again."""

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import articles
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import runs
from pnrelabel.models.candidates import dataset_scope, outgrown
from pnrelabel.workers.facts import Dataset, Facts, Matching, Trained
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    settings = task.recipe.model_dump(mode="json", include={"candidates", "screen", "dataset", "train"})
    if not task.request.fresh and (run := runs.last_training(db, settings, task.facts[Matching].signature)):
        earlier, now = Facts(run.facts), articles.count(db, task.select(dataset_scope(task.recipe.dataset)))
        if trained.has_name(db, earlier[Trained].model) and not outgrown(earlier[Dataset].summary["articles"], now):
            task.facts.give(earlier[Trained])


STEP = Step(plan, needs=(Matching,), gives=(Trained,), unless=Trained)
