"""Make a model of the best seed: fit its probabilities, choose its thresholds, and write its card."""

import shutil
from dataclasses import dataclass
from typing import get_args

from pnrelabel.db.computed import datasets, folders, trained
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.card import Card
from pnrelabel.models.dataset.summary import Role
from pnrelabel.models.recipe import Decision
from pnrelabel.models.screen import signals
from pnrelabel.models.screen.decision import Decider
from pnrelabel.workers.facts import Dataset, Trained
from pnrelabel.workers.shared.learning import load_learner, load_pairs, model_fingerprint, model_name, seeds_of
from pnrelabel.workers.step import Stage, Step
from pnrelabel.workers.task import Task


@dataclass(frozen=True)
class NewModel:
    name: str
    fingerprint: str
    seeds: list[str]  # their fingerprints


def plan(task: Task, db: Connection) -> list[Work]:
    model = NewModel(model_name(task), model_fingerprint(task), [seed.fingerprint for seed in seeds_of(task)])
    return [] if trained.with_fingerprint(db, model.fingerprint) else [CALIBRATE.item("model", model)]


def calibrate(task: Task, model: NewModel) -> None:
    from pnrelabel.models.encoder.device import pick_device
    from pnrelabel.models.encoder.scorer import Scorer

    dataset = task.facts[Dataset]
    with task.store.begin() as db:
        seeds = [seed for key in model.seeds if (seed := trained.seed(db, key))]
        labels = {role: sorted(str(x.gold) for x in datasets.labels(db, dataset.id, role)) for role in get_args(Role)}
    if len(seeds) < len(model.seeds):  # another run has made this model from them
        with task.finish():
            return
    seeds.sort(key=lambda seed: -seed.summary["validation"]["f1"])
    weights = task.store.folder(seeds[0].folder)
    learner = load_learner(task, seeds[0].folder)
    held_out = load_pairs(task, "calibration")
    decider, thresholds = learner.calibrate(held_out, Decider.load(weights), task.progress)
    on_cpu = Scorer(weights, pick_device("cpu"), task.recipe.train.max_tokens)
    if task.recipe.train.test_share:
        seeds[0].summary["test"] = learner.test(load_pairs(task, "training"), decider)
    card = Card(
        fingerprint=model.fingerprint,
        recipe=task.recipe.model_copy(update={"decision": Decision(average=task.recipe.decision.average)}),
        signals=signals.VERSION if decider.screen else None,
        thresholds=thresholds,
        int8_error=learner.rounding_error(held_out, decider, on_cpu) if on_cpu.precision == "int8" else None,
        labels=labels,
        dataset=dataset.summary,
        seeds=[seed.summary for seed in seeds],
    )
    with task.store.scratch() as folder, task.finish() as db:
        shutil.copytree(weights, folder, dirs_exist_ok=True)
        decider.save(folder)
        card.save(folder)
        if not trained.with_fingerprint(db, card.fingerprint):
            trained.save_model(db, trained.Model(model.name, folders.put(db, folder), card))
        for key in model.seeds:
            trained.delete_seed(db, key)
    shutil.rmtree(weights, ignore_errors=True)


CALIBRATE = Stage("calibrate", "Calibrate", "gpu", NewModel, calibrate)
STEP = Step(plan, (CALIBRATE,), needs=(Dataset,), unless=Trained)
