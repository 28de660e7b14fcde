"""Decide which concepts the run publishes, and give each its pool."""

from dataclasses import replace

from pnrelabel.db.corpus import articles
from pnrelabel.db.labels import published, reviews
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Scope, Target
from pnrelabel.models.targets import target_of
from pnrelabel.workers.facts import Concepts, Matching, Mesh, Relabeler
from pnrelabel.workers.shared.opening import open_pools
from pnrelabel.workers.shared.relabeler import has_screen
from pnrelabel.workers.step import Step
from pnrelabel.workers.steps.labelling.check_concepts import Named
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    named = Named(task, db)
    uis = named.concepts() or _all(task, db, named)
    decisions = reviews.of_concepts(db, uis) if has_screen(task) else {}
    targets = []
    for ui in uis:
        target = _target(task, db, named, ui)
        targets.append(replace(target, decisions=tuple(decisions[ui].items())) if ui in decisions else target)
    task.facts.give(Concepts())
    open_pools(task, db, "publish", targets)


def _all(task: Task, db: Connection, named: Named) -> set[str]:
    """A descriptor stays back-filled once it is published. The scheduler adds those that are new."""
    vocabulary, year = task.vocabulary, task.facts[Mesh].year
    uis = {ui for ui, concept in vocabulary.concepts.items() if concept.subordinate} | named.defined.keys()
    uis |= {ui for ui, pool in named.backfill.published.items() if pool.backfilled_before}
    if task.run.version:
        uis |= named.backfill.new_between(min((published.mesh_year(db) or year) + 1, year), year)
    return uis


def _target(task: Task, db: Connection, named: Named, ui: str) -> Target:
    if (definition := named.own.current.get(ui)) and definition.examples:
        loaded = articles.among(db, task.select(Scope()), definition.examples)
        definition = replace(definition, examples=tuple(sorted(loaded)))
    return target_of(task.vocabulary, ui, definition, named.backfill.target)


STEP = Step(plan, needs=(Mesh, Matching, Relabeler), gives=(Concepts,))
