"""Make the run's labels visible, unless the gate doubts them."""

from pnrelabel.db.corpus import predictions
from pnrelabel.db.labels import pools, published
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import holds, runs
from pnrelabel.workers.facts import Concepts, Matching, Mesh, Publication, Relabeler
from pnrelabel.workers.shared.gate import Gate
from pnrelabel.workers.step import Step
from pnrelabel.workers.steps.labelling.choose_concepts import published_before_promotion
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    run_id = task.run.id
    published.hold_still(db)
    published.carry_over(db, list(published_before_promotion(task, db).values()), run_id)
    runs.note_labels(db, run_id, task.request.is_whole)
    totals = pools.totals(db, run_id)._asdict()
    if task.request.bases[0] == "imported":
        totals["predictions_not_candidates"] = predictions.unused(db, run_id)
    verdict, previous = Gate(task, db).verdict(), published.latest(db)
    task.facts.give(Publication(labels=totals, previous_run=previous, held=verdict.reasons, doubted=verdict.doubted))
    if verdict.is_new_hold:
        holds.begin(db, run_id)
    elif not verdict.reasons:
        published.publish(db, run_id, before=verdict.yields_to)
        holds.end_with(db, run_id, knowingly=False)


STEP = Step(plan, needs=(Mesh, Matching, Relabeler, Concepts), gives=(Publication,))
