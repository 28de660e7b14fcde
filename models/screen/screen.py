"""A trained screen, and its work on a set of candidates."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from pnrelabel.models.candidates import SAMPLE_SIZE, Candidates
from pnrelabel.models.label import Kin, Label, kin_of, under_each_host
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

    def with_heading(self, rows: list[int], heading: str) -> list[int]:
        return [row for row in rows if heading in self._candidates.articles[row].headings]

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
        profiles = [passes.profile(self._family.members.index(label.ui), chances) for label in labels]
        return [p._replace(by_host=self._by_host(label, sample)) for label, p in zip(labels, profiles, strict=True)]

    def probabilities(self, labels: Sequence[Label], profiles: Sequence[Profile], rows: list[int]) -> Floats:
        """[labels, rows]"""
        blocks = (rows[start : start + SAMPLE_SIZE] for start in range(0, len(rows), SAMPLE_SIZE))
        table = np.hstack([list(self._of_block(labels, profiles, block)) for block in blocks])
        for label, profile, chances in zip(labels, profiles, table, strict=True):
            if profile.by_host:
                chances[:] = self._within_hosts(label, profile, rows, chances)
        return table

    def rows(self, rows: list[int], sample: Sample) -> Rows:
        """The articles as seen from within a sample."""
        return self._reading.rows(self._family, rows, sample)

    def _by_host(self, label: Label, sample: list[int]) -> dict[str, Profile]:
        found = {}
        for one in under_each_host(label) if len(label.hosts) > 1 else ():
            if rows := self._reading.with_heading(sample, one.hosts[0]):
                found[one.hosts[0]] = self._of_one_host(one).profiles([one], rows)[0]
        return found

    def _within_hosts(self, label: Label, profile: Profile, rows: list[int], otherwise: Floats) -> Floats:
        """The mean over each article's hosts.

        The trees have learnt from labels with one host. Held against that, a second host's articles would all look more
        like the label than like their host.
        """
        sums, counts = np.zeros((2, len(rows)), np.float32)
        for one in under_each_host(label):
            if (within := profile.by_host.get(one.hosts[0])) and (some := self._reading.with_heading(rows, *one.hosts)):
                places = np.isin(rows, some)
                sums[places] += self._of_one_host(one).probabilities([one], [within], some)[0]
                counts[places] += 1
        return np.where(counts, sums / np.maximum(counts, 1), otherwise)

    def _of_one_host(self, label: Label) -> "FamilyScreen":
        return FamilyScreen(self._screen, self._reading, kin_of(self._reading.reader.vocabulary, label))

    def _of_block(self, labels: Sequence[Label], profiles: Sequence[Profile], rows: list[int]) -> Iterator[Floats]:
        for label, (sample, likely, _) in zip(labels, profiles, strict=True):
            passes, first_chances = self._first_pass(rows, sample)
            member = self._family.members.index(label.ui)
            yield self._screen.second.probabilities(passes.second_signals(member, first_chances, likely))

    def _first_pass(self, rows: list[int], sample: Sample | None) -> tuple[Passes, Floats]:
        if not (self._last and sample and self._last[0] == rows and self._last[1].sample.is_same(sample)):
            passes = self._reading.passes(self._family, rows, sample)
            self._last = rows, passes, passes.first_chances(self._screen.first)
        return self._last[1:]
