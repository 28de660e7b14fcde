"""Have a relabeler trained, unless the store has one from the same data and settings."""

from dataclasses import replace

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import articles
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import ledger, runs
from pnrelabel.models.candidates import dataset_scope, outgrown
from pnrelabel.workers.request import fingerprint
from pnrelabel.workers.task import Task


def fetch_models(task: Task, db: Connection) -> list[ledger.Work]:
    wanted, *worked = (
        (recipe.train.backbone, recipe.screen.embedding)
        for recipe in (task.recipe, *(model.card.recipe for model in trained.models(db)))
    )
    return [] if wanted in worked else [ledger.Work("fetch", "models", queue="gpu")]


def reuse(task: Task, db: Connection) -> None:
    """A few more citations are no reason to train again, and so to score every pair again."""
    settings = task.recipe.model_dump(mode="json", include={"candidates", "screen", "dataset", "train"})
    if not task.request.fresh and (earlier := runs.last_training(db, settings, task.facts.matching)):
        now = articles.count(db, task.select(dataset_scope(task.recipe.dataset)))
        if not outgrown(earlier.facts["dataset"]["articles"], now):
            task.facts.model = earlier.facts["model"]


def train_seeds(task: Task, db: Connection) -> list[ledger.Work]:
    trained.check_name(db, _name(task), _model(task))
    if trained.with_fingerprint(db, _model(task)):
        return []
    return [
        ledger.Work("train", str(seed), {"seed": seed, "fingerprint": key}, "gpu")
        for seed, key in _seeds(task).items()
        if not trained.seed(db, key)
    ]


def calibrate(task: Task, db: Connection) -> list[ledger.Work]:
    payload = {"name": _name(task), "fingerprint": _model(task), "seeds": list(_seeds(task).values())}
    return [] if trained.with_fingerprint(db, _model(task)) else [ledger.Work("calibrate", "model", payload, "gpu")]


def adopt(task: Task, db: Connection) -> None:
    model = trained.with_fingerprint(db, _model(task))
    assert model
    task.facts.model = task.request.name or model.name
    trained.save_model(db, replace(model, name=task.facts.model))


def _seeds(task: Task) -> dict[int, str]:
    shared = task.facts.dataset["fingerprint"], task.recipe.screen, task.recipe.train.model_dump(exclude={"seeds"})
    return {seed: fingerprint(shared, seed) for seed in task.recipe.train.seeds}


def _model(task: Task) -> str:
    return fingerprint(sorted(_seeds(task).values()))


def _name(task: Task) -> str:
    return task.request.name or f"{task.recipe.name}-{_model(task)[:8]}"
