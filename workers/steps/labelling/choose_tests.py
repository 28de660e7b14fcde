"""Decide on which stand-ins the run is measured, and give each its pool."""

from pnrelabel.db.computed import occurrences, trained
from pnrelabel.db.corpus import articles, vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Scope, Target, can_stand_in, dataset_scope, gold_target, leaf_stand_in
from pnrelabel.models.errors import NotFoundError, PnrelabelError
from pnrelabel.models.label import Label, stand_in
from pnrelabel.models.quality.results import TestDescription
from pnrelabel.models.quality.retrospective import promoted_targets, split_at
from pnrelabel.workers.facts import Matching, Mesh, Relabeler, Test
from pnrelabel.workers.request import UseCase
from pnrelabel.workers.shared.entries import resolve
from pnrelabel.workers.shared.loading import loaded_files
from pnrelabel.workers.shared.opening import open_pools
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task

Chosen = tuple[TestDescription, list[Target]]


def plan(task: Task, db: Connection) -> None:
    if task.request.promoted:
        description, targets = _promoted(task, db)
    elif task.request.use_cases:
        description, targets = _retrobm(task, db)
    elif task.request.test_labels:
        description, targets = _listed(task)
    else:
        description, targets = _held_out(task, db)
    task.facts.give(Test(description=description))
    open_pools(task, db, "test", targets)


def _held_out(task: Task, db: Connection) -> Chosen:
    """Those of the model's test labels that this MeSH year still has as leaves."""
    vocabulary, scope = task.vocabulary, dataset_scope(task.recipe.dataset)
    uis = trained.model(db, task.facts[Relabeler].model).card.labels["test"]
    uis = [ui for ui in uis if can_stand_in(vocabulary, ui)]
    if not articles.count(db, task.select(scope, frozenset(uis))):
        if task.run.kind == "evaluate":
            raise PnrelabelError(
                "no loaded article has one of the model's held-out descriptors; name some with --labels"
            )
        uis = []
    labels = (leaf_stand_in(vocabulary, ui, task.recipe.candidates) for ui in uis)
    return {"kind": "held-out descriptors"}, [gold_target(vocabulary, label, scope) for label in labels]


def _listed(task: Task) -> Chosen:
    def leaf(text: str) -> Label:
        descriptor = task.lookup.descriptor(text)
        if not can_stand_in(task.vocabulary, descriptor.ui):
            raise NotFoundError(f"{descriptor.name} ({descriptor.ui}) is not a leaf with a parent")
        return leaf_stand_in(task.vocabulary, descriptor.ui, task.recipe.candidates)

    labels, year = set(resolve(task.request.test_labels, leaf)), task.request.split_year
    targets = [split_at(x, year) if year else gold_target(task.vocabulary, x, Scope(gold=True)) for x in labels]
    return {"kind": "listed descriptors"}, targets


def _promoted(task: Task, db: Connection) -> Chosen:
    def count(headings: frozenset[str], scope: Scope, concept_ui: str | None) -> int:
        selected = task.select(scope, headings)
        return occurrences.count(db, selected, concept_ui) if concept_ui else articles.count(db, selected)

    years = task.request.promoted
    loaded = [(year, vocabularies.load(db, vocabularies.choose(db, year).id)) for year in years]
    funnel, targets = promoted_targets(loaded, count, task.recipe.retro)
    return {"kind": "promoted concepts", "years": years, "funnel": funnel.rows, "problem": funnel.problem}, targets


def _retrobm(task: Task, db: Connection) -> Chosen:
    known, ids = task.vocabulary.descriptors, {file["file"]: file["id"] for file in loaded_files(db, task.run.id)}

    def target(case: UseCase) -> Target:
        hosts = tuple(ui for ui in case.hosts if ui in known)
        if case.descriptor_ui not in known or not hosts:
            raise NotFoundError(f"{case.where}: MeSH {task.facts[Mesh].year} lacks {case.descriptor_ui} or its host")
        if "dbm" in task.request.bases and not case.train:
            raise NotFoundError(f"{case.where}: DBM needs that year's train file beside it")
        test, history = (Scope(documents=ids.get(str(path))) for path in (case.test, case.train))
        label = stand_in(task.vocabulary, case.descriptor_ui, hosts)
        return Target(label, test, history, frozenset([*case.valid, case.descriptor_ui]))

    return {"kind": "RetroBM files"}, list(map(target, task.request.use_cases))


STEP = Step(plan, needs=(Mesh, Matching, Relabeler), gives=(Test,))
