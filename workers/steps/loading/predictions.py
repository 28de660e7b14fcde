"""The stage that loads users' own weak labels."""

from functools import cache, partial

from pnrelabel.db.corpus import own_concepts, predictions, vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.ingest.sheets.predictions import read_predictions
from pnrelabel.models.errors import InputError, NotFoundError
from pnrelabel.workers.shared.loading import ToLoad, file_stage, load_once
from pnrelabel.workers.task import Task


def load(task: Task, file: ToLoad) -> None:
    def store(db: Connection, file_id: int) -> dict[str, int]:
        mesh = task.store.lookup(vocabularies.choose(db, task.request.mesh_year).id)
        concept_ui = cache(partial(own_concepts.lookup(db).concept_ui, mesh))
        rows = (predictions.Predicted(concept_ui(p.concept), p.pmid, p.score) for p in read_predictions(file.path))
        try:
            return {"predictions": predictions.save(db, file_id, rows)}
        except NotFoundError as error:
            raise InputError(file.path, str(error)) from None

    load_once(task, file, store)


PREDICTIONS = file_stage("predictions", "Load predictions", load)
