"""Give the model the name that was asked for, and make it the newest, whichever run has trained it."""

from dataclasses import replace

from pnrelabel.db.computed import trained
from pnrelabel.db.sql import Connection
from pnrelabel.workers.facts import Dataset, Trained
from pnrelabel.workers.shared.learning import model_fingerprint
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    model = trained.with_fingerprint(db, model_fingerprint(task))
    assert model
    name = task.request.name or model.name
    trained.save_model(db, replace(model, name=name))
    task.facts.give(Trained(model=name))


STEP = Step(plan, needs=(Dataset,), gives=(Trained,), unless=Trained)
