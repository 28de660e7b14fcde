"""Build the PN pairs of a dataset's labels, with the screen's signals for each."""

from dataclasses import dataclass

import numpy as np

from pnrelabel.db.computed import datasets
from pnrelabel.db.corpus import articles
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.models.candidates import dataset_scope, gold_target
from pnrelabel.models.dataset.pairs import LabelPairs
from pnrelabel.models.label import Label
from pnrelabel.models.screen.screen import Screen
from pnrelabel.models.screen.signals import SAMPLE_SIZE
from pnrelabel.workers.facts import Dataset, Matching, Mesh, Trained, Vectors
from pnrelabel.workers.runtime.tuning import one_blas_thread
from pnrelabel.workers.shared.candidates import candidate_headings, heading_counts, load_candidates
from pnrelabel.workers.shared.packing import LABEL_OVERHEAD, pack
from pnrelabel.workers.shared.relabeler import load_reader
from pnrelabel.workers.step import Stage, Step
from pnrelabel.workers.task import Task


@dataclass(frozen=True)
class Labels:
    concepts: list[str]


def plan(task: Task, db: Connection) -> list[Work]:
    sizes = heading_counts(task, db)
    labels = datasets.without_pairs(db, task.facts[Dataset].id)
    sized = ((label.ui, LABEL_OVERHEAD + sum(sizes[host] for host in label.hosts)) for label in labels)
    return [PAIRS.item(uis[0], Labels(uis)) for uis in pack(sized, task.store.settings.item_pairs)]


@one_blas_thread()
def build_pairs(task: Task, payload: Labels) -> None:
    dataset_id, built = task.facts[Dataset].id, []
    with task.store.begin() as db:
        labels = datasets.labels_by_ui(db, dataset_id, payload.concepts)
        for label in labels:
            built.append(_pairs(task, db, label))
            task.progress(len(built) / len(labels))
    with task.finish() as db:
        for pairs in built:
            datasets.save_pairs(db, dataset_id, pairs)


def _pairs(task: Task, db: Connection, label: Label) -> LabelPairs:
    target = gold_target(task.vocabulary, label, dataset_scope(task.recipe.dataset))
    (headings,) = candidate_headings(task, db, [target])
    pmids = articles.sample(db, task.select(target.scope, headings), task.recipe.dataset.max_label_articles)
    screened = task.recipe.screen.enabled
    candidates, vectors = load_candidates(task, db, [label], target.scope, pmids, text=screened, vectors=screened)
    signals = np.empty((len(candidates.pmids), 0), np.float32)
    if screened and (sample := candidates.rows(pmids[:SAMPLE_SIZE])):
        screen = Screen(load_reader(task), [label], candidates, vectors)
        (signals,) = screen.signals(screen.profiles([label], sample), candidates.rows(pmids))
    return LabelPairs.of(label, candidates, signals)


PAIRS = Stage("pairs", "Build pairs", "cpu", Labels, build_pairs)
STEP = Step(plan, (PAIRS,), needs=(Mesh, Matching, Dataset, Vectors), unless=Trained)
