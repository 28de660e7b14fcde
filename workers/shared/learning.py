"""What training, calibration and the naming of a model have in common."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from pnrelabel.db.computed import datasets
from pnrelabel.db.corpus import articles
from pnrelabel.models.dataset.pairs import LabelPairs
from pnrelabel.models.dataset.summary import Role
from pnrelabel.workers.facts import Dataset
from pnrelabel.workers.request import fingerprint
from pnrelabel.workers.shared.checkpoints import Seed
from pnrelabel.workers.task import Task

if TYPE_CHECKING:
    from pnrelabel.models.encoder.relabeler import Learner


def seeds_of(task: Task) -> list[Seed]:
    recipe = task.recipe
    shared = task.facts[Dataset].summary["fingerprint"], recipe.screen, recipe.train.model_dump(exclude={"seeds"})
    return [Seed(seed, fingerprint(shared, seed)) for seed in dict.fromkeys(recipe.train.seeds)]


def model_fingerprint(task: Task) -> str:
    """The same data and settings give the same one, so that no model is trained twice."""
    return fingerprint(sorted(seed.fingerprint for seed in seeds_of(task)))


def model_name(task: Task) -> str:
    return task.request.name or f"{task.recipe.name}-{model_fingerprint(task)[:8]}"


def load_pairs(task: Task, role: Role) -> list[LabelPairs]:
    with task.store.begin() as db:
        return [pairs for pairs in datasets.pairs(db, task.facts[Dataset].id, role) if pairs.candidates]


def load_learner(task: Task, reference: str, seed: int = 0) -> "Learner":
    from pnrelabel.models.encoder.relabeler import Learner
    from pnrelabel.workers.shared.neural import load_encoder

    def texts(pmids: Collection[int]) -> dict[int, str]:
        with task.store.begin() as db:
            return {article.pmid: article.text for article in articles.load(db, pmids).articles}

    return Learner(load_encoder(task, reference, task.recipe.train, seed=seed), task.recipe, texts)
