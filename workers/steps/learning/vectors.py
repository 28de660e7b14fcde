"""Learn the dataset's vectors from all of the store's human indexing, apart from that of the dataset's own labels."""

from collections.abc import Collection
from typing import get_args

from pnrelabel.db.computed import datasets
from pnrelabel.db.corpus import articles
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.article import Article
from pnrelabel.models.candidates import dataset_scope
from pnrelabel.models.dataset.selection import hidden_from_vectors
from pnrelabel.models.dataset.summary import Role
from pnrelabel.workers.facts import Dataset, Matching, Mesh, Trained
from pnrelabel.workers.shared.learning import excluded_descriptors, lacks_screen_part
from pnrelabel.workers.step import Nothing, Stage, Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    return [VECTORS.item("table", Nothing())] if lacks_screen_part(task, db, "vectors") else []


def learn(task: Task, _: Nothing) -> None:
    from pnrelabel.models.encoder.device import pick_device
    from pnrelabel.models.vectors.learning import Corpus, learn_vectors

    store, dataset_id, screen, selection = task.store, task.facts[Dataset].id, task.recipe.screen, task.recipe.dataset
    with store.begin() as db:
        labels = [label for role in get_args(Role) for label in datasets.labels(db, dataset_id, role)]
        pmids = articles.sample(db, task.select(dataset_scope(selection)), screen.max_articles)

    def load(some: Collection[int]) -> list[Article]:
        return store.transact(lambda db: articles.load(db, some, task.facts[Matching].through).articles)

    hidden = hidden_from_vectors(task.vocabulary, labels, selection, excluded_descriptors(task))
    corpus, device = Corpus(task.vocabulary, hidden, pmids, load), pick_device(store.settings.device)
    vectors = learn_vectors(
        corpus, store.model_source(screen.embedder), screen.epochs, selection.seed, device, task.progress
    )
    with store.scratch() as folder, task.finish() as db:
        vectors.save(folder)
        datasets.save_part(db, dataset_id, "vectors", folder)


VECTORS = Stage("vectors", "Learn vectors", "gpu", Nothing, learn)
STEP = Step(plan, (VECTORS,), needs=(Mesh, Matching, Dataset), unless=Trained)
