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
    capacity = task.store.settings.item_pairs
    pieces: list[tuple[dict[str, Any], int]] = []
    samples: dict[int, list[int]] = {}
    with task.store.begin() as db:
        for done, ids in enumerate(task.payload["descriptors"]):
            task.progress(done / len(task.payload["descriptors"]))
            for headings, group in _same_candidates(task, db, pools.get(db, ids)):
                selected, members = task.select(group[0].target.scope, headings), [pool.id for pool in group]
                pmids, size = articles.pmids(db, selected), max(1, capacity // len(group))
                ranges = (pmids[start : start + size] for start in range(0, len(pmids), size))
                pieces += [({"pools": members, "pmids": some}, len(some) * len(group)) for some in ranges]
                if task.facts.embedding_id and pmids:
                    whole = len(pmids) <= SAMPLE_SIZE
                    samples[group[0].id] = pmids if whole else articles.sample(db, selected, SAMPLE_SIZE)
    queue = "gpu" if task.facts.model or task.facts.voters else "cpu"
    shared = enumerate(pack(pieces, capacity))
    with task.finish() as db:
        for pool_id, sample in samples.items():
            pools.save_sample(db, pool_id, sample)
        work = (ledger.Work("label", f"{task.item.key}.{n}", {"pieces": some}, queue) for n, some in shared)
        ledger.add(db, task.run.id, work)


def _same_candidates(
    task: Task, db: Connection, siblings: Sequence[pools.Pool]
) -> Iterator[tuple[frozenset[str], list[pools.Pool]]]:
    groups = defaultdict(list)
    for pool, headings in zip(siblings, candidate_headings(task, db, [p.target for p in siblings]), strict=True):
        groups[headings].append(pool)
    yield from groups.items()
