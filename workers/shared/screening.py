"""The screen's probabilities for pools, from their stored profiles or from new ones.

This imports SciPy and LightGBM, so a step imports it inside the function that needs it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pnrelabel.db.labels.pools import Pool
from pnrelabel.models.candidates import Candidates
from pnrelabel.models.label import kin_of
from pnrelabel.models.screen.likeness import Rows
from pnrelabel.models.screen.postings import Floats
from pnrelabel.models.screen.profile import Profile, Sample
from pnrelabel.models.screen.screen import FamilyScreen, Reading
from pnrelabel.workers.shared.relabeler import load_screen
from pnrelabel.workers.task import Task

Stored = dict[int, bytes | list[int] | None]  # by pool: its profile, or the PMIDs of the sample to make it from


class Screening:
    def __init__(self, task: Task, loaded: Candidates, stored: Stored, made: dict[int, bytes]) -> None:
        """`loaded` has the samples too. New profiles are added to `made`."""
        self._vocabulary, self._loaded, self._stored, self._made = task.vocabulary, loaded, stored, made
        self._screen, reader = load_screen(task)
        self._reading = Reading(reader, loaded)

    def probabilities(
        self, pools: Sequence[Pool], rows: list[int], sample: list[int] | None = None
    ) -> Iterator[tuple[Pool, Floats]]:
        """The rows of a `sample` take the place of the pools' own."""
        by_kin = defaultdict(list)
        for pool in pools:
            by_kin[kin_of(self._vocabulary, pool.target.label)].append(pool)
        for kin, members in by_kin.items():
            family = FamilyScreen(self._screen, self._reading, kin)
            labels = [pool.target.label for pool in members]
            profiles = family.profiles(labels, sample) if sample else self._profiles(family, members, rows)
            yield from zip(members, family.probabilities(labels, profiles, rows), strict=True)

    def rows(self, pool: Pool, rows: list[int]) -> tuple[Rows, Sample]:
        """The articles as seen from within the pool's sample, and that sample."""
        family = FamilyScreen(self._screen, self._reading, kin_of(self._vocabulary, pool.target.label))
        sample = self._profiles(family, [pool], list(range(len(self._loaded.articles))))[0].sample
        return family.rows(rows, sample), sample

    def _profiles(self, family: FamilyScreen, pools: list[Pool], rows: list[int]) -> list[Profile]:
        ready = {p.id: Profile.from_bytes(data) for p in pools if isinstance(data := self._stored[p.id], bytes)}
        if unmade := [pool for pool in pools if pool.id not in ready]:
            sample = self._loaded.rows(self._stored[unmade[0].id] or ()) or rows  # no article has the host itself
            for pool, profile in zip(unmade, family.profiles([p.target.label for p in unmade], sample), strict=True):
                ready[pool.id] = profile
                self._stored[pool.id] = self._made[pool.id] = profile.to_bytes()
        return [ready[pool.id] for pool in pools]
