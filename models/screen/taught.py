"""A lesson that has been learnt, with all that it takes to apply it to any article."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pnrelabel.models.screen.decision import Reals, probability
from pnrelabel.models.screen.lesson import Described, Flags, Lesson
from pnrelabel.models.screen.likeness import Rows
from pnrelabel.models.screen.profile import Sample


class Taught(NamedTuple):
    lesson: Lesson
    sample: Sample  # from within which it sees articles
    left_out: Mapping[int, float]  # by PMID: the shifts of the articles that have taught it
    is_from_newer: bool = False  # those all count as the host's, so they say nothing of an article without it
    builds_on: "Taught | None" = None

    def apply(
        self, rows: Rows, pmids: Sequence[int], chances: Reals, hit: Flags, is_outside: Flags, is_usual: Flags
    ) -> tuple[Reals, Reals]:
        """The shifts of the logits, and the new probabilities.

        An article with a decision gets what the other decisions say of it, so the method can still be measured.
        """
        earlier: Reals = np.zeros(len(pmids))
        if self.builds_on:
            earlier, chances = self.builds_on.apply(rows, pmids, chances, hit, is_outside, is_usual)
        described = Described.of(rows, self.sample, chances, hit, is_outside, np.zeros(len(pmids), bool))
        shifts = np.array(list(map(self.left_out.get, pmids, self.lesson.shifts(described).tolist())))
        is_moved = (is_usual | (chances > 0)) & ~(is_outside & self.is_from_newer)
        return earlier + shifts, np.where(is_moved, probability(described.logits + shifts), chances)
