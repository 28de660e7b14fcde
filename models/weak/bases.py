"""The verdicts of CO and ALO3 on a label's candidates."""

from typing import NamedTuple

from pnrelabel.models.candidates import Candidates
from pnrelabel.models.label import Label
from pnrelabel.models.weak import alo3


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
