"""Measure the run's test labels against NLM's headings."""

import numpy as np

from pnrelabel.db.computed import trained
from pnrelabel.db.labels import evaluations, pools
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.errors import NotFoundError
from pnrelabel.models.quality.results import Evaluation
from pnrelabel.workers.facts import Mesh, Relabeler, Test
from pnrelabel.workers.step import Nothing, Stage, Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    return [EVALUATE.item("measures", Nothing())] if pools.of_run(db, task.run.id, "test") else []


def evaluate(task: Task, _: Nothing) -> None:
    from pnrelabel.models.quality import evaluation  # scikit-learn takes a second to import

    relabeler = task.facts.get(Relabeler)
    with task.store.begin() as db:
        tested = pools.of_run(db, task.run.id, "test")
        rows = evaluations.outcomes(db, task.run.id)
        card = trained.model(db, relabeler.model).card if relabeler else None
    labels = [pool.target.label for pool in tested]
    if "imported" in task.request.bases and not any("imported" in row.bases for row in rows):
        raise NotFoundError(
            "no loaded prediction is for a test label and one of its articles, so there is nothing to measure; "
            f"load predictions for the test's descriptors, such as {labels[0].concept.name} ({labels[0].gold})"
        )
    outcomes = evaluation.Outcomes(
        labels,
        np.searchsorted([pool.id for pool in tested], [row.pool_id for row in rows]),
        np.array([row.gold for row in rows], dtype=bool),
        {base: np.array([base in row.bases for row in rows], dtype=bool) for base in ("co", *task.request.bases)},
        np.array([row.probability for row in rows], dtype=np.float64),
        judges_hits=bool(relabeler and relabeler.has_screen),
    )
    seen = sorted(card.seen.intersection(label.gold for label in labels)) if card else []
    result: Evaluation = {
        "model": relabeler.model if relabeler else None,
        "mesh_year": task.facts[Mesh].year,
        "test": task.facts[Test].description,
        "zero_shot": not seen,
        "seen_labels": seen,
        "funnel": card.dataset["funnel"] if card else [],
        "categories": card.dataset["categories"] if card else [],
        **evaluation.evaluate(outcomes, relabeler.threshold if relabeler else None),
    }
    with task.finish() as db:
        evaluations.save(db, task.run.id, result)


EVALUATE = Stage("evaluate", "Evaluate", "cpu", Nothing, evaluate)
STEP = Step(plan, (EVALUATE,), needs=(Mesh, Relabeler), may_use=(Test,))
