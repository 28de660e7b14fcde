"""Train one seed of the relabeler; then choose among the seeds, and calibrate."""

import shutil
from collections.abc import Collection
from typing import get_args

from pnrelabel.db.computed import datasets, folders, trained
from pnrelabel.db.corpus import articles
from pnrelabel.models.card import Card
from pnrelabel.models.dataset.selection import LabelPairs, Role
from pnrelabel.models.encoder.device import pick_device
from pnrelabel.models.encoder.relabeler import Learner
from pnrelabel.models.encoder.scorer import Scorer
from pnrelabel.models.recipe import Decision
from pnrelabel.models.screen import signals
from pnrelabel.models.screen.decision import Decider
from pnrelabel.workers.jobs.checkpoints import seed_training
from pnrelabel.workers.jobs.neural import load_encoder
from pnrelabel.workers.task import Task


def train(task: Task) -> None:
    seed = task.payload["seed"]
    learner = _learner(task, task.recipe.train.backbone, seed)
    with seed_training(task) as watcher:
        decider, summary = learner.train(_pairs(task, "training"), seed, watcher)
        learner.encoder.save(watcher.weights)
        decider.save(watcher.weights)
        watcher.finish(summary)


def calibrate(task: Task) -> None:
    with task.store.begin() as db:
        seeds = [seed for fingerprint in task.payload["seeds"] if (seed := trained.seed(db, fingerprint))]
        labels = {
            role: sorted(str(label.gold) for label in datasets.labels(db, task.facts.dataset_id, role))
            for role in get_args(Role)
        }
    if len(seeds) < len(task.payload["seeds"]):  # another run has made this model from them
        with task.finish():
            return
    seeds.sort(key=lambda seed: -seed.summary["validation"]["f1"])
    weights = task.store.folder(seeds[0].folder)
    learner = _learner(task, seeds[0].folder)
    held_out = _pairs(task, "calibration")
    decider, thresholds = learner.calibrate(held_out, Decider.load(weights), task.progress)
    on_cpu = Scorer(weights, pick_device("cpu"), task.recipe.train.max_tokens)
    if task.recipe.train.test_share:
        seeds[0].summary["test"] = learner.test(_pairs(task, "training"), decider)
    card = Card(
        fingerprint=task.payload["fingerprint"],
        recipe=task.recipe.model_copy(update={"decision": Decision(average=task.recipe.decision.average)}),
        signals=signals.VERSION if decider.screen else None,
        thresholds=thresholds,
        int8_error=learner.rounding_error(held_out, decider, on_cpu) if on_cpu.precision == "int8" else None,
        labels=labels,
        dataset=task.facts.dataset,
        seeds=[seed.summary for seed in seeds],
    )
    with task.store.scratch() as folder, task.finish() as db:
        shutil.copytree(weights, folder, dirs_exist_ok=True)
        decider.save(folder)
        card.save(folder)
        if not trained.with_fingerprint(db, card.fingerprint):
            trained.save_model(db, trained.Model(task.payload["name"], folders.put(db, folder), card))
        for fingerprint in task.payload["seeds"]:
            trained.delete_seed(db, fingerprint)
    shutil.rmtree(weights, ignore_errors=True)


def _pairs(task: Task, role: Role) -> list[LabelPairs]:
    with task.store.begin() as db:
        return [pairs for pairs in datasets.pairs(db, task.facts.dataset_id, role) if pairs.candidates]


def _learner(task: Task, reference: str, seed: int = 0) -> Learner:
    def texts(pmids: Collection[int]) -> dict[int, str]:
        with task.store.begin() as db:
            return {article.pmid: article.text for article in articles.load(db, pmids).articles}

    return Learner(load_encoder(task, reference, task.recipe.train, seed=seed), task.recipe, texts)
