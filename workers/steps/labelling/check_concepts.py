"""Look up the concepts that were asked for, so that a misspelt name fails the run now and not after the training."""

from pnrelabel.db.sql import Connection
from pnrelabel.workers.facts import Mesh
from pnrelabel.workers.shared.entries import resolve
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    named_concepts(task)


def named_concepts(task: Task) -> set[str]:
    """Empty for a run on all concepts. The lookup takes seconds to build, so only a name asks for it."""
    listed = resolve(task.request.concepts, lambda text: task.lookup.listed(text))
    held = resolve(task.request.descriptors, lambda text: task.lookup.subordinates(text))
    return {concept.ui for some in listed + held for concept in some}


STEP = Step(plan, needs=(Mesh,))
