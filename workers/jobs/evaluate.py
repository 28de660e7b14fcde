"""Measure a run's test labels against NLM's headings."""

import numpy as np

from pnrelabel.db.computed import trained
from pnrelabel.db.labels import evaluations, pools
from pnrelabel.models.quality import evaluation
from pnrelabel.workers.task import Task


def evaluate(task: Task) -> None:
    with task.store.begin() as db:
        tested = pools.of_run(db, task.run.id, "test")
        rows = evaluations.outcomes(db, task.run.id)
        model = trained.model(db, task.facts.model) if task.facts.model else None
    labels = [pool.target.label for pool in tested]
    outcomes = evaluation.Outcomes(
        labels,
        np.searchsorted([pool.id for pool in tested], [row.pool_id for row in rows]),
        np.array([row.gold for row in rows], dtype=bool),
        {base: np.array([base in row.bases for row in rows], dtype=bool) for base in ("co", *task.request.bases)},
        np.array([row.probability for row in rows], dtype=np.float64),
    )
    seen = sorted(model.card.seen.intersection(label.gold for label in labels)) if model else []
    result = {
        "model": task.facts.model,
        "mesh_year": task.facts.mesh_year,
        "test": task.facts.test,
        "zero_shot": not seen,
        "seen_labels": seen,
        "funnel": model.card.dataset["funnel"] if model else [],
        "categories": model.card.dataset["categories"] if model else [],
        **evaluation.evaluate(outcomes, task.facts.threshold),
    }
    with task.finish() as db:
        evaluations.save(db, task.run.id, result)
