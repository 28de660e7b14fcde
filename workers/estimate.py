"""A dry run: plan a relabelling in a transaction that is rolled back, and price its items."""

import math
import time
from collections.abc import Callable, Sized
from typing import Any

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import articles, citations
from pnrelabel.db.labels import pools
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import items, ledger, runs
from pnrelabel.models.screen.signals import SAMPLE_SIZE
from pnrelabel.workers import pipeline
from pnrelabel.workers.jobs.rules import is_relabelled
from pnrelabel.workers.request import Request
from pnrelabel.workers.stages.labels import candidates_expected
from pnrelabel.workers.store import Store
from pnrelabel.workers.task import Task

# Until the store has items of its own to go by. They are from the benchmarks in docs/performance.md.
SECONDS = {"match": 2.0e-4, "label": 3.0e-5}  # for an article, and for a pair, on one core
PASS_SHARE = 0.2  # of the pairs that are screened
BYTES = {"match": 700, "embed": 950, "label": 7, "score": 150}  # for an article, or a pair
PROFILE_BYTES = 11_000  # times the root of its sample's size, as the number of distinct words grows
PROBE_ARTICLES = 32
UNITS = {
    "match": "articles_matched",
    "embed": "articles_embedded",
    "label": "pairs_considered",
    "score": "pairs_scored",
}


def estimate(store: Store, request: Request) -> dict[str, Any]:
    with store.begin() as db:
        run = runs.rehearse(db, "relabel", request.model_dump(mode="json"))
        task = Task(store, ledger.Item(0, run.id, ledger.PLAN, "", {}, 0, 0), db)
        work = _plan(task, db)
        units, profile_bytes = _units(task, db, work)
        stages = [_priced(task, db, kind, amount) for kind, amount in units.items() if amount]
        concepts = pools.totals(db, run.id)["concepts"]
        db.rollback()
    cores = store.settings.processes
    return {
        "mesh_year": task.facts.mesh_year,
        "model": task.facts.model,
        "concepts": concepts,
        "pairs": units["label"],
        "pairs_to_score": units["score"],
        "stages": stages,
        "seconds": round(sum(s["seconds"] / (cores if s["kind"] in SECONDS else 1) for s in stages)),
        "cores": cores,
        "disk_bytes": sum(BYTES[kind] * amount for kind, amount in units.items()) + profile_bytes,
    }


def _plan(task: Task, db: Connection) -> list[ledger.Work]:
    names, work = pipeline.PIPELINES["relabel"], list[ledger.Work]()
    for name in names[: names.index("labels:score")]:
        work += (found := pipeline.run_stage(name, task, db))
        if any(item.kind == "count" for item in found):
            citations.count_headings(db)
    return work


def _units(task: Task, db: Connection, work: list[ledger.Work]) -> tuple[dict[str, int], int]:
    """The articles or pairs of each kind of item, and the bytes of the new profiles."""
    read = profile_bytes = 0
    for pool in pools.of_run(db, task.run.id, with_work=True):
        if is_relabelled(task, pool.target.label):
            read += (size := candidates_expected(task, db, [pool]) or 0)
            if task.facts.embedder and not pool.since:
                profile_bytes += round(PROFILE_BYTES * math.sqrt(min(size, SAMPLE_SIZE)))
    return {
        "match": articles.count_in_parts(db, [item.payload["part"] for item in work if item.kind == "match"]),
        "embed": sum(item.size for item in work if item.kind == "embed"),
        "label": sum(item.size for item in work if item.kind == "survey"),
        "score": math.ceil(read * (PASS_SHARE if task.facts.embedder and task.recipe.screen.cut else 1)),
    }, profile_bytes


def _priced(task: Task, db: Connection, kind: str, amount: int) -> dict[str, Any]:
    pace = items.pace(db, kind, UNITS[kind], None if kind == "match" else task.facts.model)
    basis = "earlier runs" if pace else "reference machine" if kind in SECONDS else "a trial here"
    seconds = amount * (pace or SECONDS.get(kind) or _trial(task, db, kind))
    return {"kind": kind, "amount": amount, "seconds": round(seconds, 1), "basis": basis}


def _trial(task: Task, db: Connection, kind: str) -> float:
    from pnrelabel.workers.jobs import neural  # needs torch

    texts = [article.text for article in articles.load(db, articles.any_pmids(db, PROBE_ARTICLES)).articles]
    if kind == "embed":
        assert task.facts.embedder
        return _seconds_each(neural.load_embedder(task.store, task.facts.embedder).embed, texts)
    scorer = neural.load_scorer(task.store, trained.model(db, task.facts.model).folder)
    return _seconds_each(lambda some: scorer.logits([("a label", text) for text in some]), texts)


def _seconds_each(read: Callable[[list[str]], Sized], texts: list[str]) -> float:
    """Ever more of them until it takes a moment, since a GPU is fast only when it is full."""
    read(texts[:2])
    while True:
        began = time.perf_counter()
        read(texts)
        if (seconds := time.perf_counter() - began) > 0.3:
            return seconds / len(texts)
        texts = texts * 4
