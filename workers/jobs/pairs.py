"""Build the PN pairs of a dataset's labels."""

import numpy as np

from pnrelabel.db.computed import datasets
from pnrelabel.db.corpus import articles
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Target, dataset_scope, with_gold_for
from pnrelabel.models.dataset.selection import LabelPairs
from pnrelabel.models.label import Label
from pnrelabel.models.screen.signals import SAMPLE_SIZE
from pnrelabel.workers.jobs.candidates import candidate_headings, load_candidates
from pnrelabel.workers.jobs.screen import Screen
from pnrelabel.workers.runtime.tuning import one_blas_thread
from pnrelabel.workers.task import Task


@one_blas_thread()
def build_pairs(task: Task) -> None:
    built = []
    with task.store.begin() as db:
        labels = datasets.labels_by_ui(db, task.facts.dataset_id, task.payload["concepts"])
        for label in labels:
            built.append(_pairs(task, db, label))
            task.progress(len(built) / len(labels))
    with task.finish() as db:
        for pairs in built:
            datasets.save_pairs(db, task.facts.dataset_id, pairs)


def _pairs(task: Task, db: Connection, label: Label) -> LabelPairs:
    scope = with_gold_for(task.vocabulary.holders[label.ui], dataset_scope(task.recipe.dataset))
    (headings,) = candidate_headings(task, db, [Target(label, scope)])
    pmids = articles.sample(db, task.select(scope, headings), task.recipe.dataset.max_label_articles)
    screened = task.recipe.screen.enabled
    candidates, vectors = load_candidates(task, db, [label], scope, pmids, text=screened, vectors=screened)
    signals = np.empty((len(candidates.pmids), 0), np.float32)
    if screened and (sample := candidates.rows(pmids[:SAMPLE_SIZE])):
        screen = Screen(task, [label], candidates, vectors)
        (signals,) = screen.signals(screen.profiles([label], sample), candidates.rows(pmids))
    co, gold = candidates.co(label.ui), candidates.gold
    negatives = np.array(candidates.pmids, dtype=np.int32)[~co]
    return LabelPairs(label, negatives, gold[~co], signals[~co], int((co & gold).sum()), int((co & ~gold).sum()))
