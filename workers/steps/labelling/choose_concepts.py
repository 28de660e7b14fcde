"""Decide which concepts the run publishes, and give each its pool."""

from pnrelabel.db.labels import published
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Target
from pnrelabel.models.label import concept_label
from pnrelabel.models.mesh.changes import has_own_descriptor
from pnrelabel.workers.facts import Concepts, Matching, Mesh, Relabeler
from pnrelabel.workers.shared.opening import open_pools
from pnrelabel.workers.step import Step
from pnrelabel.workers.steps.labelling.check_concepts import named_concepts
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    vocabulary, named, promoted = task.vocabulary, named_concepts(task), published_before_promotion(task, db)
    task.facts.give(Concepts())
    uis = (named or {ui for ui, concept in vocabulary.concepts.items() if concept.subordinate}) - promoted.keys()
    open_pools(task, db, "publish", [Target(concept_label(vocabulary, ui)) for ui in uis])


def published_before_promotion(task: Task, db: Connection) -> dict[str, int]:
    """Concept -> its pool. NLM does not re-index, so the older articles have only these labels to be found by."""
    vocabulary, year, named = task.vocabulary, task.facts[Mesh].year, named_concepts(task)
    return {
        pool.concept_ui: pool.id
        for pool in published.pools(db)
        if (pool.concept_ui in named or not named)
        and pool.mesh_year <= year
        and has_own_descriptor(vocabulary, pool.concept_ui, pool.descriptor_ui)
    }


STEP = Step(plan, needs=(Mesh, Matching, Relabeler), gives=(Concepts,))
