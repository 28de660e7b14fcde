"""Build a dataset's pairs with the signals of the first pass, which its trees then learn from."""

from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.workers.facts import Dataset, Matching, Mesh, Trained
from pnrelabel.workers.shared.dataset_pairs import Labels, build_pairs, plan_pairs
from pnrelabel.workers.step import Stage, Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    return plan_pairs(task, db, FIRST_PAIRS, passes=1) if task.recipe.screen.enabled else []


FIRST_PAIRS = Stage("first_pairs", "First signals", "cpu", Labels, build_pairs)
STEP = Step(plan, (FIRST_PAIRS,), needs=(Mesh, Matching, Dataset), unless=Trained)
