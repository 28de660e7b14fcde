"""A lead, and which are worth keeping."""

from typing import NamedTuple

FAINT = 0.02  # below this probability, not even a reviewer is asked
STRONG = 0.8  # what it takes to overrule an indexer who has not given the host


class Lead(NamedTuple):
    concept_ui: str
    pmid: int
    reason: str | None  # None if the article does not name the concept
    score: float | None  # None without a screen
