"""Label candidates: the base methods' positives, then the relabeler on CO's negatives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pnrelabel.db import annotations, evaluations, pools
from pnrelabel.models.evaluation import THRESHOLDS
from pnrelabel.workers.jobs.bases import Positives, Verdict, weak_labels
from pnrelabel.workers.jobs.candidates import Candidates, load_candidates
from pnrelabel.workers.jobs.scoring import Question, answer, save_scores
from pnrelabel.workers.jobs.screen import make_signals
from pnrelabel.workers.request import Base
from pnrelabel.workers.task import Task

Outcome = tuple[int, int, bool, list[str], float]


@dataclass(frozen=True)
class Labelled:
    pool: pools.Pool
    question: Question
    weak: dict[Base, Positives]


def label(task: Task) -> None:
    labelled = [one for piece in task.payload["pieces"] for one in _weak_labels(task, piece["pools"], piece["pmids"])]
    answers, new_scores = answer(task, [one.question for one in labelled])
    threshold = 1.0 if task.facts.threshold is None else task.facts.threshold
    task.result |= {"pairs_considered": 0, "pairs_scored": len(new_scores), "relabels": 0}
    published, counts = [], []
    tested: list[Outcome] = []
    for one, probabilities in zip(labelled, answers, strict=True):
        pmids, concept_ui = one.question.candidates.pmids, one.pool.target.label.ui
        task.result["pairs_considered"] += len(pmids)
        if one.pool.purpose == "test":
            tested += _outcomes(one, probabilities, min(threshold, *THRESHOLDS))
            continue
        weak = one.weak[task.request.bases[0]]
        relabels = _relabels(probabilities, threshold, weak)
        published += [(task.run.id, concept_ui, pmids[row], *verdict) for row, verdict in (weak | relabels).items()]
        counts.append((one.pool.id, len(pmids), len(weak), int(np.count_nonzero(probabilities)), len(relabels)))
        task.result["relabels"] += len(relabels)
    with task.finish() as db:
        save_scores(task, db, new_scores)
        annotations.save(db, published)
        evaluations.save_outcomes(db, tested)
        for row in sorted(counts):
            pools.add_counts(db, *row)


def _weak_labels(task: Task, pool_ids: list[int], pmids: list[int]) -> Iterator[Labelled]:
    with task.store.begin() as db:
        group = pools.get(db, pool_ids)
        labels, scope = [pool.target.label for pool in group], group[0].target.scope
        needs_text = bool(task.facts.model) or not {"co", "imported"}.issuperset(task.request.bases)
        candidates = load_candidates(task, db, labels, scope, pmids, needs_text)
        signals = make_signals(task, db, labels, scope, candidates, group[0].sample)
    bases = dict.fromkeys(["co", *task.request.bases] if group[0].purpose == "test" else task.request.bases[:1])
    weak = {base: weak_labels(task, base, labels, candidates) for base in bases}
    for n, pool in enumerate(group):
        yield Labelled(pool, Question(labels[n], candidates, signals[n]), {base: weak[base][n] for base in bases})


def _relabels(probabilities: NDArray[np.float64], threshold: float, weak: Positives) -> Positives:
    return {
        row: Verdict("relabel", float(probabilities[row]), f"probability above {threshold:g}")
        for row in np.flatnonzero(probabilities > threshold).tolist()
        if row not in weak
    }


def _outcomes(one: Labelled, probabilities: NDArray[np.float64], lowest: float) -> Iterator[Outcome]:
    candidates: Candidates = one.question.candidates
    for row, (pmid, gold, chance) in enumerate(zip(candidates.pmids, candidates.gold, probabilities, strict=True)):
        bases: list[str] = [base for base, positives in one.weak.items() if row in positives]
        if gold or bases or chance > lowest:
            yield one.pool.id, pmid, bool(gold), bases, float(chance)
