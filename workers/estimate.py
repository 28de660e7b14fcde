"""A dry run: plan a relabelling in a transaction that is rolled back, and price its items."""

import math
import time
from collections.abc import Callable, Sized
from typing import Any, NamedTuple, TypedDict

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import articles, heading_counts
from pnrelabel.db.labels import pools
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import items, ledger, runs
from pnrelabel.models.candidates import SAMPLE_SIZE
from pnrelabel.workers import pipeline
from pnrelabel.workers.facts import Facts, Matching, Mesh, Relabeler
from pnrelabel.workers.request import Request
from pnrelabel.workers.shared.candidates import candidates_expected
from pnrelabel.workers.shared.relabeler import has_screen, may_add_to
from pnrelabel.workers.step import Stage
from pnrelabel.workers.steps.corpus.match import COUNT, MATCH
from pnrelabel.workers.steps.labelling.find_leads import FIND_LEADS
from pnrelabel.workers.steps.labelling.label import LABEL
from pnrelabel.workers.steps.labelling.score import SCORE
from pnrelabel.workers.steps.labelling.survey import SURVEY
from pnrelabel.workers.store import Store
from pnrelabel.workers.task import Task

DOUBT_SHARE = 0.2  # of the pairs that are screened
PROFILE_BYTES = 11_000  # times the root of its sample's size, as the number of distinct words grows
PROBE_ARTICLES = 32


class PricedStage(TypedDict):
    kind: str
    title: str
    amount: int  # articles or pairs
    seconds: float  # in one process
    basis: str


class Estimate(TypedDict):
    mesh_year: int
    model: str | None
    concepts: int
    pairs: int
    pairs_to_score: int
    stages: list[PricedStage]
    seconds: int
    cores: int
    disk_bytes: int


class _Screening(NamedTuple):
    pairs_to_score: int
    profile_bytes: int


def estimate(store: Store, request: Request) -> Estimate:
    with store.begin() as db:
        run = runs.rehearse(db, "relabel", request.model_dump(mode="json"), pipeline.steps_of("relabel", request))
        task = Task(store, ledger.Item(0, run.id, ledger.PLAN, "", {}, 0, 0), db)
        work = _plan_until_scoring(task, db)
        screening, relabeler = _screening(task, db), task.facts.get(Relabeler)
        parts, to_read = ([w.payload["part"] for w in work if w.kind == stage.kind] for stage in (MATCH, FIND_LEADS))
        pairs = sum(item.size for item in work if item.kind == SURVEY.kind)
        amounts: dict[Stage[Any], int] = {
            MATCH: articles.count_in_parts(db, parts),
            FIND_LEADS: articles.count_in_parts(db, to_read, unindexed=True),
            LABEL: pairs,
            SCORE: screening.pairs_to_score,
        }
        priced = {stage: _priced(task, db, stage, amount) for stage, amount in amounts.items() if amount}
        concepts = pools.totals(db, run.id).concepts
        db.rollback()
    cores = store.settings.processes
    return Estimate(
        mesh_year=task.facts[Mesh].year,
        model=relabeler.model if relabeler else None,
        concepts=concepts,
        pairs=pairs,
        pairs_to_score=screening.pairs_to_score,
        stages=list(priced.values()),
        seconds=round(sum(row["seconds"] / (1 if stage.queue == "gpu" else cores) for stage, row in priced.items())),
        cores=cores,
        disk_bytes=sum(stage.cost.bytes * n for stage, n in amounts.items() if stage.cost) + screening.profile_bytes,
    )


def _plan_until_scoring(task: Task, db: Connection) -> list[ledger.Work]:
    """Scoring is planned from the screen's results, which a dry run does not have."""
    work: list[ledger.Work] = []
    for step in map(pipeline.step_named, task.run.steps):
        if SCORE in step.stages:
            break
        work += (found := step.planned(task, db))
        if any(item.kind == COUNT.kind for item in found):
            heading_counts.count(db, Facts(task.facts.stored)[Matching].through)
    task.facts = Facts(task.facts.stored)  # what follows is no step, and may read them all
    return work


def _screening(task: Task, db: Connection) -> _Screening:
    relabeler, read, profile_bytes = task.facts.get(Relabeler), 0, 0
    for pool in pools.of_run(db, task.run.id, with_work=True):
        if may_add_to(task, pool.target.label):
            read += (size := candidates_expected(task, db, [pool]) or 0)
            if has_screen(task) and not pool.since:
                profile_bytes += round(PROFILE_BYTES * math.sqrt(min(size, SAMPLE_SIZE)))
    share = DOUBT_SHARE if has_screen(task) and task.recipe.screen.cut else 1
    return _Screening(math.ceil(read * share) if relabeler and relabeler.runs_encoder else 0, profile_bytes)


def _priced(task: Task, db: Connection, stage: Stage[Any], amount: int) -> PricedStage:
    assert stage.cost
    relabeler = task.facts.get(Relabeler)
    model = relabeler.model if relabeler and stage is not MATCH else None
    if pace := items.pace(db, stage.kind, stage.cost.unit, model):
        basis = "earlier runs"
    elif pace := stage.cost.core_seconds:
        basis = "reference machine"
    else:
        pace, basis = _trial(task, db), "a trial here"
    return PricedStage(kind=stage.kind, title=stage.title, amount=amount, seconds=round(amount * pace, 1), basis=basis)


def _trial(task: Task, db: Connection) -> float:
    from pnrelabel.workers.shared import neural

    relabeler = task.facts[Relabeler]
    texts = [article.text for article in articles.load(db, articles.any_pmids(db, PROBE_ARTICLES)).articles]
    scorer = neural.load_scorer(task.store, trained.model(db, relabeler.model).folder)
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
