"""Choose a dataset's labels, and have their pairs built."""

from collections import Counter
from dataclasses import asdict
from typing import get_args

from pnrelabel.db.computed import datasets, occurrences
from pnrelabel.db.corpus import articles
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import ledger
from pnrelabel.models.candidates import dataset_scope, stand_in_hosts
from pnrelabel.models.dataset.selection import Role, Tally, assign_roles, by_category, select_labels, split
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.models.label import stand_in
from pnrelabel.models.screen import signals
from pnrelabel.workers.jobs.candidates import heading_counts
from pnrelabel.workers.packing import pack
from pnrelabel.workers.request import fingerprint
from pnrelabel.workers.stages import corpus
from pnrelabel.workers.stages.entries import resolve
from pnrelabel.workers.task import Task

LABEL_OVERHEAD = 20  # a label's queries take about as long as this many of its articles


def choose_labels(task: Task, db: Connection) -> None:
    facts, recipe = task.facts, task.recipe
    excluded = sorted({d.ui for d in resolve(task.request.excluded, lambda text: task.lookup.descriptor(text))})
    screen = recipe.screen.embedding and (recipe.screen.embedding, signals.VERSION)
    key = fingerprint(facts.corpus, facts.matching, recipe.candidates, recipe.dataset, screen, excluded)
    dataset = datasets.find(db, key) or _create(task, db, key, excluded)
    facts.dataset_id, facts.dataset = dataset.id, {"fingerprint": key, **dataset.summary}
    if dataset.summary["problem"] and task.run.kind != "dataset":
        raise PnrelabelError(dataset.summary["problem"])


def _create(task: Task, db: Connection, key: str, excluded: list[str]) -> datasets.Dataset:
    vocabulary, recipe = task.vocabulary, task.recipe
    selected = task.select(dataset_scope(recipe.dataset))
    occurrences.refresh_statistics(db)
    gold = articles.count_by_heading(db, selected)
    found = occurrences.against_gold(db, selected, task.facts.vocabulary_id)
    tallies = {ui: Tally(gold.get(ui, 0), *found.get(ui, (0, 0))) for ui in gold.keys() | found.keys()}
    funnel, structural = select_labels(vocabulary, tallies, recipe.dataset, frozenset(excluded))
    roles = assign_roles([descriptor.ui for descriptor in funnel.members], recipe.dataset)
    problem = funnel.problem
    if not (problem or {"training", "calibration"} <= set(roles.values())):
        problem = f"only {len(roles)} label(s) meet the conditions, too few to train and calibrate; load more articles"
    summary = {
        "recipe": recipe.name,
        "mesh_year": task.facts.mesh_year,
        "articles": articles.count(db, selected),
        "funnel": [asdict(step) for step in funnel.steps],
        "categories": [asdict(category) for category in by_category(structural, tallies)],
        "labels": dict.fromkeys(get_args(Role), 0) | Counter(roles.values()),
        "problem": problem,
    }
    labels = {stand_in(vocabulary, ui, stand_in_hosts(vocabulary, ui, recipe.candidates)): roles[ui] for ui in roles}
    return datasets.create(db, key, summary, {} if problem else labels)


def embed(task: Task, db: Connection) -> list[ledger.Work]:
    hosts = {host for label in datasets.without_pairs(db, task.facts.dataset_id) for host in label.hosts}
    embedder = task.recipe.screen.embedding
    return corpus.embed(task, db, embedder, hosts) if embedder and hosts else []


def build_pairs(task: Task, db: Connection) -> list[ledger.Work]:
    sizes = heading_counts(task, db)
    labels = datasets.without_pairs(db, task.facts.dataset_id)
    sized = ((label.ui, LABEL_OVERHEAD + sum(sizes[host] for host in label.hosts)) for label in labels)
    return [ledger.Work("pairs", uis[0], {"concepts": uis}) for uis in pack(sized, task.store.settings.item_pairs)]


def summarise(task: Task, db: Connection) -> None:
    parts = {name: Counter(pairs=0, false_negatives=0) for name in ("training", "validation", "test", "calibration")}
    for pairs in datasets.pairs(db, task.facts.dataset_id, "training"):
        for part, rows in zip(parts.values(), split(pairs, task.recipe.train, task.recipe.dataset.seed), strict=False):
            part.update(pairs=len(rows), false_negatives=int(pairs.missed[rows].sum()))
    for pairs in datasets.pairs(db, task.facts.dataset_id, "calibration"):
        parts["calibration"].update(pairs=len(pairs.missed), false_negatives=int(pairs.missed.sum()))
    task.facts.dataset["pairs"] = {name: dict(counts) for name, counts in parts.items()}
