"""Give candidates their weak labels, and put those of CO's negatives that pass the screen to the encoder."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pnrelabel.db.labels import annotations, evaluations, pools, questions
from pnrelabel.db.labels.pools import Pool
from pnrelabel.models.screen.classifier import Floats
from pnrelabel.models.screen.signals import Profile
from pnrelabel.workers.jobs.bases import weak_labels
from pnrelabel.workers.jobs.candidates import Candidates, load_candidates
from pnrelabel.workers.jobs.model import load_model
from pnrelabel.workers.jobs.rules import is_relabelled, twins_of
from pnrelabel.workers.jobs.screen import Screen
from pnrelabel.workers.runtime.tuning import one_blas_thread
from pnrelabel.workers.task import Task


class Piece(NamedTuple):
    """Some of the candidates that these pools share."""

    pools: list[Pool]
    relabelled: list[Pool]
    pmids: list[int]


@dataclass
class Found:
    weak: list[tuple[int, int, int, str, float | None, str]] = field(default_factory=list)
    outcomes: list[tuple[int, int, int, bool, list[str]]] = field(default_factory=list)
    asked: list[questions.Question] = field(default_factory=list)
    profiles: dict[int, bytes] = field(default_factory=dict)


@one_blas_thread()
def label(task: Task) -> None:
    given = task.payload["pieces"]
    with task.store.begin() as db:
        by_id = {pool.id: pool for pool in pools.get(db, task.run.id, {n for piece in given for n in piece["pools"]})}
    # Pieces are loaded together where they can be. A stand-in sees its articles with its own heading hidden.
    together = defaultdict(list)
    for piece in given:
        group = [by_id[pool_id] for pool_id in piece["pools"]]
        relabelled = [pool for pool in group if is_relabelled(task, pool.target.label)]
        together[group[0].gold and group[0].id, bool(relabelled)].append(Piece(group, relabelled, piece["pmids"]))
    found = Found()
    for done, pieces in enumerate(together.values()):
        task.progress(done / len(together))
        _label_together(task, pieces, found)
    with task.finish() as db:
        task.result["pairs_considered"] = task.payload["pairs"]
        task.result["pairs_passed"] = questions.save(db, task.run.id, found.asked)
        annotations.save(db, found.weak)
        if found.outcomes:
            evaluations.save_outcomes(db, found.outcomes)
        if found.profiles:
            pools.save_profiles(db, found.profiles)


def _label_together(task: Task, pieces: list[Piece], found: Found) -> None:
    labels = [pool.target.label for piece in pieces for pool in piece.pools]
    screened = [pool for piece in pieces for pool in piece.relabelled] if task.facts.embedding_id else []
    text = bool(screened) or not {"co", "imported"}.issuperset(task.request.bases)
    with task.store.begin() as db:
        stored = pools.profiles(db, [pool.id for pool in screened]) if screened else {}
        samples = [sample for sample in stored.values() if isinstance(sample, list)]
        wanted = set[int]().union(*(piece.pmids for piece in pieces), *samples)
        scope = pieces[0].pools[0].target.scope
        loaded, vectors = load_candidates(task, db, labels, scope, wanted, text=text, vectors=bool(screened))
    unmade = [pool.target.label for pool in screened if not isinstance(stored[pool.id], bytes)]
    screen = Screen(task, unmade, loaded, vectors) if screened and loaded.articles else None
    for piece in pieces:
        if not (rows := loaded.rows(piece.pmids)):
            continue
        candidates = loaded.take(rows)
        _weak_labels(task, piece.pools, candidates, found)
        tables = [np.empty((len(rows), 0), np.float32)] * len(piece.relabelled)
        if screen:
            tables = screen.signals(_profiles(screen, piece, stored, loaded, found), rows)
        for pool, table in zip(piece.relabelled, tables, strict=True):
            _ask(task, pool, candidates, table, found)


def _profiles(
    screen: Screen, piece: Piece, stored: dict[int, bytes | list[int] | None], loaded: Candidates, found: Found
) -> list[Profile]:
    ready = {
        pool.id: Profile.from_bytes(data) for pool in piece.relabelled if isinstance(data := stored[pool.id], bytes)
    }
    if unmade := [pool for pool in piece.relabelled if pool.id not in ready]:
        sample = loaded.rows(stored[unmade[0].id] or ()) or loaded.rows(piece.pmids)  # if it has all been revised
        for pool, profile in zip(unmade, screen.profiles([pool.target.label for pool in unmade], sample), strict=True):
            ready[pool.id] = profile
            stored[pool.id] = found.profiles[pool.id] = profile.to_bytes()
    return [ready[pool.id] for pool in piece.relabelled]


def _weak_labels(task: Task, group: Sequence[Pool], candidates: Candidates, found: Found) -> None:
    labels, pmids, parts = [pool.target.label for pool in group], candidates.pmids, candidates.parts
    if group[0].purpose == "publish":
        for pool, positives in zip(group, weak_labels(task, task.request.bases[0], labels, candidates), strict=True):
            found.weak += [(pool.id, pmids[row], parts[row], *verdict) for row, verdict in positives.items()]
        return
    methods = dict.fromkeys(("co", *task.request.bases))
    weak = {base: weak_labels(task, base, labels, candidates)[0] for base in methods}
    for row in set(np.flatnonzero(candidates.gold).tolist()).union(*weak.values()):
        bases: list[str] = [base for base, positives in weak.items() if row in positives]
        found.outcomes.append((group[0].id, pmids[row], parts[row], bool(candidates.gold[row]), bases))


def _ask(task: Task, pool: Pool, candidates: Candidates, signals: Floats, found: Found) -> None:
    decider = load_model(task).decider
    screened = decider.screened(signals)
    label = pool.target.label
    named = candidates.co(label.ui, *twins_of(task, label))  # CO has labelled it, or has said that it is a twin's
    rows = np.flatnonzero(decider.passes(screened, task.recipe.screen.cut) & ~named)
    found.asked += [
        questions.Question(candidates.pmids[row], pool.id, candidates.parts[row], candidates.digests[row], logit)
        for row, logit in zip(rows.tolist(), screened[rows].tolist(), strict=True)
    ]
