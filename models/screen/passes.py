"""Two passes over a host's articles. The second sees which articles the first found likely, and for which concept."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.screen import signals
from pnrelabel.models.screen.bags import Bags, Reader
from pnrelabel.models.screen.decision import Reals
from pnrelabel.models.screen.family import Family
from pnrelabel.models.screen.likeness import Spaces, Total
from pnrelabel.models.screen.postings import Floats
from pnrelabel.models.screen.profile import Likely, Profile, Sample
from pnrelabel.models.screen.signals import MANY, Columns
from pnrelabel.models.screen.trees import Trees
from pnrelabel.models.text.keys import places

SPACES = "words", "headings", "vector"


class Passes:
    """Some articles, held against all the members of a family."""

    def __init__(
        self, family: Family, reader: Reader, bags: Bags, hits: NDArray[np.bool_], sample: Sample | None = None
    ) -> None:
        """Without a `sample`, these articles are it. They must then be in the order of their PMIDs."""
        masked = bags.without(family.hidden)
        spaces = sample.spaces if sample else Spaces.of(masked.postings, bags.vectors)
        pairs = signals.of_pairs(family, reader, masked, bags.vectors, hits, spaces)
        self._rows = spaces.rows(masked.postings, bags.vectors)
        if sample is None:
            total = self._rows.total(np.ones(len(bags), np.float32))
            sample = Sample(bags.pmids, spaces, total, signals.statistics(family, pairs, spaces.centre))
        self.sample, self._places = sample, places(sample.pmids, bags.pmids)
        self._first = signals.first_signals(pairs, sample.statistics)

    def first_signals(self, member: int) -> Columns:
        return {name: table[member] for name, table in self._first.items()}

    def first_chances(self, trees: Trees) -> Floats:
        """[members, articles]"""
        return trees.probabilities(self._first)

    def profile(self, member: int, first_chances: Floats) -> Profile:
        """These articles must be the sample."""
        chances = first_chances[member]
        weights, total = np.append(chances, np.float32(0)), self._rows.total(chances)
        pulls = self._pulls(total, weights)
        scales = np.array([pulls.mean(axis=1), pulls.std(axis=1) + 1e-3], np.float32)
        cohesion = np.array([pulls[0] @ chances / (chances.sum() + 1)], np.float32)
        return Profile(self.sample, Likely(weights, total, scales, cohesion))

    def second_signals(self, member: int, first_chances: Floats, likely: Likely) -> Columns:
        chances, of_sample = first_chances[member], likely.chances[:-1]
        pulls = self._pulls(likely.total, likely.chances)
        standard = (pulls - likely.pulls[0, :, None]) / likely.pulls[1, :, None]
        second = {
            "chance": chances,
            "chance_of_rivals": first_chances.sum(axis=0) - chances,
            "chance_over_best": chances / max(of_sample.max(), 1e-6),
            "likely_share": of_sample.mean(),
            "likely_articles": min(of_sample.sum(), MANY),
            "likely_best": of_sample.max(),
            "likely_cohesion": likely.cohesion,
        }
        for kind, table in (("pull", pulls), ("standard_pull", standard), ("usual", self._usual)):
            second |= {f"{kind}_by_{space}": row for space, row in zip(SPACES, table, strict=True)}
        return self.first_signals(member) | {name: np.broadcast_to(x, len(chances)) for name, x in second.items()}

    @cached_property
    def _usual(self) -> Reals:
        """[spaces, articles]: the mean likeness to the sample."""
        size = len(self.sample.pmids)
        inside = (self._places < size).astype(np.float32)
        return self._rows.likeness(self.sample.total, inside) / np.maximum(size - inside, 1)

    def _pulls(self, total: Total, chances: Floats) -> Reals:
        """[spaces, articles]: the likeness to the likely articles, above the usual. That to a few is shrunk."""
        own = chances[self._places]
        others = chances.sum() - own
        return np.asarray((self._rows.likeness(total, own) - self._usual * others) / (others + 1))
