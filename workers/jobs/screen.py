"""The screen's signals for the candidates of one item."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pnrelabel.db.computed import embeddings
from pnrelabel.models.label import Label
from pnrelabel.models.screen import signals
from pnrelabel.models.screen.bags import Reader
from pnrelabel.models.screen.classifier import Floats
from pnrelabel.workers.jobs.candidates import Candidates
from pnrelabel.workers.task import Task


class Screen:
    """Reads each article once, for all the labels that have it as a candidate."""

    def __init__(self, task: Task, labels: Sequence[Label], candidates: Candidates, vectors: NDArray[np.float16]):
        self._reader, self._candidates = _reader(task), candidates
        self._reader.learn_names(labels)
        self._bags = self._reader.read(candidates.articles, vectors)

    def profiles(self, labels: Sequence[Label], sample: list[int]) -> list[signals.Profile]:
        """For labels of one host. `sample` has the rows of a uniform draw from all their candidates."""
        drawn = self._candidates.take(sample)
        found = [drawn.co(label.ui) for label in labels]
        return signals.profiles(labels, self._bags.take(np.array(sample, np.intp)), found, self._reader)

    def signals(self, profiles: Sequence[signals.Profile], rows: list[int]) -> list[Floats]:
        return signals.signals(profiles, self._bags.take(np.array(rows, np.intp)))


def _reader(task: Task) -> Reader:
    store, embedding_id = task.store, task.facts.embedding_id
    assert embedding_id

    def stored_vectors(names: Sequence[str]) -> NDArray[np.float16]:
        with store.begin() as db:
            return embeddings.of_names(db, embedding_id, names)

    key = task.facts.vocabulary_id, embedding_id
    return store.keep("reader", key, lambda: Reader(task.vocabulary, stored_vectors))
