"""Find each label's candidates, and cut them into items for the stage `label`.

Those items are added as each survey ends, and not by a later step, so that the two stages overlap.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from pnrelabel.db.computed import leads, occurrences
from pnrelabel.db.corpus import articles
from pnrelabel.db.labels import pools
from pnrelabel.db.labels.pools import Pool
from pnrelabel.db.sql import Connection, Numbers
from pnrelabel.db.work import ledger
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.candidates import SAMPLE_SIZE, own_headings
from pnrelabel.workers.facts import Dbm, Leads, Matching, Mesh, Relabeler
from pnrelabel.workers.shared.candidates import (
    arrivals,
    candidates_expected,
    count_candidates,
    headings_given_hits,
    hits_by_heading,
)
from pnrelabel.workers.shared.outside import NOTHING, may_have_some, new_outside
from pnrelabel.workers.shared.packing import LABEL_OVERHEAD, pack
from pnrelabel.workers.shared.relabeler import has_screen, may_add_to
from pnrelabel.workers.step import Stage, Step
from pnrelabel.workers.steps.labelling.label import LABEL, Piece, Pieces
from pnrelabel.workers.task import Task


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
    if searches := task.facts.get(Leads):
        leads.note_covered(db, searches.searches.values(), task.facts[Matching].through)
    own, siblings, sized = pools.of_run(db, task.run.id, with_work=True), defaultdict(list), []
    for pool in own:
        siblings[pool.since, tuple(pool.hosts), pool.gold or "", pool.tailoring].append(pool)
    with_outside = may_have_some(task, db, own)
    for _, group in sorted(siblings.items()):
        count = candidates_expected(task, db, group)
        if count is not None or any(pool.id in with_outside for pool in group):
            sized.append(((group, count or 0), (LABEL_OVERHEAD + (count or 0)) * len(group)))
    for number, some in enumerate(pack(sized, task.store.settings.item_pairs)):
        payload = Siblings([[pool.id for pool in group] for group, _ in some])
        yield SURVEY.item(str(number), payload, size=sum(count * len(group) for group, count in some))


def survey(task: Task, payload: Siblings) -> None:
    capacity, descriptors = task.store.settings.item_pairs, payload.descriptors
    cuts: list[Cut] = []
    surveyed = []
    with task.store.begin() as db:
        by_id = {pool.id: pool for pool in pools.get(db, task.run.id, [n for ids in descriptors for n in ids])}
        uis = [pool.target.label.ui for pool in by_id.values() if not pool.since]
        occurring = occurrences.occurring(db, task.facts[Matching].id, uis)
        outside = new_outside(task, db, list(by_id.values()))
        for done, ids in enumerate(descriptors):
            task.progress(done / len(descriptors))
            siblings = [by_id[n] for n in ids]
            hits = hits_by_heading(task, db, [pool.target for pool in siblings if not pool.since], occurring)
            for headings, group in _same_candidates(task, db, siblings, hits):
                count, pmids = _to_label(task, db, group, headings, occurring)
                sample = _sample(task, db, group[0]) if has_screen(task) and count and not group[0].since else None
                cuts += _cut([pool.id for pool in group], pmids, count, capacity)
                for pool in group:
                    more = np.setdiff1d(outside[pool.id], pmids) if pool.id in outside else NOTHING
                    cuts += _cut([pool.id], more, len(more), capacity)
                    if pool.tailoring and has_screen(task) and not pool.since:  # a lesson needs a sample, host or not
                        sample = sample or more[:: len(more) // SAMPLE_SIZE + 1].tolist()
                    its_hits = hits.get(pool.concept_ui)
                    surveyed.append(pools.Surveyed(pool.id, count + len(more), sorted(headings), sample, its_hits))
    packs = pack(((cut, len(cut.pools) * len(cut.pmids)) for cut in cuts), capacity)
    with task.finish() as db:
        pools.save_survey(db, task.run.id, surveyed)
        ledger.add(db, task.run.id, (_item(task, number, some) for number, some in enumerate(packs)))


def _same_candidates(
    task: Task, db: Connection, siblings: Sequence[Pool], hits: dict[str, dict[str, int]]
) -> Iterator[tuple[frozenset[str], list[Pool]]]:
    """The pools, grouped by the headings that make an article their candidate."""
    if siblings[0].since:
        each = [frozenset(pool.headings or ()) for pool in siblings]
    else:
        each = [headings_given_hits(task, db, p.target, hits.get(p.target.label.ui, {})) for p in siblings]
    groups = defaultdict(list)
    for pool, headings in zip(siblings, each, strict=True):
        groups[headings].append(pool)
    yield from groups.items()


def _to_label(
    task: Task, db: Connection, group: list[Pool], headings: frozenset[str], occurring: Container[str]
) -> tuple[int, Numbers]:
    """The number of candidates, and those of them that could get a label."""
    first = group[0]
    selected = task.select(first.target.scope, headings, first.since)
    if first.tailoring:
        return len(pmids := articles.pmids(db, selected)), pmids
    adds = any(may_add_to(task, pool.target.label) for pool in group)
    only_co = first.purpose == "publish" and task.request.bases == ["co"]
    # Where the model adds to no label, only CO's hits need a look. A screen adds only to the host's own articles.
    if only_co and not first.since and (has_screen(task) or not adds):
        uis = [ui for pool in group if (ui := pool.target.label.ui) in occurring]
        hits = occurrences.pmids(db, selected, uis) if uis else NOTHING
        of_host = articles.pmids(db, _of_host(task, first)) if adds else NOTHING
        return count_candidates(task, db, headings), np.union1d(hits, of_host)
    if first.purpose == "publish" and (new := arrivals(task, db, first.since)) is not None:
        pmids = np.unique(np.concatenate([NOTHING, *(new[ui] for ui in headings if ui in new)]))
    else:
        pmids = articles.pmids(db, selected)
    if only_co and has_screen(task) and not adds and len(pmids):  # or any new article would cost them a profile
        return len(pmids), occurrences.pmids(db, selected, [pool.target.label.ui for pool in group])
    return len(pmids), pmids


def _of_host(task: Task, pool: Pool) -> articles.Selected:
    return task.select(pool.target.scope, own_headings(pool.target.label))


def _sample(task: Task, db: Connection, pool: Pool) -> list[int]:
    """Each host has an equal share, since each gets a profile. A hidden heading counts as the first."""
    target, (first, *others) = pool.target, pool.hosts
    each = [frozenset([first, *target.label.hidden]), *(frozenset([host]) for host in others)]
    drawn = (articles.sample(db, task.select(target.scope, uis), SAMPLE_SIZE // len(each)) for uis in each)
    return list(dict.fromkeys(chain.from_iterable(drawn)))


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
STEP = Step(plan, (SURVEY, LABEL), needs=(Mesh, Matching, Relabeler, Dbm), may_use=(Leads,))
