"""Fix the run's MeSH: the file that it was given, the year that it names, or else the newest."""

from pnrelabel.db.corpus import vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import holds, runs
from pnrelabel.workers.facts import Facts, Mesh
from pnrelabel.workers.step import Step
from pnrelabel.workers.steps.loading.mesh import given_mesh
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    edition = given_mesh(db, task.run.id) or vocabularies.choose(db, task.request.mesh_year)
    task.facts.give(Mesh(year=edition.year, vocabulary_id=edition.id))
    if task.run.version:
        _withdraw_later_years(db, edition.year)


def _withdraw_later_years(db: Connection, year: int) -> None:
    """The source has gone back from the year of a held run. Runs by hand must not go on taking that for the newest."""
    for held in (runs.get(db, run_id) for run_id in holds.still_open(db)):
        if held.version and (mesh := Facts(held.facts)[Mesh]).year > year:
            vocabularies.withdraw(db, mesh.vocabulary_id)


STEP = Step(plan, gives=(Mesh,))
