"""The screen's signals for a batch of candidates."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pnrelabel.db import embeddings
from pnrelabel.db.sql import Connection
from pnrelabel.models import signals
from pnrelabel.models.bags import Bags, Reader
from pnrelabel.models.candidates import Scope
from pnrelabel.models.label import Label
from pnrelabel.workers.jobs.candidates import Candidates, load_candidates
from pnrelabel.workers.task import Task


def make_signals(
    task: Task, db: Connection, labels: Sequence[Label], scope: Scope, candidates: Candidates, sample: Sequence[int]
) -> list[NDArray[np.float32]]:
    """One table for each label, with no columns if the run has no screen. `sample` is from all its candidates."""
    if not (task.facts.embedding_id and candidates.pmids):
        return [np.empty((len(candidates.pmids), 0), dtype=np.float32) for _ in labels]
    reader = _reader(task, task.facts.embedding_id)
    bags = _bags(reader, candidates)

    def make_profiles() -> list[signals.Profile]:
        drawn = candidates if sorted(sample) == candidates.pmids else load_candidates(task, db, labels, scope, sample)
        drawn_bags = bags if drawn is candidates else _bags(reader, drawn)
        return [signals.profile(label, drawn_bags, drawn.co(label), reader) for label in labels]

    profiles = task.store.keep("profiles", (task.run.id, tuple(labels), tuple(sample)), make_profiles)
    return [signals.signals(profile, bags) for profile in profiles]


def _bags(reader: Reader, candidates: Candidates) -> Bags:
    return reader.read(candidates.batch.articles, candidates.batch.vectors)


def _reader(task: Task, embedding_id: int) -> Reader:
    store = task.store

    def stored_vectors(names: Sequence[str]) -> NDArray[np.float16]:
        with store.begin() as db:
            return embeddings.of_names(db, embedding_id, names)

    key = task.facts.vocabulary_id, embedding_id
    return store.keep("reader", key, lambda: Reader(task.vocabulary, stored_vectors))
