"""The stage that gives candidates their weak labels, and makes questions of the others that pass the screen."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pnrelabel.db.corpus import predictions
from pnrelabel.db.labels import annotations, evaluations, pools, questions
from pnrelabel.db.labels.pools import Pool
from pnrelabel.models.candidates import Candidates
from pnrelabel.models.label import Label
from pnrelabel.models.screen.classifier import Floats
from pnrelabel.models.screen.screen import Screen
from pnrelabel.models.screen.signals import Profile
from pnrelabel.models.sources import Base
from pnrelabel.models.weak.bases import Positives, at_least_one_of_three, co
from pnrelabel.workers.facts import Vectors
from pnrelabel.workers.runtime.tuning import one_blas_thread
from pnrelabel.workers.shared.candidates import load_candidates
from pnrelabel.workers.shared.relabeler import load_model, load_reader, load_rules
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
    relabelled: list[Pool]  # those that the model may add to
    pmids: list[int]


@dataclass
class Found:
    weak: list[annotations.Annotation] = field(default_factory=list)
    outcomes: list[evaluations.Outcome] = field(default_factory=list)
    asked: list[questions.Question] = field(default_factory=list)
    profiles: dict[int, bytes] = field(default_factory=dict)


@one_blas_thread()
def label(task: Task, payload: Pieces) -> None:
    rules, ids = load_rules(task), {pool_id for piece in payload.pieces for pool_id in piece.pools}
    with task.store.begin() as db:
        by_id = {pool.id: pool for pool in pools.get(db, task.run.id, ids)}
    # Groups are loaded together where they can be. A stand-in sees its articles with its own heading hidden.
    together = defaultdict(list)
    for piece in payload.pieces:
        own = [by_id[pool_id] for pool_id in piece.pools]
        relabelled = [pool for pool in own if rules.is_relabelled(pool.target.label)]
        together[own[0].gold and own[0].id, bool(relabelled)].append(Group(own, relabelled, piece.pmids))
    found = Found()
    for done, groups in enumerate(together.values()):
        task.progress(done / len(together))
        _label_together(task, groups, found)
    with task.finish() as db:
        task.result["pairs_considered"] = payload.pairs
        task.result["pairs_passed"] = questions.save(db, task.run.id, found.asked)
        annotations.save(db, found.weak)
        if found.outcomes:
            evaluations.save_outcomes(db, found.outcomes)
        if found.profiles:
            pools.save_profiles(db, found.profiles)


def _label_together(task: Task, groups: list[Group], found: Found) -> None:
    labels = [pool.target.label for group in groups for pool in group.pools]
    twins = [ui for some in map(load_rules(task).twins, labels) for ui in some]
    screened = [pool for group in groups for pool in group.relabelled] if task.facts.get(Vectors) else []
    text = bool(screened) or not {"co", "imported"}.issuperset(task.request.bases)
    with task.store.begin() as db:
        stored = pools.profiles(db, [pool.id for pool in screened]) if screened else {}
        samples = [sample for sample in stored.values() if isinstance(sample, list)]
        wanted = set[int]().union(*(group.pmids for group in groups), *samples)
        scope = groups[0].pools[0].target.scope
        loaded, vectors = load_candidates(
            task, db, labels, scope, wanted, twins=twins, text=text, vectors=bool(screened)
        )
    unmade = [pool.target.label for pool in screened if not isinstance(stored[pool.id], bytes)]
    screen = Screen(load_reader(task), unmade, loaded, vectors) if screened and loaded.articles else None
    for group in groups:
        if not (rows := loaded.rows(group.pmids)):
            continue
        candidates = loaded.take(rows)
        _weak_labels(task, group.pools, candidates, found)
        tables = [np.empty((len(rows), 0), np.float32)] * len(group.relabelled)
        if screen:
            tables = screen.signals(_profiles(screen, group, stored, loaded, found), rows)
        for pool, table in zip(group.relabelled, tables, strict=True):
            _ask(task, pool, candidates, table, found)


def _profiles(
    screen: Screen, group: Group, stored: dict[int, bytes | list[int] | None], loaded: Candidates, found: Found
) -> list[Profile]:
    ready = {
        pool.id: Profile.from_bytes(data) for pool in group.relabelled if isinstance(data := stored[pool.id], bytes)
    }
    if unmade := [pool for pool in group.relabelled if pool.id not in ready]:
        sample = loaded.rows(stored[unmade[0].id] or ()) or loaded.rows(group.pmids)  # if it has all been revised
        for pool, profile in zip(unmade, screen.profiles([pool.target.label for pool in unmade], sample), strict=True):
            ready[pool.id] = profile
            stored[pool.id] = found.profiles[pool.id] = profile.to_bytes()
    return [ready[pool.id] for pool in group.relabelled]


def _weak_labels(task: Task, own: Sequence[Pool], candidates: Candidates, found: Found) -> None:
    """A pool to publish stores the labels of the run's base. A test's pool stores what each base says, and the gold."""
    labels, pmids, parts = [pool.target.label for pool in own], candidates.pmids, candidates.parts
    if own[0].purpose == "publish":
        for pool, positives in zip(own, _positives(task, task.request.bases[0], labels, candidates), strict=True):
            found.weak += [annotations.Annotation(pool.id, pmids[row], parts[row], *v) for row, v in positives.items()]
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


def _ask(task: Task, pool: Pool, candidates: Candidates, signals: Floats, found: Found) -> None:
    decider = load_model(task).decider
    screened = decider.screened(signals)
    in_doubt = load_rules(task).in_doubt(pool.target.label, candidates)
    rows = np.flatnonzero(decider.passes(screened, task.recipe.screen.cut) & in_doubt)
    found.asked += [
        questions.Question(candidates.pmids[row], pool.id, candidates.parts[row], candidates.digests[row], logit)
        for row, logit in zip(rows.tolist(), screened[rows].tolist(), strict=True)
    ]


LABEL = Stage("label", "Screen", "cpu", Pieces, label, Cost("pairs_considered", bytes=7, core_seconds=3.0e-5))
