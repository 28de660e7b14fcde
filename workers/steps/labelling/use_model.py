"""Fix the model and the threshold that the run labels with, once it is clear that there is something to label."""

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import files
from pnrelabel.db.sql import Connection
from pnrelabel.models.errors import NotFoundError, PnrelabelError
from pnrelabel.models.screen import signals
from pnrelabel.workers.facts import Relabeler, Trained
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    if not files.loaded(db, "medline", "retrobm") and task.run.kind != "evaluate":
        raise NotFoundError("no citations are loaded; run `pnrelabel ingest medline FILE`")
    if "imported" in task.request.bases and not files.loaded(db, "predictions"):
        raise NotFoundError("no predictions are loaded; run `pnrelabel ingest predictions FILE`")
    own = task.facts.get(Trained)
    if name := own.model if own else task.request.model:
        card = trained.model(db, name).card
        if card.signals not in (None, signals.VERSION):
            raise PnrelabelError(f"the model {name} was made by another version of pnrelabel; train it again")
        threshold = card.threshold(task.recipe.decision)
        task.facts.give(Relabeler(model=name, threshold=threshold, embedding=card.recipe.screen.embedding))


STEP = Step(plan, may_use=(Trained,), gives=(Relabeler,))
