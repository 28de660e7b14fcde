"""Build a dataset's pairs, with the signals of both passes if there is a screen."""

from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.workers.facts import Dataset, Matching, Mesh, Trained
from pnrelabel.workers.shared.dataset_pairs import Labels, build_pairs, plan_pairs
from pnrelabel.workers.step import Stage, Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    return plan_pairs(task, db, PAIRS, passes=2)


PAIRS = Stage("pairs", "Build pairs", "cpu", Labels, build_pairs)
STEP = Step(plan, (PAIRS,), needs=(Mesh, Matching, Dataset), unless=Trained)
