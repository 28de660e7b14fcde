"""The base methods: the weak labels to which the relabeler adds."""

from typing import NamedTuple

from pnrelabel.db.corpus import predictions
from pnrelabel.models.label import Label
from pnrelabel.models.weak import alo3
from pnrelabel.workers.jobs.candidates import Candidates
from pnrelabel.workers.request import Base
from pnrelabel.workers.task import Task


class Verdict(NamedTuple):
    source: str
    score: float | None
    reason: str


Positives = dict[int, Verdict]  # by row of the candidates


def co(label: Label, candidates: Candidates) -> Positives:
    reasons = candidates.reasons[label.ui]
    return {row: Verdict("co", 1.0, reasons[candidates.pmids[row]]) for row in candidates.rows(reasons)}


def at_least_one_of_three(label: Label, candidates: Candidates) -> Positives:
    wanted = alo3.substrings(label)
    found = enumerate(alo3.first_substring(wanted, article.text) for article in candidates.articles)
    return {row: Verdict("alo3", 1.0, f"substring: {text}") for row, text in found if text} | co(label, candidates)


def _imported(task: Task, label: Label, candidates: Candidates) -> Positives:
    with task.store.begin() as db:
        given = predictions.load(db, label.ui, candidates.pmids)
    return {row: Verdict("imported", *given[pmid]) for row, pmid in enumerate(candidates.pmids) if pmid in given}


def weak_labels(task: Task, base: Base, labels: list[Label], candidates: Candidates) -> list[Positives]:
    match base:
        case "co":
            return [co(label, candidates) for label in labels]
        case "alo3":
            return [at_least_one_of_three(label, candidates) for label in labels]
        case "imported":
            return [_imported(task, label, candidates) for label in labels]
        case "dbm":
            from pnrelabel.workers.jobs import dbm  # needs torch

            return dbm.predict(task, labels, candidates)
