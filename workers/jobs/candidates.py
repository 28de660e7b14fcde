"""Load a label's candidates, with CO's verdicts and with the gold kept apart."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pnrelabel.db.computed import occurrences
from pnrelabel.db.corpus import articles, citations, predictions
from pnrelabel.db.sql import Connection, Numbers
from pnrelabel.models.article import Article
from pnrelabel.models.candidates import Scope, Target, dense_descendants, own_headings
from pnrelabel.models.label import Label
from pnrelabel.workers.jobs.rules import twins_of
from pnrelabel.workers.task import Task

FEW_PARTS = 64  # whose headings are worth holding in memory


@dataclass(frozen=True)
class Candidates:
    """The articles that several labels share, in PMID order."""

    articles: list[Article]  # a stand-in's own heading is hidden in these
    parts: list[int]
    digests: list[int]
    gold: NDArray[np.bool_]
    reasons: dict[str, dict[int, str]]  # concept -> PMID -> why CO is positive

    @cached_property
    def pmids(self) -> list[int]:
        return [article.pmid for article in self.articles]

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {pmid: row for row, pmid in enumerate(self.pmids)}

    def rows(self, pmids: Iterable[int]) -> list[int]:
        """Of those that are here."""
        known = self._rows
        return sorted(known[pmid] for pmid in pmids if pmid in known)

    def co(self, *concept_uis: str) -> NDArray[np.bool_]:
        """Whether CO finds any of the concepts."""
        found = np.zeros(len(self.gold), dtype=bool)
        found[self.rows(pmid for ui in concept_uis for pmid in self.reasons[ui])] = True
        return found

    def take(self, rows: list[int]) -> "Candidates":
        picked = [self.articles[row] for row in rows], [self.parts[row] for row in rows]
        return Candidates(*picked, [self.digests[row] for row in rows], self.gold[rows], self.reasons)


def heading_counts(task: Task, db: Connection) -> dict[str, int]:
    return task.store.keep("headings", task.facts.corpus, lambda: defaultdict(int, citations.heading_counts(db)))


def arrivals(task: Task, db: Connection, since: int) -> dict[str, Numbers] | None:
    """Heading -> the articles after that part, if they are few. One pass then replaces a search for each label."""
    if not since or task.facts.through - since > FEW_PARTS:
        return None
    selected = task.select(Scope(), since=since)
    return task.store.keep("arrivals", (since, selected.through), lambda: articles.pmids_by_heading(db, selected))


def count_candidates(task: Task, db: Connection, headings: frozenset[str]) -> int:
    if len(headings) == 1:
        return heading_counts(task, db)[min(headings)]
    return articles.count(db, task.select(Scope(), headings))


def candidate_headings(
    task: Task, db: Connection, targets: Sequence[Target], occurring: Container[str] | None = None
) -> list[frozenset[str]]:
    """For targets of the same hosts and gold: the headings that make an article a candidate of each.

    `occurring` has the concepts that CO finds at all, and only saves a query.
    """
    rule, first = task.recipe.candidates, targets[0].label
    own, family = own_headings(first), task.vocabulary.family(first.hosts)
    if targets[0].headings or rule.rule == "family" or own == family:
        return [target.headings or family for target in targets]
    uis = [target.label.ui for target in targets]
    if occurring is not None and not any(ui in occurring for ui in uis):
        return [own] * len(uis)
    hits = occurrences.hits_by_heading(db, task.facts.matching_id, uis, own, family - own)
    host_articles = count_candidates(task, db, own) if hits else 0
    sizes = heading_counts(task, db)
    return [own | dense_descendants(host_articles, hits[ui].pop("", 0), sizes, hits[ui], rule) for ui in uis]


def load_candidates(
    task: Task,
    db: Connection,
    labels: Sequence[Label],
    scope: Scope,
    pmids: Collection[int],
    *,
    text: bool = True,
    vectors: bool = False,
) -> tuple[Candidates, NDArray[np.float16]]:
    """The labels are one stand-in, or any concepts. The vectors have no columns unless they are asked for."""
    label, facts = labels[0], task.facts
    batch = articles.load(db, pmids, facts.through, facts.embedding_id if vectors else None, text)
    uis = {ui for label in labels for ui in (label.ui, *twins_of(task, label))}
    reasons = occurrences.reasons(db, facts.matching_id, uis, batch)
    if scope.documents:  # the generator's own CO, where its file has it
        for pmid, weak in predictions.weak_labels(db, scope.documents, pmids).items():
            if label.gold in weak:
                reasons[label.ui][pmid] = "RetroBM: weakLabel"
            else:
                reasons[label.ui].pop(pmid, None)
    gold = np.zeros(len(batch.articles), dtype=bool)
    if label.gold:
        gold[:] = [label.gold in article.headings for article in batch.articles]
        batch = replace(batch, articles=list(map(label.hide_gold, batch.articles)))
    return Candidates(batch.articles, batch.parts, batch.digests, gold, reasons), batch.vectors
