"""Make the run's labels visible, unless the scheduler started it and they look wrong."""

from pnrelabel.db.corpus import predictions
from pnrelabel.db.labels import evaluations, pools, published
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import runs
from pnrelabel.models.quality import holding
from pnrelabel.workers.facts import Concepts, Matching, Publication
from pnrelabel.workers.shared.candidates import heading_counts
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    run_id, limits = task.run.id, task.request.limits
    published.hold_still(db)
    published.carry_over(db, task.facts[Concepts].promoted_pools, run_id)
    runs.note_labels(db, run_id, task.request.is_whole)
    totals = pools.totals(db, run_id)._asdict()
    if task.request.bases[0] == "imported":
        totals["predictions_not_candidates"] = predictions.unused(db, run_id)
    previous = published.latest(db)
    held = (_doubts(task, db, limits) or _earlier_hold(db, previous)) if limits else []
    task.facts.give(Publication(labels=totals, previous_run=previous, held=held))
    if not held:
        published.publish(db, run_id)


def _doubts(task: Task, db: Connection, limits: holding.Limits) -> list[str]:
    sizes = heading_counts(task, db)
    before = {pool.concept_ui: holding.Count(pool.labels, pool.host_articles) for pool in published.pools(db)}
    counts = [
        holding.Compared(
            name=f"{now.concept} ({now.concept_ui})",
            old=before[now.concept_ui],
            new=holding.Count(now.weak + now.relabels, sizes[now.descriptor_ui]),
        )
        for now in pools.counts(db, task.run.id)
        if now.concept_ui in before
    ]
    measured = evaluations.latest_published(db), evaluations.of_run(db, task.run.id)
    old, new = (evaluation["methods"][-1]["micro_f1"] if evaluation else None for evaluation in measured)
    return holding.doubts(old, new, counts, limits)


def _earlier_hold(db: Connection, previous: int | None) -> list[str]:
    """Someone has to look at a run that was held back or rolled back, however the next one turns out."""
    waiting = runs.scheduled_and_held(db, after=previous or 0)
    return [f"run {waiting.id} is still held back"] if waiting else []


STEP = Step(plan, needs=(Matching, Concepts), gives=(Publication,))
