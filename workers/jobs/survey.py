"""Settle each label's candidates, and cut them into items for labelling."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pnrelabel.db.computed import occurrences
from pnrelabel.db.corpus import articles
from pnrelabel.db.labels import pools
from pnrelabel.db.labels.pools import Pool
from pnrelabel.db.sql import Connection, Numbers
from pnrelabel.db.work import ledger
from pnrelabel.models.screen.signals import SAMPLE_SIZE
from pnrelabel.workers.jobs.candidates import arrivals, candidate_headings, count_candidates
from pnrelabel.workers.jobs.rules import is_relabelled
from pnrelabel.workers.packing import pack
from pnrelabel.workers.task import Task

NOTHING = np.empty(0, np.int32)


class Piece(NamedTuple):
    pools: list[int]
    pmids: Numbers
    pairs: int


def survey(task: Task) -> None:
    capacity, descriptors = task.store.settings.item_pairs, task.payload["descriptors"]
    pieces: list[Piece] = []
    surveyed = []
    with task.store.begin() as db:
        by_id = {pool.id: pool for pool in pools.get(db, task.run.id, [n for ids in descriptors for n in ids])}
        uis = [pool.target.label.ui for pool in by_id.values() if not pool.since]
        occurring = occurrences.occurring(db, task.facts.matching_id, uis)
        for done, ids in enumerate(descriptors):
            task.progress(done / len(descriptors))
            for headings, group in _same_candidates(task, db, [by_id[n] for n in ids], occurring):
                relabelled = {pool.id for pool in group if is_relabelled(task, pool.target.label)}
                count, pmids = _to_label(task, db, group, headings, occurring, bool(relabelled))
                sample = None
                if relabelled and task.facts.embedding_id and not group[0].since:
                    selected = task.select(group[0].target.scope, headings)
                    sample = pmids.tolist() if count <= SAMPLE_SIZE else articles.sample(db, selected, SAMPLE_SIZE)
                surveyed += [(p.id, count, sorted(headings), sample if p.id in relabelled else None) for p in group]
                pieces += _cut([pool.id for pool in group], pmids, count, capacity)
    packs = pack(((piece, len(piece.pools) * len(piece.pmids)) for piece in pieces), capacity)
    with task.finish() as db:
        pools.save_survey(db, task.run.id, surveyed)
        ledger.add(db, task.run.id, (_item(task, number, some) for number, some in enumerate(packs)))


def _same_candidates(
    task: Task, db: Connection, siblings: Sequence[Pool], occurring: Container[str]
) -> Iterator[tuple[frozenset[str], list[Pool]]]:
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


def _cut(pool_ids: list[int], pmids: Numbers, candidates: int, capacity: int) -> Iterator[Piece]:
    """The first piece also stands for the candidates that need no look."""
    size = max(1, capacity // len(pool_ids))
    for start in range(0, len(pmids), size):
        some = pmids[start : start + size]
        yield Piece(pool_ids, some, len(pool_ids) * (len(some) + (0 if start else candidates - len(pmids))))


def _item(task: Task, number: int, pieces: list[Piece]) -> ledger.Work:
    listed = [{"pools": piece.pools, "pmids": piece.pmids.tolist()} for piece in pieces]
    payload = {"pieces": listed, "pairs": sum(piece.pairs for piece in pieces)}
    return ledger.Work("label", f"{task.item.key}.{number}", payload, "gpu" if task.facts.voters else "cpu")
