"""Make a model of the screen and the best seed: join them, choose the thresholds, and write the card."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast, get_args

import numpy as np

from pnrelabel.db.computed import datasets, folders, trained
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.card import SIGNALS_VERSION, Card
from pnrelabel.models.dataset.pairs import LabelPairs
from pnrelabel.models.dataset.summary import Role
from pnrelabel.models.recipe import Decision, Recipe
from pnrelabel.models.screen.decision import Joiner, Reals, in_doubt, logit
from pnrelabel.workers.facts import Dataset, Matching, Trained
from pnrelabel.workers.shared import learning
from pnrelabel.workers.step import Stage, Step
from pnrelabel.workers.task import Task

ROUNDING_PAIRS = 256


@dataclass(frozen=True)
class NewModel:
    name: str
    fingerprint: str
    seeds: list[str]  # their fingerprints


class Doubts(NamedTuple):
    """The calibration pairs that the encoder reads."""

    pairs: list[LabelPairs]
    screened: Reals  # logits
    weights: Reals


class Joined(NamedTuple):
    probabilities: Reals  # of the pairs that were read
    int8_error: float | None


def plan(task: Task, db: Connection) -> list[Work]:
    seeds = [seed.fingerprint for seed in learning.seeds_of(task)]
    model = NewModel(learning.model_name(task), learning.model_fingerprint(task), seeds)
    return [] if trained.with_fingerprint(db, model.fingerprint) else [CALIBRATE.item("model", model)]


def calibrate(task: Task, model: NewModel) -> None:
    seeds = task.store.transact(lambda db: [seed for key in model.seeds if (seed := trained.seed(db, key))])
    if len(seeds) < len(model.seeds):  # another run has made this model from them
        with task.finish():
            return
    seeds.sort(key=lambda seed: -seed.summary["validation"]["f1"])
    with task.store.scratch() as folder:
        card = _assemble(task, model.fingerprint, seeds, folder)
        card.save(folder)
        with task.finish() as db:
            if not trained.with_fingerprint(db, card.fingerprint):
                trained.save_model(db, trained.Model(model.name, folders.put(db, folder), card))
            for key in model.seeds:
                trained.delete_seed(db, key)
    if seeds:
        shutil.rmtree(task.store.settings.home / "models" / seeds[0].folder, ignore_errors=True)


def _assemble(task: Task, fingerprint: str, seeds: list[trained.Seed], folder: Path) -> Card:
    """Put the model's weights in the folder, and return its card."""
    from pnrelabel.models.quality.calibration import HeldOut

    recipe, dataset = _recipe(task, seeds), task.facts[Dataset]
    with task.store.begin() as db:
        labels = {role: sorted(str(x.gold) for x in datasets.labels(db, dataset.id, role)) for role in get_args(Role)}
    if recipe.screen.enabled:
        labels["vectors"] = _copy_screen(task, folder)
    screened = list(learning.screened_pairs(task, "calibration"))
    held_out = HeldOut.of([pairs for pairs, _ in screened], recipe.dataset)
    chances, gain, int8_error = np.concatenate([each for _, each in screened], dtype=np.float64), None, None
    if seeds:
        doubted = [in_doubt(each, recipe.screen.cut) for _, each in screened]
        asked = [pairs.take(rows) for (pairs, _), rows in zip(screened, doubted, strict=True)]
        read, joined = np.concatenate(doubted), chances.copy()
        doubts = Doubts(asked, logit(chances[read]), held_out.weights(chances)[read])
        joined[read], int8_error = _join_encoder(task, recipe, seeds[0], doubts, folder)
        gain = held_out.gain(chances, joined, read) if recipe.screen.enabled else None
        if not gain or gain.is_worth_it or recipe.screen.encoder == "always":
            chances = joined
    return Card(
        fingerprint=fingerprint,
        recipe=recipe,
        signals=SIGNALS_VERSION if recipe.screen.enabled else None,
        thresholds=held_out.thresholds(chances, recipe.train.threshold_tolerance),
        curve=held_out.curve(chances),
        encoder_gain=gain,
        int8_error=int8_error,
        labels=labels,
        dataset=dataset.summary,
        seeds=[seed.summary for seed in seeds],
    )


def _recipe(task: Task, seeds: list[trained.Seed]) -> Recipe:
    """With the budget that the chosen seed had on its device."""
    budget = {"minutes": seeds[0].summary["minutes"], "max_tokens": seeds[0].summary["max_tokens"]} if seeds else {}
    decision = Decision(**task.recipe.decision.model_dump(include={"average", "without_host"}))
    return task.recipe.model_copy(update={"train": task.recipe.train.with_budget(budget), "decision": decision})


def _copy_screen(task: Task, folder: Path) -> list[str]:
    """Returns the descriptors that its vectors have learnt from."""
    from pnrelabel.models.screen.screen import FIRST_FILE
    from pnrelabel.models.vectors.table import FILE, learnt_headings

    shutil.copy(learning.screen_folder(task, "vectors") / FILE, folder)
    shutil.copy(learning.screen_folder(task, "first_pass") / FIRST_FILE, folder)
    shutil.copytree(learning.screen_folder(task, "second_pass"), folder, dirs_exist_ok=True)
    return learnt_headings(folder)


def _join_encoder(task: Task, recipe: Recipe, seed: trained.Seed, doubts: Doubts, folder: Path) -> Joined:
    """Have the encoder read the pairs, and put it in the folder."""
    from pnrelabel.models.encoder.device import pick_device
    from pnrelabel.models.encoder.scorer import Pairs, Scorer

    shutil.copytree(task.store.folder(seed.folder), folder, dirs_exist_ok=True)
    learner = learning.load_learner(task, seed.folder, recipe)
    if recipe.train.test_share:
        seed.summary["test"] = learner.test(learning.pairs_in_doubt(task, "training"))
    examples, screened, joiner = learner.examples(doubts.pairs), doubts.screened, Joiner()
    read = learner.encoder.logits(examples.texts, progress=task.progress)[:, 0]
    if recipe.screen.enabled:
        joiner = Joiner.fit(read, screened, examples.targets.numpy()[:, 0], doubts.weights)
        joiner.save(folder)
    chances, on_cpu = (
        joiner.probabilities(read, screened),
        Scorer(folder, pick_device("cpu"), recipe.train.tuning.max_tokens),
    )
    if on_cpu.precision != "int8" or not len(read):
        return Joined(chances, None)
    some = slice(None, None, -(-len(read) // ROUNDING_PAIRS))
    rounded = joiner.probabilities(on_cpu.logits(cast(Pairs, examples.texts[some])), screened[some])
    return Joined(chances, float(np.abs(rounded - chances[some]).mean()))


CALIBRATE = Stage("calibrate", "Calibrate", "gpu", NewModel, calibrate)
STEP = Step(plan, (CALIBRATE,), needs=(Matching, Dataset), unless=Trained)
