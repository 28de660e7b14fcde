"""Load a label's candidates, with CO's verdicts and with the gold kept apart."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pnrelabel.db import articles, citations, occurrences, predictions
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Scope, Target, dense_descendants, own_headings
from pnrelabel.models.label import Label
from pnrelabel.workers.task import Task


@dataclass(frozen=True)
class Candidates:
    """The articles that several labels share."""

    batch: articles.Batch  # a stand-in's own heading is hidden in these
    gold: NDArray[np.bool_]
    reasons: dict[str, dict[int, str]]  # concept -> row -> why CO is positive

    @property
    def pmids(self) -> list[int]:
        return [article.pmid for article in self.batch.articles]

    def co(self, label: Label) -> NDArray[np.bool_]:
        found = np.zeros(len(self.gold), dtype=bool)
        found[list(self.reasons[label.ui])] = True
        return found


def heading_counts(task: Task, db: Connection) -> dict[str, int]:
    return task.store.keep("headings", task.facts.corpus, lambda: defaultdict(int, citations.heading_counts(db)))


def candidate_headings(task: Task, db: Connection, targets: Sequence[Target]) -> list[frozenset[str]]:
    """For targets of the same hosts and gold: the headings that make an article a candidate of each."""
    rule, first = task.recipe.candidates, targets[0].label
    own, family = own_headings(first), task.vocabulary.family(first.hosts)
    if targets[0].headings or rule.rule == "family" or own == family:
        return [target.headings or family for target in targets]
    uis = [target.label.ui for target in targets]
    hits = occurrences.hits_by_heading(db, task.facts.matching_id, uis, own, family - own)
    host_articles = articles.count(db, task.select(Scope(), own)) if hits else 0
    sizes = heading_counts(task, db)
    return [own | dense_descendants(host_articles, hits[ui].pop("", 0), sizes, hits[ui], rule) for ui in uis]


def load_candidates(
    task: Task, db: Connection, labels: Sequence[Label], scope: Scope, pmids: Collection[int], text: bool = True
) -> Candidates:
    """The labels are one stand-in, or concepts of one descriptor."""
    label = labels[0]
    batch = articles.load(db, pmids, task.facts.matching_id, task.facts.embedding_id, text)
    reasons = occurrences.reasons(db, task.facts.matching_id, [label.ui for label in labels], batch)
    if scope.documents:  # the generator's own CO, where its file has it
        weak = predictions.weak_labels(db, scope.documents, pmids)
        for row, article in enumerate(batch.articles):
            if label.gold in weak.get(article.pmid, ()):
                reasons[label.ui][row] = "RetroBM: weakLabel"
            elif article.pmid in weak:
                reasons[label.ui].pop(row, None)
    gold = np.array([label.gold in article.headings for article in batch.articles], dtype=bool)
    return Candidates(replace(batch, articles=list(map(label.hide_gold, batch.articles))), gold, reasons)
