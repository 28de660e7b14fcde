"""Fix the model and the threshold that the run labels with, once it is clear that there is something to label."""

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import files
from pnrelabel.db.sql import Connection
from pnrelabel.models.card import SIGNALS_VERSION
from pnrelabel.models.errors import NotFoundError, PnrelabelError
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
        if card.signals not in (None, SIGNALS_VERSION):
            raise PnrelabelError(f"the model {name} was made by another version of pnrelabel; train it again")
        relabeler = Relabeler(
            model=name,
            threshold=card.threshold(task.recipe.decision),
            text_threshold=card.text_threshold(task.recipe.decision),
            has_screen=bool(card.signals),
            runs_encoder=card.runs_encoder(task.recipe.screen),
        )
        task.facts.give(relabeler)


STEP = Step(plan, may_use=(Trained,), gives=(Relabeler,))
