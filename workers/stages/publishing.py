"""Make a run's labels visible, unless the scheduler started it and they look wrong."""

from pnrelabel.db.corpus import predictions
from pnrelabel.db.labels import evaluations, pools, published
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import runs
from pnrelabel.models.quality import holding
from pnrelabel.workers.jobs.candidates import heading_counts
from pnrelabel.workers.task import Task


def publish(task: Task, db: Connection) -> None:
    facts, run_id = task.facts, task.run.id
    published.hold_still(db)
    published.carry_over(db, facts.promoted_pools, run_id)
    runs.note_labels(db, run_id, task.request.is_whole)
    facts.labels = pools.totals(db, run_id)
    if task.request.bases[0] == "imported":
        facts.labels["predictions_not_candidates"] = predictions.unused(db, run_id)
    facts.previous_run = published.latest(db)
    facts.held = _doubts(task, db, task.request.limits) if task.request.limits else []
    if not facts.held:
        published.publish(db, run_id)


def _doubts(task: Task, db: Connection, limits: holding.Limits) -> list[str]:
    sizes = heading_counts(task, db)
    before = {pool.concept_ui: holding.Count(pool.labels, pool.host_articles) for pool in published.pools(db)}
    counts = [
        (
            f"{row['concept']} ({ui})",
            before[ui],
            holding.Count(row["weak"] + row["relabels"], sizes[row["descriptor_ui"]]),
        )
        for row in pools.counts(db, task.run.id)
        if (ui := row["concept_ui"]) in before
    ]
    measured = evaluations.latest_published(db), evaluations.of_run(db, task.run.id)
    old, new = (evaluation["methods"][-1]["micro_f1"] if evaluation else None for evaluation in measured)
    # Someone has to look at a run that was held back or rolled back, however the next one turns out.
    waiting = runs.find(db, "state = 'held' AND version IS NOT NULL AND id > :id", id=task.facts.previous_run or 0)
    return holding.doubts(old, new, counts, limits) or ([f"run {waiting.id} is still held back"] if waiting else [])
