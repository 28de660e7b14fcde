"""Fix the run's MeSH: the file that it was given, the year that it names, or else the newest."""

from pnrelabel.db.corpus import vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.workers.facts import Mesh
from pnrelabel.workers.step import Step
from pnrelabel.workers.steps.loading.mesh import given_mesh
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    edition = given_mesh(db, task.run.id) or vocabularies.choose(db, task.request.mesh_year)
    task.facts.give(Mesh(year=edition.year, vocabulary_id=edition.id))


STEP = Step(plan, gives=(Mesh,))
