"""Make the run's labels visible, unless the gate doubts them."""

from pnrelabel.db.corpus import own_concepts, predictions
from pnrelabel.db.labels import pools, published
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import holds, runs
from pnrelabel.workers.facts import Concepts, Coverage, Leads, Matching, Mesh, Publication, Relabeler
from pnrelabel.workers.shared.backfill import Backfill
from pnrelabel.workers.shared.coverage import coverage
from pnrelabel.workers.shared.gate import Gate
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    run_id = task.run.id
    task.facts.give(coverage(task, db))
    published.hold_still(db)
    published.carry_over(db, _left_as_they_are(task, db), run_id)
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


def _left_as_they_are(task: Task, db: Connection) -> list[int]:
    """Published pools that a run on all concepts must not hide, should it lack their concepts.

    A concept may have been promoted and not back-filled, an own concept's descriptor may have left MeSH, or someone
    may have back-filled or defined one while the run went on.
    """
    if not task.request.is_whole:
        return []
    own = {one.ui for one in own_concepts.current(db) if one.host_concept_ui}
    of_own = [pool.id for pool in published.pools(db) if pool.concept_ui in own] if own else []
    return of_own + [pool.id for pool in Backfill(task, db).published.values()]


STEP = Step(plan, needs=(Mesh, Matching, Relabeler, Concepts, Leads), gives=(Publication, Coverage))
