"""Train each seed of the encoder, unless the store has a model from the same data and settings."""

from pnrelabel.db.computed import trained
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.workers.facts import Dataset, Matching, Trained
from pnrelabel.workers.shared.checkpoints import Seed, seed_training
from pnrelabel.workers.shared.learning import load_learner, model_fingerprint, model_name, pairs_in_doubt, seeds_of
from pnrelabel.workers.step import Stage, Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    trained.check_name(db, model_name(task), model_fingerprint(task))
    if trained.with_fingerprint(db, model_fingerprint(task)):
        return []
    return [TRAIN.item(str(seed.seed), seed) for seed in seeds_of(task) if not trained.seed(db, seed.fingerprint)]


def train(task: Task, seed: Seed) -> None:
    from pnrelabel.models.encoder.device import pick_device

    training = task.recipe.train.settled(on_gpu=pick_device(task.store.settings.device).type != "cpu")
    learner = load_learner(task, training.backbone, task.recipe.model_copy(update={"train": training}), seed.seed)
    with seed_training(task, seed) as watcher:
        summary = learner.train(pairs_in_doubt(task, "training"), seed.seed, watcher)
        learner.encoder.save(watcher.weights)
        watcher.finish(summary)


TRAIN = Stage("train", "Train", "gpu", Seed, train)
STEP = Step(plan, (TRAIN,), needs=(Matching, Dataset), unless=Trained)
