"""Decide which concepts the run publishes, and give each its pool."""

from dataclasses import replace

from pnrelabel.db.corpus import articles
from pnrelabel.db.labels import published, reviews
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Scope, Target
from pnrelabel.models.label import concept_label, own_label
from pnrelabel.models.mesh.own import Definition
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
    vocabulary, definition = task.vocabulary, named.own.current.get(ui)
    if ui in vocabulary.concepts:
        is_heading = vocabulary.concepts[ui].preferred
        target = named.backfill.target(ui) if is_heading else Target(concept_label(vocabulary, ui))
    else:
        assert definition
        target = Target(own_label(vocabulary, definition))
    return _as_defined(task, db, target, definition) if definition else target


def _as_defined(task: Task, db: Connection, target: Target, definition: Definition) -> Target:
    loaded = articles.among(db, task.select(Scope()), definition.examples) if definition.examples else ()
    label = replace(target.label, concept=definition.concept(task.vocabulary))
    return replace(target, label=label, definition=replace(definition, examples=tuple(sorted(loaded))))


STEP = Step(plan, needs=(Mesh, Matching, Relabeler), gives=(Concepts,))
