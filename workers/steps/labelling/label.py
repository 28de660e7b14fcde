"""The stage that gives candidates their weak labels and the screen's probabilities, and asks about those in doubt."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pnrelabel.db.corpus import predictions
from pnrelabel.db.labels import annotations, evaluations, pools, questions
from pnrelabel.db.labels.annotations import Annotation
from pnrelabel.db.labels.pools import Pool
from pnrelabel.db.labels.questions import Answer, Question
from pnrelabel.models.candidates import Candidates
from pnrelabel.models.label import Label
from pnrelabel.models.screen.decision import Reals, in_doubt, probability
from pnrelabel.models.sources import INCLUDE_CO, Base
from pnrelabel.models.weak.bases import Positives, at_least_one_of_three, co
from pnrelabel.workers.facts import Relabeler
from pnrelabel.workers.runtime.tuning import one_blas_thread
from pnrelabel.workers.shared.answers import ABOVE, lowest_kept, save_answers
from pnrelabel.workers.shared.appraisal import Appraisal, Odds
from pnrelabel.workers.shared.relabeler import has_screen
from pnrelabel.workers.step import Cost, Stage
from pnrelabel.workers.steps.labelling import dbm
from pnrelabel.workers.task import Task

EXAMPLE = "an example in the concept's sheet"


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
    weak: list[Annotation] = field(default_factory=list)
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
    # Groups are loaded together where they can be. A stand-in or a tailored pool sees its articles in its own way.
    together = defaultdict(list)
    for piece in payload.pieces:
        own = [by_id[pool_id] for pool_id in piece.pools]
        together[own[0].id if own[0].gold or own[0].tailoring else None].append(Group(own, piece.pmids))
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
    own, pmids = [pool for group in groups for pool in group.pools], {n for group in groups for n in group.pmids}
    with task.store.begin() as db:
        appraisal = Appraisal(task, db, own, pmids)
    loaded = appraisal.loaded
    for row in loaded.rows(pmids.intersection(own[0].target.examples)):
        if not loaded.gold[row]:
            found.weak.append(Annotation(own[0].id, loaded.pmids[row], loaded.parts[row], "example", 1.0, EXAMPLE))
    for group in groups:
        rows = appraisal.open_rows(group.pmids)
        is_outside = appraisal.are_outside(group.pools[0], rows)
        inside = loaded.take(np.array(rows, int)[~is_outside].tolist())
        if inside.articles:
            _weak_labels(task, group.pools, inside, found)
        if has_screen(task):
            for odds in appraisal.odds(group.pools, rows) if rows else ():
                _judge(task, odds, found)
                if is_outside.any():
                    found.weak += _from_text(odds, appraisal.thresholds(odds))
        else:
            _without_screen(task, group.pools, inside, loaded.take(np.array(rows, int)[is_outside].tolist()), found)
    found.profiles |= appraisal.new_profiles
    found.articles_screened += len(loaded.articles) * has_screen(task)


def _without_screen(task: Task, own: Sequence[Pool], inside: Candidates, outside: Candidates, found: Found) -> None:
    """An encoder reads every candidate that is not a hit. Without the host, only naming the concept counts."""
    for pool in own:
        label = pool.target.label
        if task.facts.get(Relabeler):
            found.asked += _questions(pool, inside, np.flatnonzero(~inside.co(label.ui)), np.zeros(len(inside.pmids)))
        for row, (_, score, reason) in co(label, outside).items():
            found.weak.append(Annotation(pool.id, outside.pmids[row], outside.parts[row], "text", score, reason))


def _weak_labels(task: Task, own: Sequence[Pool], candidates: Candidates, found: Found) -> None:
    """A pool to publish stores the labels of the run's base. A test's pool stores what each base says, and the gold."""
    labels, pmids, parts = [pool.target.label for pool in own], candidates.pmids, candidates.parts
    if own[0].purpose == "publish":
        judged = "co" if has_screen(task) and task.request.bases[0] in INCLUDE_CO else None
        for pool, positives in zip(own, _positives(task, task.request.bases[0], labels, candidates), strict=True):
            standing = ((row, verdict) for row, verdict in positives.items() if verdict.source != judged)
            found.weak += [Annotation(pool.id, pmids[row], parts[row], *v) for row, v in standing]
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


def _judge(task: Task, odds: Odds, found: Found) -> None:
    """Answer the pairs that the model has a say in, or leave them to the encoder."""
    pool, candidates, hit, is_outside, is_usual, screened, chances = odds
    is_test = pool.purpose == "test"
    is_judged = np.where(hit, is_test or task.request.bases[0] in INCLUDE_CO, is_usual) & ~is_outside
    is_asked = is_judged & is_usual & task.facts[Relabeler].runs_encoder
    is_asked &= in_doubt(probability(screened), task.recipe.screen.cut)
    found.asked += _questions(pool, candidates, np.flatnonzero(is_asked), screened)
    reasons = candidates.reasons[pool.target.label.ui]
    for row in np.flatnonzero(is_judged & ~is_asked & (hit | (chances > lowest_kept(task, is_test)))).tolist():
        pmid = candidates.pmids[row]
        found.answers.append(Answer(pool.id, pmid, candidates.parts[row], float(chances[row]), reasons.get(pmid)))


def _from_text(odds: Odds, thresholds: Reals) -> Iterator[Annotation]:
    candidates, reasons = odds.candidates, odds.candidates.reasons[odds.pool.target.label.ui]
    for row in np.flatnonzero(odds.is_outside & (odds.chances > thresholds)).tolist():
        pmid, score = candidates.pmids[row], float(odds.chances[row])
        reason = reasons.get(pmid, ABOVE.format(thresholds[row]))
        yield Annotation(odds.pool.id, pmid, candidates.parts[row], "text", score, reason)


def _questions(pool: Pool, candidates: Candidates, rows: NDArray[np.intp], logits: Reals) -> list[Question]:
    pmids, parts, digests = candidates.pmids, candidates.parts, candidates.digests
    reasons = candidates.reasons[pool.target.label.ui]
    return [
        Question(pmids[row], pool.id, parts[row], digests[row], float(logits[row]), reasons.get(pmids[row]))
        for row in rows.tolist()
    ]


LABEL = Stage("label", "Screen", "cpu", Pieces, label, Cost("pairs_considered", bytes=7, core_seconds=1.5e-4))
