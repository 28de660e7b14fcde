"""Store the last probabilities of pairs, whether the screen or the encoder has given them."""

from collections.abc import Container, Sequence

from pnrelabel.db.labels import annotations, evaluations
from pnrelabel.db.labels.annotations import Annotation
from pnrelabel.db.labels.questions import Answer
from pnrelabel.db.sql import Connection
from pnrelabel.models.screen.decision import THRESHOLDS
from pnrelabel.workers.facts import Relabeler
from pnrelabel.workers.task import Task


def lowest_kept(task: Task, is_test: bool) -> float:
    """A test is also measured at the other thresholds."""
    return min(task.facts[Relabeler].threshold, *THRESHOLDS) if is_test else task.facts[Relabeler].threshold


def save_answers(task: Task, db: Connection, answers: Sequence[Answer], test_pools: Container[int]) -> None:
    floor, threshold = lowest_kept(task, is_test=True), lowest_kept(task, is_test=False)
    if tested := [answer for answer in answers if answer.pool_id in test_pools and answer.probability > floor]:
        evaluations.save_probabilities(db, tested)
    above = [answer for answer in answers if answer.pool_id not in test_pools and answer.probability > threshold]
    annotations.save(db, (Annotation(a.pool_id, a.pmid, a.part, "co", a.probability, a.hit) for a in above if a.hit))
    reason = f"probability above {threshold:g}"
    relabels = (Annotation(a.pool_id, a.pmid, a.part, "relabel", a.probability, reason) for a in above if not a.hit)
    task.result["relabels"] = annotations.save(db, relabels)
