"""Find each label's candidates, and cut them into items for the stage `label`.

Those items are added as each survey ends, and not by a later step, so that the two stages overlap.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pnrelabel.db.computed import occurrences
from pnrelabel.db.corpus import articles
from pnrelabel.db.labels import pools
from pnrelabel.db.labels.pools import Pool
from pnrelabel.db.sql import Connection, Numbers
from pnrelabel.db.work import ledger
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.screen.signals import SAMPLE_SIZE
from pnrelabel.workers.facts import Dbm, Matching, Mesh, Relabeler, Vectors
from pnrelabel.workers.shared.candidates import arrivals, candidate_headings, candidates_expected, count_candidates
from pnrelabel.workers.shared.packing import LABEL_OVERHEAD, pack
from pnrelabel.workers.shared.relabeler import load_rules
from pnrelabel.workers.step import Stage, Step
from pnrelabel.workers.steps.labelling.label import LABEL, Piece, Pieces
from pnrelabel.workers.task import Task

NOTHING = np.empty(0, np.int32)


@dataclass(frozen=True)
class Siblings:
    descriptors: list[list[int]]  # for each, the pools of its concepts


class Cut(NamedTuple):
    """A piece while it is still an array, which takes a tenth of the memory."""

    pools: list[int]
    pmids: Numbers
    pairs: int


def plan(task: Task, db: Connection) -> Iterator[Work]:
    occurrences.refresh_statistics(db)
    siblings = defaultdict(list)
    for pool in pools.of_run(db, task.run.id, with_work=True):
        siblings[pool.since, tuple(pool.hosts), pool.gold or ""].append(pool)
    expected = [(group, candidates_expected(task, db, group)) for _, group in sorted(siblings.items())]
    sized = (((group, count), (LABEL_OVERHEAD + count) * len(group)) for group, count in expected if count is not None)
    for number, some in enumerate(pack(sized, task.store.settings.item_pairs)):
        payload = Siblings([[pool.id for pool in group] for group, _ in some])
        yield SURVEY.item(str(number), payload, size=sum(count * len(group) for group, count in some))


def survey(task: Task, payload: Siblings) -> None:
    capacity, descriptors, rules = task.store.settings.item_pairs, payload.descriptors, load_rules(task)
    cuts: list[Cut] = []
    surveyed = []
    with task.store.begin() as db:
        by_id = {pool.id: pool for pool in pools.get(db, task.run.id, [n for ids in descriptors for n in ids])}
        uis = [pool.target.label.ui for pool in by_id.values() if not pool.since]
        occurring = occurrences.occurring(db, task.facts[Matching].id, uis)
        for done, ids in enumerate(descriptors):
            task.progress(done / len(descriptors))
            for headings, group in _same_candidates(task, db, [by_id[n] for n in ids], occurring):
                relabelled = {pool.id for pool in group if rules.is_relabelled(pool.target.label)}
                count, pmids = _to_label(task, db, group, headings, occurring, bool(relabelled))
                sample = None
                if relabelled and task.facts.get(Vectors) and not group[0].since:
                    selected = task.select(group[0].target.scope, headings)
                    sample = pmids.tolist() if count <= SAMPLE_SIZE else articles.sample(db, selected, SAMPLE_SIZE)
                for pool in group:
                    surveyed.append(
                        pools.Surveyed(pool.id, count, sorted(headings), sample if pool.id in relabelled else None)
                    )
                cuts += _cut([pool.id for pool in group], pmids, count, capacity)
    packs = pack(((cut, len(cut.pools) * len(cut.pmids)) for cut in cuts), capacity)
    with task.finish() as db:
        pools.save_survey(db, task.run.id, surveyed)
        ledger.add(db, task.run.id, (_item(task, number, some) for number, some in enumerate(packs)))


def _same_candidates(
    task: Task, db: Connection, siblings: Sequence[Pool], occurring: Container[str]
) -> Iterator[tuple[frozenset[str], list[Pool]]]:
    """The pools, grouped by the headings that make an article their candidate."""
    if siblings[0].since:
        each = [frozenset(pool.headings or ()) for pool in siblings]
    else:
        each = candidate_headings(task, db, [pool.target for pool in siblings], occurring)
    groups = defaultdict(list)
    for pool, headings in zip(siblings, each, strict=True):
        groups[headings].append(pool)
    yield from groups.items()


def _to_label(
    task: Task, db: Connection, group: list[Pool], headings: frozenset[str], occurring: Container[str], read: bool
) -> tuple[int, Numbers]:
    """The number of candidates, and those of them that could get a label."""
    first = group[0]
    selected = task.select(first.target.scope, headings, first.since)
    if first.purpose == "publish" and (new := arrivals(task, db, first.since)) is not None:
        pmids = np.unique(np.concatenate([NOTHING, *(new[ui] for ui in headings if ui in new)]))
    elif first.purpose == "publish" and not first.since and not read and task.request.bases == ["co"]:
        uis = [ui for pool in group if (ui := pool.target.label.ui) in occurring]
        return count_candidates(task, db, headings), occurrences.pmids(db, selected, uis) if uis else NOTHING
    else:
        pmids = articles.pmids(db, selected)
    return len(pmids), pmids


def _cut(pool_ids: list[int], pmids: Numbers, candidates: int, capacity: int) -> Iterator[Cut]:
    """The first cut also counts the candidates that need no look."""
    size = max(1, capacity // len(pool_ids))
    for start in range(0, len(pmids), size):
        some = pmids[start : start + size]
        yield Cut(pool_ids, some, len(pool_ids) * (len(some) + (0 if start else candidates - len(pmids))))


def _item(task: Task, number: int, cuts: list[Cut]) -> Work:
    payload = Pieces([Piece(cut.pools, cut.pmids.tolist()) for cut in cuts], sum(cut.pairs for cut in cuts))
    return LABEL.item(f"{task.item.key}.{number}", payload, queue="gpu" if task.facts.get(Dbm) else None)


SURVEY = Stage("survey", "Find candidates", "cpu", Siblings, survey)
STEP = Step(plan, (SURVEY, LABEL), needs=(Mesh, Matching, Relabeler, Vectors, Dbm))
