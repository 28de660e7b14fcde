"""Settle each label's candidates, and cut them into items for labelling."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from pnrelabel.db import articles, ledger, pools
from pnrelabel.db.sql import Connection
from pnrelabel.models.signals import SAMPLE_SIZE
from pnrelabel.workers.jobs.candidates import candidate_headings
from pnrelabel.workers.packing import pack
from pnrelabel.workers.task import Task


def survey(task: Task) -> None:
    pieces: list[tuple[dict[str, Any], int]] = []
    surveyed: list[tuple[int, frozenset[str], list[int]]] = []
    with task.store.begin() as db:
        for done, ids in enumerate(task.payload["descriptors"]):
            task.progress(done / len(task.payload["descriptors"]))
            for headings, group in _same_candidates(task, db, pools.get(db, ids)):
                selected = task.select(group[0].target.scope, headings)
                ranges = articles.cut(db, selected, max(1, task.store.settings.item_pairs // len(group)))
                if not ranges:
                    continue
                sample = articles.sample(db, selected, SAMPLE_SIZE) if task.facts.embedding_id else []
                surveyed += [(pool.id, headings, sample) for pool in group]
                members = [pool.id for pool in group]
                pieces += [({"pools": members, "range": ends}, size * len(group)) for *ends, size in ranges]
    queue = "gpu" if task.facts.model or task.facts.voters else "cpu"
    shared = enumerate(pack(pieces, task.store.settings.item_pairs))
    work = [ledger.Work("label", f"{task.item.key}.{n}", {"pieces": some}, queue) for n, some in shared]
    with task.finish() as db:
        for row in surveyed:
            pools.save_survey(db, *row)
        ledger.add(db, task.run.id, work)


def _same_candidates(
    task: Task, db: Connection, siblings: Sequence[pools.Pool]
) -> Iterator[tuple[frozenset[str], list[pools.Pool]]]:
    groups = defaultdict(list)
    for pool, headings in zip(siblings, candidate_headings(task, db, [p.target for p in siblings]), strict=True):
        groups[headings].append(pool)
    yield from groups.items()
