"""Give the model the name that was asked for, whichever run has trained it, and settle whether it is the default.

`train` is a choice of model. `run` and the scheduler are not, so theirs becomes the default only where there is none.
"""

from dataclasses import replace

from pnrelabel.db.computed import trained
from pnrelabel.db.sql import Connection
from pnrelabel.models.errors import NotFoundError
from pnrelabel.workers.facts import Dataset, Trained
from pnrelabel.workers.shared.learning import model_fingerprint
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    trained.hold_still(db)
    if not (model := trained.with_fingerprint(db, model_fingerprint(task))):
        raise NotFoundError("the model that this run trained was deleted; give its command again")
    name, is_chosen = task.request.name or model.name, task.run.kind == "train"
    trained.save_model(db, replace(model, name=name), "user" if is_chosen else "run")
    if is_chosen or not trained.default_name(db):
        trained.make_default(db, name)
    task.facts.give(Trained(model=name))


STEP = Step(plan, needs=(Dataset,), gives=(Trained,), unless=Trained)
