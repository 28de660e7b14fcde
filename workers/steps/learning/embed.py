"""Give vectors to the articles that a dataset's pairs will be made of."""

from pnrelabel.db.computed import datasets
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.workers.facts import Dataset, Mesh, Trained, Vectors
from pnrelabel.workers.shared.embedding import ARTICLES, NAMES, plan_embedding
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    hosts = {host for label in datasets.without_pairs(db, task.facts[Dataset].id) for host in label.hosts}
    embedding = task.recipe.screen.embedding
    return plan_embedding(task, db, embedding, hosts) if embedding and hosts else []


STEP = Step(plan, (NAMES, ARTICLES), needs=(Mesh, Dataset), gives=(Vectors,), unless=Trained)
