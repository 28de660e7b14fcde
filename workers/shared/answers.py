"""Store the last probabilities of pairs, whether the screen or the encoder has given them."""

from collections.abc import Container, Sequence

from pnrelabel.db.labels import annotations, evaluations
from pnrelabel.db.labels.annotations import Annotation
from pnrelabel.db.labels.questions import Answer
from pnrelabel.db.sql import Connection
from pnrelabel.models.screen.decision import THRESHOLDS
from pnrelabel.workers.facts import Relabeler
from pnrelabel.workers.task import Task

ABOVE = "probability above {:g}"


def lowest_kept(task: Task, is_test: bool) -> float:
    """A test is also measured at the other thresholds."""
    return min(task.facts[Relabeler].threshold, *THRESHOLDS) if is_test else task.facts[Relabeler].threshold


def save_answers(
    task: Task, db: Connection, answers: Sequence[Answer], test_pools: Container[int], weak: Sequence[Annotation] = ()
) -> None:
    """A pair that has one of the `weak` labels keeps that."""
    floor, threshold = lowest_kept(task, is_test=True), lowest_kept(task, is_test=False)
    if tested := [answer for answer in answers if answer.pool_id in test_pools and answer.probability > floor]:
        evaluations.save_probabilities(db, tested)
    standing, reason = {label[:2] for label in weak}, ABOVE.format(threshold)
    given = [
        Annotation(pool_id, pmid, part, "co" if hit else "relabel", probability, hit or reason)
        for pool_id, pmid, part, probability, hit in answers
        if pool_id not in test_pools and probability > threshold and (pool_id, pmid) not in standing
    ]
    annotations.save(db, [*weak, *given])
    task.result["relabels"] = sum(label.source == "relabel" for label in given)
