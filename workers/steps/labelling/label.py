"""The stage that gives candidates their weak labels and the screen's probabilities, and asks about those in doubt."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pnrelabel.db.corpus import predictions
from pnrelabel.db.labels import annotations, evaluations, pools, questions
from pnrelabel.db.labels.pools import Pool
from pnrelabel.db.labels.questions import Answer, Question
from pnrelabel.models.candidates import Candidates
from pnrelabel.models.label import Label
from pnrelabel.models.screen.decision import Reals, in_doubt, logit, trusted, with_hits_lifted
from pnrelabel.models.sources import INCLUDE_CO, Base
from pnrelabel.models.weak.bases import Positives, at_least_one_of_three, co
from pnrelabel.workers.facts import Relabeler
from pnrelabel.workers.runtime.tuning import one_blas_thread
from pnrelabel.workers.shared.answers import lowest_kept, save_answers
from pnrelabel.workers.shared.candidates import load_candidates
from pnrelabel.workers.shared.relabeler import has_screen, may_add_to
from pnrelabel.workers.step import Cost, Stage
from pnrelabel.workers.steps.labelling import dbm
from pnrelabel.workers.task import Task


@dataclass(frozen=True)
class Piece:
    """Some of the candidates that these pools share."""

    pools: list[int]
    pmids: list[int]


@dataclass(frozen=True)
class Pieces:
    pieces: list[Piece]
    pairs: int


class Group(NamedTuple):
    """A piece with its pools loaded."""

    pools: list[Pool]
    pmids: list[int]


@dataclass
class Found:
    weak: list[annotations.Annotation] = field(default_factory=list)
    outcomes: list[evaluations.Outcome] = field(default_factory=list)
    asked: list[Question] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    profiles: dict[int, bytes] = field(default_factory=dict)
    articles_screened: int = 0


@one_blas_thread()
def label(task: Task, payload: Pieces) -> None:
    ids = {pool_id for piece in payload.pieces for pool_id in piece.pools}
    with task.store.begin() as db:
        by_id = {pool.id: pool for pool in pools.get(db, task.run.id, ids)}
    # Groups are loaded together where they can be. A stand-in sees its articles with its own heading hidden.
    together = defaultdict(list)
    for piece in payload.pieces:
        own = [by_id[pool_id] for pool_id in piece.pools]
        together[own[0].gold and own[0].id].append(Group(own, piece.pmids))
    found = Found()
    for done, groups in enumerate(together.values()):
        task.progress(done / len(together))
        _label_together(task, groups, found)
    with task.finish() as db:
        task.result |= {"pairs_considered": payload.pairs, "articles_embedded": found.articles_screened}
        task.result["pairs_passed"] = questions.save(db, task.run.id, found.asked)
        if found.outcomes:
            evaluations.save_outcomes(db, found.outcomes)
        if found.answers:
            tests = {pool.id for pool in by_id.values() if pool.purpose == "test"}
            save_answers(task, db, found.answers, tests, found.weak)
        else:
            annotations.save(db, found.weak)
        if found.profiles:
            pools.save_profiles(db, found.profiles)


def _label_together(task: Task, groups: list[Group], found: Found) -> None:
    own, screened = [pool for group in groups for pool in group.pools], has_screen(task)
    text = screened or not {"co", "imported"}.issuperset(task.request.bases)
    with task.store.begin() as db:
        stored = pools.profiles(db, [pool.id for pool in own]) if screened else {}
        samples = [sample for sample in stored.values() if isinstance(sample, list)]
        wanted = set[int]().union(*(group.pmids for group in groups), *samples)
        labels, scope = [pool.target.label for pool in own], own[0].target.scope
        loaded = load_candidates(task, db, labels, scope, wanted, screened=screened, text=text)
    screening = None
    if screened and loaded.articles:
        from pnrelabel.workers.shared.screening import Screening

        screening = Screening(task, loaded, stored, found.profiles)
        found.articles_screened += len(loaded.articles)
    for group in groups:
        if not (rows := loaded.rows(group.pmids)):
            continue
        candidates = loaded.take(rows)
        _weak_labels(task, group.pools, candidates, found)
        if screening:
            has_host = candidates.have_host(group.pools[0].target.label)
            for pool, chances in screening.probabilities(group.pools, rows):
                _judge(task, pool, candidates, has_host, chances, found)
        elif task.facts.get(Relabeler):
            for pool in group.pools:
                negatives = np.flatnonzero(~candidates.co(pool.target.label.ui))
                found.asked += _questions(pool, candidates, negatives, np.zeros(len(rows)))


def _weak_labels(task: Task, own: Sequence[Pool], candidates: Candidates, found: Found) -> None:
    """A pool to publish stores the labels of the run's base. A test's pool stores what each base says, and the gold."""
    labels, pmids, parts = [pool.target.label for pool in own], candidates.pmids, candidates.parts
    if own[0].purpose == "publish":
        judged = "co" if has_screen(task) and task.request.bases[0] in INCLUDE_CO else None
        for pool, positives in zip(own, _positives(task, task.request.bases[0], labels, candidates), strict=True):
            standing = ((row, verdict) for row, verdict in positives.items() if verdict.source != judged)
            found.weak += [annotations.Annotation(pool.id, pmids[row], parts[row], *v) for row, v in standing]
        return
    methods = dict.fromkeys(("co", *task.request.bases))
    weak = {base: _positives(task, base, labels, candidates)[0] for base in methods}
    for row in set(np.flatnonzero(candidates.gold).tolist()).union(*weak.values()):
        bases: list[str] = [base for base, positives in weak.items() if row in positives]
        found.outcomes.append(evaluations.Outcome(own[0].id, pmids[row], parts[row], bool(candidates.gold[row]), bases))


def _positives(task: Task, base: Base, labels: list[Label], candidates: Candidates) -> list[Positives]:
    match base:
        case "co":
            return [co(label, candidates) for label in labels]
        case "alo3":
            return [at_least_one_of_three(label, candidates) for label in labels]
        case "imported":
            return [_imported(task, label, candidates) for label in labels]
        case "dbm":
            return dbm.predict(task, labels, candidates)


def _imported(task: Task, label: Label, candidates: Candidates) -> Positives:
    with task.store.begin() as db:
        given = predictions.load(db, label.ui, candidates.pmids)
    return {row: given[pmid] for row, pmid in enumerate(candidates.pmids) if pmid in given}


def _judge(
    task: Task, pool: Pool, candidates: Candidates, has_host: NDArray[np.bool_], chances: Reals, found: Found
) -> None:
    """Answer the pairs that the model has a say in, or leave them to the encoder."""
    label, is_test = pool.target.label, pool.purpose == "test"
    hit = candidates.co(label.ui)
    is_usual = has_host & may_add_to(task, label)  # the kind of pair that the model has learnt from
    is_judged = np.where(hit, is_test or task.request.bases[0] in INCLUDE_CO, is_usual)
    is_asked = is_judged & is_usual & in_doubt(chances, task.recipe.screen.cut) & task.facts[Relabeler].runs_encoder
    found.asked += _questions(pool, candidates, np.flatnonzero(is_asked), logit(chances))
    chances = np.where(is_usual, with_hits_lifted(chances, hit), trusted(chances))
    reasons = candidates.reasons[label.ui]
    for row in np.flatnonzero(is_judged & ~is_asked & (hit | (chances > lowest_kept(task, is_test)))).tolist():
        pmid = candidates.pmids[row]
        found.answers.append(Answer(pool.id, pmid, candidates.parts[row], float(chances[row]), reasons.get(pmid)))


def _questions(pool: Pool, candidates: Candidates, rows: NDArray[np.intp], logits: Reals) -> list[Question]:
    pmids, parts, digests = candidates.pmids, candidates.parts, candidates.digests
    reasons = candidates.reasons[pool.target.label.ui]
    return [
        Question(pmids[row], pool.id, parts[row], digests[row], float(logits[row]), reasons.get(pmids[row]))
        for row in rows.tolist()
    ]


LABEL = Stage("label", "Screen", "cpu", Pieces, label, Cost("pairs_considered", bytes=7, core_seconds=1.5e-4))
