"""Choose a dataset's labels, unless the store has one from the same articles and settings."""

from pnrelabel.db.computed import datasets, occurrences
from pnrelabel.db.corpus import articles
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import dataset_scope
from pnrelabel.models.card import SIGNALS_VERSION
from pnrelabel.models.dataset.selection import choose_labels
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.workers.facts import Dataset, Matching, Mesh, Trained
from pnrelabel.workers.request import fingerprint
from pnrelabel.workers.shared.learning import excluded_descriptors
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> None:
    matching, recipe = task.facts[Matching], task.recipe
    excluded = excluded_descriptors(task)
    screen = recipe.screen.enabled and (recipe.screen.model_dump(exclude={"cut", "encoder"}), SIGNALS_VERSION)
    key = fingerprint(matching.corpus, matching.signature, recipe.candidates, recipe.dataset, screen, excluded)
    dataset = datasets.find(db, key) or _create(task, db, key, excluded)
    task.facts.give(Dataset(id=dataset.id, summary={**dataset.summary, "fingerprint": key}))
    if (problem := dataset.summary["problem"]) and task.run.kind != "dataset":
        raise PnrelabelError(problem)


def _create(task: Task, db: Connection, key: str, excluded: list[str]) -> datasets.Dataset:
    mesh, selected = task.facts[Mesh], task.select(dataset_scope(task.recipe.dataset))
    occurrences.refresh_statistics(db)
    tallies, count = occurrences.against_gold(db, selected, mesh.vocabulary_id), articles.count(db, selected)
    chosen = choose_labels(task.vocabulary, tallies, task.recipe, set(excluded), mesh_year=mesh.year, articles=count)
    return datasets.create(db, key, chosen.summary, chosen.roles)


STEP = Step(plan, needs=(Mesh, Matching), gives=(Dataset,), unless=Trained)
