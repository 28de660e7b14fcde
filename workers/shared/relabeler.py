"""Load the parts of a run's model that need no torch, once for each process."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pnrelabel.db.computed import analyses, embeddings, trained
from pnrelabel.models.recipe import Training
from pnrelabel.models.screen.bags import Reader
from pnrelabel.models.screen.decision import Decider
from pnrelabel.models.screen.rules import Rules
from pnrelabel.workers.facts import Mesh, Relabeler, Vectors
from pnrelabel.workers.task import Task


class Loaded(NamedTuple):
    folder: str
    training: Training
    decider: Decider
    scoring_id: int  # the analysis that holds its encoder's logits


def load_model(task: Task) -> Loaded:
    name = task.facts[Relabeler].model

    def load() -> Loaded:
        with task.store.begin() as db:
            model = trained.model(db, name)
            scoring_id = analyses.find(db, f"scores {model.folder}")
        return Loaded(model.folder, model.card.recipe.train, Decider.load(task.store.folder(model.folder)), scoring_id)

    return task.store.keep("model", name, load)


def load_rules(task: Task) -> Rules:
    relabeler = task.facts.get(Relabeler)
    has_model, has_screen = bool(relabeler), bool(relabeler and relabeler.embedding)
    key = task.facts[Mesh].vocabulary_id, has_model, has_screen

    def load() -> Rules:
        return Rules(has_model=has_model, vocabulary=task.vocabulary if has_screen else None)

    return task.store.keep("rules", key, load)


def load_reader(task: Task) -> Reader:
    """What turns articles into the screen's bags of words and headings."""
    store, embedding_id = task.store, task.facts[Vectors].id

    def stored_vectors(names: Sequence[str]) -> NDArray[np.float16]:
        with store.begin() as db:
            return embeddings.of_names(db, embedding_id, names)

    key = task.facts[Mesh].vocabulary_id, embedding_id
    return store.keep("reader", key, lambda: Reader(task.vocabulary, stored_vectors))
