"""Decide which labels a run publishes, and on which it is tested."""

from dataclasses import asdict

from pnrelabel.db.computed import occurrences, trained
from pnrelabel.db.corpus import articles, vocabularies
from pnrelabel.db.labels import published
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Scope, Target, dataset_scope, stand_in_hosts, with_gold_for
from pnrelabel.models.errors import NotFoundError, PnrelabelError
from pnrelabel.models.label import Label, concept_label, stand_in
from pnrelabel.models.mesh.vocabulary import Concept
from pnrelabel.models.quality.retrospective import promoted_targets, split_at
from pnrelabel.workers.request import UseCase
from pnrelabel.workers.stages.entries import resolve
from pnrelabel.workers.stages.opening import open_pools
from pnrelabel.workers.task import Task


def check_concepts(task: Task, db: Connection) -> None:
    """So that a misspelt name fails the run now, and not after the training."""
    _named(task)


def choose_concepts(task: Task, db: Connection) -> None:
    vocabulary, named, promoted = task.vocabulary, _named(task), _published_before_promotion(task, db)
    task.facts.promoted_pools = [pool_id for ui, pool_id in promoted.items() if ui in named or not named]
    uis = (named or {ui for ui, concept in vocabulary.concepts.items() if concept.subordinate}) - promoted.keys()
    labels = sorted((concept_label(vocabulary, ui) for ui in uis), key=lambda label: (label.hosts, label.ui))
    open_pools(task, db, "publish", list(map(Target, labels)))


def _published_before_promotion(task: Task, db: Connection) -> dict[str, int]:
    """Concept -> its pool. NLM does not re-index, so the older articles have only these labels to be found by."""
    concepts, holders = task.vocabulary.concepts, task.vocabulary.holders
    return {
        concept.ui: pool.id
        for pool in published.pools(db)
        if (concept := concepts.get(pool.concept_ui))
        and concept.preferred
        and holders[concept.ui].ui != pool.descriptor_ui
        and pool.mesh_year <= task.facts.mesh_year
    }


def _named(task: Task) -> set[str]:
    request = task.request

    def of_descriptor(text: str) -> list[Concept]:
        descriptor = task.lookup.descriptor(text)
        if found := [concept for concept in descriptor.concepts if concept.subordinate]:
            return found
        raise NotFoundError(f"{descriptor.name} ({descriptor.ui}) has no subordinate concept")

    def listed(text: str) -> list[Concept]:
        return of_descriptor(text) if text.upper() in task.vocabulary.descriptors else [task.lookup.concept(text)]

    named = resolve(request.concepts, listed) + resolve(request.descriptors, of_descriptor)
    return {concept.ui for some in named for concept in some}


def choose_tests(task: Task, db: Connection) -> None:
    request = task.request
    if request.promoted:
        targets = _promoted(task, db)
    elif request.use_cases:
        task.facts.test = {"kind": "RetroBM files"}
        targets = [_use_case(task, case) for case in request.use_cases]
    elif request.test_labels:
        task.facts.test = {"kind": "listed descriptors"}
        labels = set(resolve(request.test_labels, lambda text: _leaf(task, text)))
        year = request.split_year
        targets = [split_at(label, year) if year else _unsplit(task, label, Scope(gold=True)) for label in labels]
    else:
        task.facts.test = {"kind": "held-out descriptors"}
        targets = _held_out(task, db)
    open_pools(task, db, "test", sorted(targets, key=lambda target: (target.label.hosts, target.label.ui)))


def _held_out(task: Task, db: Connection) -> list[Target]:
    """Those of the model's test labels that this MeSH year still has as leaves."""
    vocabulary, scope = task.vocabulary, dataset_scope(task.recipe.dataset)
    uis = trained.model(db, task.facts.model).card.labels["test"]
    uis = [ui for ui in uis if ui in vocabulary.descriptors and vocabulary.is_leaf(ui) and vocabulary.parents(ui)]
    if articles.count(db, task.select(scope, frozenset(uis))):
        return [_unsplit(task, _stand_in(task, ui), scope) for ui in uis]
    if task.run.kind == "evaluate":
        raise PnrelabelError("no loaded article has one of the model's held-out descriptors; name some with --labels")
    return []


def _unsplit(task: Task, label: Label, scope: Scope) -> Target:
    return Target(label, with_gold_for(task.vocabulary.holders[label.ui], scope), history=scope)


def _leaf(task: Task, text: str) -> Label:
    descriptor = task.lookup.descriptor(text)
    if not (task.vocabulary.is_leaf(descriptor.ui) and task.vocabulary.parents(descriptor.ui)):
        raise NotFoundError(f"{descriptor.name} ({descriptor.ui}) is not a leaf with a parent")
    return _stand_in(task, descriptor.ui)


def _stand_in(task: Task, ui: str) -> Label:
    return stand_in(task.vocabulary, ui, stand_in_hosts(task.vocabulary, ui, task.recipe.candidates))


def _promoted(task: Task, db: Connection) -> list[Target]:
    def count(headings: frozenset[str], scope: Scope, concept_ui: str | None) -> int:
        selected = task.select(scope, headings)
        return occurrences.count(db, selected, concept_ui) if concept_ui else articles.count(db, selected)

    years = [(year, vocabularies.load(db, vocabularies.choose(db, year)[1])) for year in task.request.promoted]
    funnel, targets = promoted_targets(years, count, task.recipe.retro)
    task.facts.test = {
        "kind": "promoted concepts",
        "years": task.request.promoted,
        "funnel": [asdict(step) for step in funnel.steps],
        "problem": funnel.problem,
    }
    return targets


def _use_case(task: Task, case: UseCase) -> Target:
    known, ids = task.vocabulary.descriptors, {file["file"]: file["id"] for file in task.facts.files}
    hosts = tuple(ui for ui in case.hosts if ui in known)
    if case.descriptor_ui not in known or not hosts:
        raise NotFoundError(f"{case.where}: MeSH {task.facts.mesh_year} lacks {case.descriptor_ui} or its host")
    if "dbm" in task.request.bases and not case.train:
        raise NotFoundError(f"{case.where}: DBM needs that year's train file beside it")
    test, history = (Scope(documents=ids.get(str(path))) for path in (case.test, case.train))
    label = stand_in(task.vocabulary, case.descriptor_ui, hosts)
    return Target(label, test, history, frozenset([*case.valid, case.descriptor_ui]))
