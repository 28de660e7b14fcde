"""Two ways in which an article is like a label: it has a term's words, or it resembles the label's articles."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.screen.classifier import Floats
from pnrelabel.models.screen.postings import Integers, Postings, places
from pnrelabel.models.text.keys import ENDING_BITS, WHOLE_ROOT

Reals = NDArray[np.floating]


def rarity(frequency: NDArray[np.integer], articles: int) -> Floats:
    """Inverse document frequency. A word that the sample lacks counts as one that it has once."""
    return np.asarray(np.log((articles + 2) / (np.maximum(frequency, 1) + 0.5)), np.float32)


class Search(NamedTuple):
    """Terms to look for, each as its keys."""

    terms: Iterable[Collection[int]]
    where: int = 0  # the text, unless it is IN_TITLE or IN_HEADINGS
    weighted: bool = False  # whether keys that are rare in the sample's texts count for more


class Terms(NamedTuple):
    """Several searches, made in one pass."""

    ranges: Integers  # of keys, for `Postings.count`
    cells: NDArray[np.int32]  # a row of terms and a row of ranges
    shares: Floats  # for each cell; each term's sum to 1
    starts: Integers  # each search's first term, then the number of terms

    @classmethod
    def of(cls, searches: Iterable[Search], sample: Postings) -> Self:
        keys: dict[int, int] = {}
        cells: list[int] = []
        starts, count = [], 0
        for terms, where, weighted in searches:
            starts.append(count)
            count += 1  # each search opens with an empty term, so that it has a best one
            for term in filter(None, terms):
                for key in term:
                    weight = keys.setdefault(key, len(keys)) if weighted else -1
                    cells += count, keys.setdefault(where + key, len(keys)), weight
                count += 1
        bounds = [(k, k + 1) if k < WHOLE_ROOT else (k - WHOLE_ROOT, k - WHOLE_ROOT + (1 << ENDING_BITS)) for k in keys]
        ranges = np.array(bounds, np.int64).reshape(-1, 2).T
        table = np.array(cells, np.int32).reshape(-1, 3).T
        weights = np.ones(len(keys) + 1)
        weights[:-1] = rarity((sample.count(ranges) > 0).sum(axis=1), sample.articles)
        weights = weights[table[2]]
        shares = weights / np.bincount(table[0], weights)[table[0]]
        return cls(ranges, table[:2], shares.astype(np.float32), np.array([*starts, count], np.int64))

    def found(self, counts: Integers) -> Floats:
        """[searches, articles]: the largest share of one term that an article has."""
        shares = np.zeros((self.starts[-1], len(counts)), np.float32)
        shares[self.cells[0], self.cells[1]] = self.shares
        return np.maximum.reduceat(shares @ (counts > 0).astype(np.float32), self.starts[:-1])

    def most(self, counts: Integers, search: int) -> Integers:
        """For each article, how often it has the key of one search that it has most often."""
        first, last = self.cells[0].searchsorted(self.starts[search : search + 2])
        return np.asarray(counts.take(self.cells[1, first:last], axis=0).max(axis=0, initial=0))


class Spaces(NamedTuple):
    """Three views from within a sample: TF-IDF of the text, TF-IDF of the headings, and the centred vector."""

    keys: NDArray[np.uint32]
    rarities: Floats  # the last is for every key that the sample lacks
    centre: Floats

    @classmethod
    def of(cls, sample: Postings, vectors: Floats) -> Self:
        rarities = rarity(np.concatenate([sample.frequencies, [0]]), sample.articles)
        return cls(sample.keys, rarities, vectors.sum(axis=0) / np.float32(len(vectors)))

    def rows(self, postings: Postings, vectors: Floats) -> "Rows":
        count = postings.articles
        columns = places(self.keys, postings.keys).repeat(postings.frequencies)
        values = (1 + np.log(postings.counts, dtype=np.float32)) * self.rarities.take(columns)
        slots = postings.rows.copy()
        slots[: postings.heading_cells] += count
        centred = vectors - self.centre
        squares = np.concatenate([np.bincount(slots, values * values, 2 * count), np.vecdot(centred, centred)])
        squares = squares.reshape(3, count)
        scales = np.maximum(squares, 1e-6) ** -0.5
        return Rows(len(self.rarities), slots, columns, values, centred, scales, squares * scales * scales)


class Total(NamedTuple):
    """A weighted sum of a sample's rows."""

    keys: Floats
    vector: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Rows:
    """Articles as rows of length 1 in each of the three spaces."""

    width: int
    # For each cell of the two TF-IDF tables. A slot is a row, and the headings' rows follow the text's.
    slots: Integers
    columns: Integers
    values: Floats
    centred: Floats
    scales: Reals  # [3, articles]: what brings a row to length 1
    own: Reals  # [3, articles]: a row times itself, which is 0 if it is empty

    def total(self, weights: Floats) -> Total:
        scales = self.scales * weights
        keys = np.bincount(self.columns, self.values * scales.take(self.slots), self.width)
        return Total(keys.astype(np.float32), scales[2].astype(np.float32) @ self.centred)

    def likeness(self, total: Total, weights: Floats) -> Reals:
        """[3, articles]: each row times the total, less the article's own part in it, which `weights` gives.

        So an article of the sample is compared with the others only, and looks like any other article.
        """
        sparse = np.bincount(self.slots, self.values * total.keys.take(self.columns), 2 * len(weights))
        products = np.concatenate([sparse, self.centred @ total.vector]).reshape(3, -1)
        return np.asarray(products * self.scales - self.own * weights)
