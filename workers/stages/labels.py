"""Label a run's targets, then measure and publish them."""

from itertools import groupby

from pnrelabel.db import annotations, files, ledger, occurrences, pools, predictions, trained
from pnrelabel.db.sql import Connection
from pnrelabel.models import signals
from pnrelabel.models.errors import NotFoundError, PnrelabelError
from pnrelabel.workers.jobs.candidates import heading_counts
from pnrelabel.workers.packing import pack
from pnrelabel.workers.stages import corpus
from pnrelabel.workers.stages.dataset import LABEL_OVERHEAD
from pnrelabel.workers.task import Task


def use_model(task: Task, db: Connection) -> None:
    facts = task.facts
    if not files.loaded(db, "medline", "retrobm") and task.run.kind != "evaluate":
        raise NotFoundError("no citations are loaded; run `pnrelabel ingest medline FILE`")
    if "imported" in task.request.bases and not files.loaded(db, "predictions"):
        raise NotFoundError("no predictions are loaded; run `pnrelabel ingest predictions FILE`")
    facts.model = facts.model or task.request.model
    if facts.model:
        card = trained.model(db, facts.model).card
        if card.signals not in (None, signals.VERSION):
            raise PnrelabelError(f"the model {facts.model} was made by another version of pnrelabel; train it again")
        facts.threshold = card.threshold(task.recipe.decision)
        facts.embedder = card.recipe.screen.embedding


def embed(task: Task, db: Connection) -> list[ledger.Work]:
    if not task.facts.embedder:
        return []
    targets = [pool.target for pool in pools.of_run(db, task.run.id)]
    hosts = {ui for target in targets for ui in target.headings or target.label.hosts}
    return corpus.embed(task, db, task.facts.embedder, hosts & task.vocabulary.descriptors.keys())


def survey(task: Task, db: Connection) -> list[ledger.Work]:
    occurrences.refresh_statistics(db)
    sizes, rule = heading_counts(task, db), task.recipe.candidates.rule
    sized = []
    by_descriptor = groupby(pools.of_run(db, task.run.id), lambda p: (p.target.label.hosts, p.target.label.gold))
    for (hosts, _), siblings in by_descriptor:
        group = list(siblings)
        family = sum(sizes[ui] for ui in group[0].target.headings or task.vocabulary.family(hosts))
        if family:
            articles = family if rule == "family" else sizes[hosts[0]]
            sized.append(([pool.id for pool in group], (LABEL_OVERHEAD + articles) * len(group)))
    packs = pack(sized, task.store.settings.item_pairs)
    return [ledger.Work("survey", str(number), {"descriptors": some}) for number, some in enumerate(packs)]


def evaluate(task: Task, db: Connection) -> list[ledger.Work]:
    pools.drop_samples(db, task.run.id)
    return [ledger.Work("evaluate", "measures")] if pools.of_run(db, task.run.id, "test") else []


def publish(task: Task, db: Connection) -> None:
    pools.drop_samples(db, task.run.id)
    annotations.publish(db, task.run.id, replace_all=not (task.request.concepts or task.request.descriptors))
    rows = pools.counts(db, task.run.id)
    totals = {key: sum(row[key] for row in rows) for key in ("candidates", "weak", "scored", "relabels")}
    task.facts.labels = {"concepts": len(rows), **totals}
    if task.request.bases[0] == "imported":
        task.facts.labels["predictions_not_candidates"] = predictions.unused(db, task.run.id)
