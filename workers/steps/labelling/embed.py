"""Give vectors to the articles that the screen is about to see."""

from pnrelabel.db.labels import pools
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.workers.facts import Mesh, Relabeler, Vectors
from pnrelabel.workers.shared.embedding import ARTICLES, NAMES, plan_embedding
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    relabeler = task.facts.get(Relabeler)
    if not (relabeler and relabeler.embedding):
        return []
    working = pools.of_run(db, task.run.id, with_work=True)
    hosts = {ui for pool in working for ui in (pool.gold and pool.target.headings) or pool.hosts}
    return plan_embedding(task, db, relabeler.embedding, hosts & task.vocabulary.descriptors.keys())


STEP = Step(plan, (NAMES, ARTICLES), needs=(Mesh, Relabeler), gives=(Vectors,))
