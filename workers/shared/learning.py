"""What training, calibration and the naming of a model have in common."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pnrelabel.db.computed import datasets
from pnrelabel.db.corpus import articles
from pnrelabel.db.sql import Connection
from pnrelabel.models.article import Article
from pnrelabel.models.dataset.pairs import LabelPairs
from pnrelabel.models.dataset.summary import Role
from pnrelabel.models.recipe import Recipe
from pnrelabel.models.screen.decision import Reals, in_doubt
from pnrelabel.workers.facts import Dataset, Matching
from pnrelabel.workers.request import fingerprint
from pnrelabel.workers.shared.checkpoints import Seed
from pnrelabel.workers.shared.entries import resolve
from pnrelabel.workers.task import Task

if TYPE_CHECKING:
    from pnrelabel.models.encoder.relabeler import Learner
    from pnrelabel.models.screen.fitting import Table


def excluded_descriptors(task: Task) -> list[str]:
    return sorted({d.ui for d in resolve(task.request.excluded, lambda text: task.lookup.descriptor(text))})


def seeds_of(task: Task) -> list[Seed]:
    """Of the encoder."""
    if not task.recipe.trains_encoder:
        return []
    recipe = task.recipe
    shared = task.facts[Dataset].summary["fingerprint"], recipe.screen, recipe.train.model_dump(exclude={"seeds"})
    return [Seed(seed, fingerprint(shared, seed)) for seed in dict.fromkeys(recipe.train.seeds)]


def model_fingerprint(task: Task) -> str:
    """The same data and settings give the same one, so that no model is trained twice."""
    of_screen = task.facts[Dataset].summary["fingerprint"], task.recipe.train.threshold_tolerance
    return fingerprint(sorted(seed.fingerprint for seed in seeds_of(task)) or of_screen)


def model_name(task: Task) -> str:
    return task.request.name or f"{task.recipe.name}-{model_fingerprint(task)[:8]}"


def lacks_screen_part(task: Task, db: Connection, name: datasets.ScreenPart) -> bool:
    dataset = task.facts[Dataset]
    return task.recipe.screen.enabled and not dataset.summary["problem"] and not datasets.part(db, dataset.id, name)


def screen_part(task: Task, name: datasets.ScreenPart) -> str:
    """The key of its folder."""
    key = task.store.transact(lambda db: datasets.part(db, task.facts[Dataset].id, name))
    assert key
    return key


def screen_folder(task: Task, name: datasets.ScreenPart) -> Path:
    return task.store.folder(screen_part(task, name))


def training_table(task: Task) -> "Table":
    """What a pass's trees are fitted to."""
    from pnrelabel.models.screen.fitting import Table

    dataset_id = task.facts[Dataset].id
    return task.store.transact(lambda db: Table.of(datasets.pairs(db, dataset_id, "training"), task.recipe.dataset))


def screened_pairs(task: Task, role: Role) -> Iterator[tuple[LabelPairs, Reals]]:
    """Each label's pairs without their signals, and their probabilities before the encoder has read any.

    Without a screen, a hit of CO stands at every threshold, and all the other pairs are wholly in doubt.
    """
    from pnrelabel.models.screen.second_pass import SecondPass

    second = SecondPass.load(screen_folder(task, "second_pass")) if task.recipe.screen.enabled else None

    def chances(pairs: LabelPairs) -> Reals:
        if not second:
            return np.where(pairs.hit, np.inf, 0.5)
        # The second pass has learnt the training labels' answers, so it would leave too few of those in doubt.
        return pairs.signals["chance"].copy() if role == "training" else second.probabilities(pairs.signals)

    with task.store.begin() as db:
        for pairs in datasets.pairs(db, task.facts[Dataset].id, role):
            if len(pairs.pmids):
                yield replace(pairs, signals={}), chances(pairs)


def pairs_in_doubt(task: Task, role: Role) -> list[LabelPairs]:
    return [pairs.take(in_doubt(chances, task.recipe.screen.cut)) for pairs, chances in screened_pairs(task, role)]


def load_learner(task: Task, reference: str, recipe: Recipe, seed: int = 0) -> "Learner":
    """The recipe's budget must be settled."""
    from pnrelabel.models.encoder.relabeler import Learner
    from pnrelabel.workers.shared.neural import load_encoder

    through = task.facts[Matching].through

    def load(pmids: Collection[int]) -> dict[int, Article]:
        with task.store.begin() as db:
            return {article.pmid: article for article in articles.load(db, pmids, through).articles}

    return Learner(load_encoder(task, reference, recipe.train.tuning, seed=seed), recipe, load)
