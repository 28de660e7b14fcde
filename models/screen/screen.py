"""A trained screen, and its work on a set of candidates."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from pnrelabel.models.candidates import SAMPLE_SIZE, Candidates
from pnrelabel.models.label import Kin, Label
from pnrelabel.models.screen.bags import Reader
from pnrelabel.models.screen.family import Family
from pnrelabel.models.screen.likeness import Rows
from pnrelabel.models.screen.passes import Passes
from pnrelabel.models.screen.postings import Floats
from pnrelabel.models.screen.profile import Profile, Sample
from pnrelabel.models.screen.second_pass import FILES as SECOND_FILES
from pnrelabel.models.screen.second_pass import SecondPass
from pnrelabel.models.screen.trees import Trees
from pnrelabel.models.vectors.table import FILE as VECTORS_FILE
from pnrelabel.models.vectors.table import Vectors

FIRST_FILE = "first-pass.txt.gz"
FILES = VECTORS_FILE, FIRST_FILE, *SECOND_FILES
FOLD_FILE = "first-pass-without-fold-{}.txt.gz"  # only a dataset has these


class Screen(NamedTuple):
    vectors: Vectors
    first: Trees
    second: SecondPass

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Vectors.load(folder), Trees.load(folder / FIRST_FILE), SecondPass.load(folder))


class Reading:
    """Reads each article once, for all the families that have it as a candidate."""

    def __init__(self, reader: Reader, candidates: Candidates) -> None:
        self.reader, self._candidates = reader, candidates
        self._bags = reader.read(candidates.articles)

    def passes(self, family: Family, rows: list[int], sample: Sample | None = None) -> Passes:
        hits = self._candidates.co_table([*family.members, family.host_concept], rows)
        return Passes(family, self.reader, self._bags.take(rows), hits, sample)

    def rows(self, family: Family, rows: list[int], sample: Sample) -> Rows:
        bags = self._bags.take(rows)
        return sample.spaces.rows(bags.without(family.hidden).postings, bags.vectors)


class FamilyScreen:
    """The profiles and the probabilities of labels that are members of one family."""

    def __init__(self, screen: Screen, reading: Reading, kin: Kin) -> None:
        self._screen, self._reading, self._family = screen, reading, Family.of(kin, reading.reader)
        # A small host's sample is also what gets screened, so the last answer is kept.
        self._last: tuple[list[int], Passes, Floats] | None = None

    def profiles(self, labels: Sequence[Label], sample: list[int]) -> list[Profile]:
        """`sample` has the rows of a uniform draw from the host's articles."""
        passes, chances = self._first_pass(sample, None)
        return [passes.profile(self._family.members.index(label.ui), chances) for label in labels]

    def probabilities(self, labels: Sequence[Label], profiles: Sequence[Profile], rows: list[int]) -> Floats:
        """[labels, rows]"""
        blocks = (rows[start : start + SAMPLE_SIZE] for start in range(0, len(rows), SAMPLE_SIZE))
        return np.hstack([list(self._of_block(labels, profiles, block)) for block in blocks])

    def rows(self, rows: list[int], sample: Sample) -> Rows:
        """The articles as seen from within a sample."""
        return self._reading.rows(self._family, rows, sample)

    def _of_block(self, labels: Sequence[Label], profiles: Sequence[Profile], rows: list[int]) -> Iterator[Floats]:
        for label, (sample, likely) in zip(labels, profiles, strict=True):
            passes, first_chances = self._first_pass(rows, sample)
            member = self._family.members.index(label.ui)
            yield self._screen.second.probabilities(passes.second_signals(member, first_chances, likely))

    def _first_pass(self, rows: list[int], sample: Sample | None) -> tuple[Passes, Floats]:
        if not (self._last and sample and self._last[0] == rows and self._last[1].sample.is_same(sample)):
            passes = self._reading.passes(self._family, rows, sample)
            self._last = rows, passes, passes.first_chances(self._screen.first)
        return self._last[1:]
