"""Train each seed of the relabeler, unless the store has a model from the same data and settings."""

from pnrelabel.db.computed import trained
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.workers.facts import Dataset, Trained
from pnrelabel.workers.shared.checkpoints import Seed, seed_training
from pnrelabel.workers.shared.learning import load_learner, load_pairs, model_fingerprint, model_name, seeds_of
from pnrelabel.workers.step import Stage, Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    trained.check_name(db, model_name(task), model_fingerprint(task))
    if trained.with_fingerprint(db, model_fingerprint(task)):
        return []
    return [TRAIN.item(str(seed.seed), seed) for seed in seeds_of(task) if not trained.seed(db, seed.fingerprint)]


def train(task: Task, seed: Seed) -> None:
    learner = load_learner(task, task.recipe.train.backbone, seed.seed)
    with seed_training(task, seed) as watcher:
        decider, summary = learner.train(load_pairs(task, "training"), seed.seed, watcher)
        learner.encoder.save(watcher.weights)
        decider.save(watcher.weights)
        watcher.finish(summary)


TRAIN = Stage("train", "Train", "gpu", Seed, train)
STEP = Step(plan, (TRAIN,), needs=(Dataset,), unless=Trained)
