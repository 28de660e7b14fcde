"""Which articles have which key: one sorted array, in which each number is a key and then a row."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from pnrelabel.models.text.keys import FIRST_STEM, IN_TITLE

ROW_BITS = 24
ROW = (1 << ROW_BITS) - 1

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]


@dataclass(frozen=True, slots=True, eq=False)
class Postings:
    articles: int
    entries: Integers  # one for each time that an article has a key
    # The rest is a sparse table of the headings and then the text's stems.
    keys: NDArray[np.uint32]
    frequencies: Integers  # for each key, the number of its cells
    rows: Integers  # for each cell
    counts: Integers  # for each cell
    heading_keys: int
    heading_cells: int

    @classmethod
    def of(cls, entries: Integers, articles: int) -> Self:
        """Sorts `entries` in place."""
        entries.sort()
        cells, counts = _runs(entries[: entries.searchsorted(IN_TITLE << ROW_BITS)])
        keys, frequencies = _runs(cells >> ROW_BITS)
        headings = int(keys.searchsorted(FIRST_STEM)), int(cells.searchsorted(FIRST_STEM << ROW_BITS))
        return cls(articles, entries, keys.astype(np.uint32), frequencies, cells & ROW, counts, *headings)

    def count(self, ranges: Integers) -> Integers:
        """[ranges, articles]. `ranges` has a row of first keys and a row of keys past the last."""
        starts, ends = self.entries.searchsorted(ranges << ROW_BITS)
        sizes = ends - starts
        owners = np.arange(len(sizes)).repeat(sizes)
        rows = self.entries[np.arange(len(owners)) + (ends - sizes.cumsum())[owners]] & ROW
        counts = np.bincount(owners * self.articles + rows, minlength=len(sizes) * self.articles)
        return counts.reshape(len(sizes), self.articles)

    @property
    def headings(self) -> NDArray[np.uint32]:
        return self.keys[: self.heading_keys]

    @property
    def heading_table(self) -> csc_array:
        """[articles, headings], with a 1 where the article has the heading."""
        starts = np.concatenate([[0], self.frequencies[: self.heading_keys].cumsum()])
        cells = np.ones(self.heading_cells, np.float32), self.rows[: self.heading_cells], starts
        return csc_array(cells, shape=(self.articles, self.heading_keys))

    def over_headings(self, combine: np.ufunc, values: Floats) -> Floats:
        """For each article, 0 combined with the values of its headings."""
        result = np.zeros(self.articles, np.float32)
        combine.at(result, self.rows[: self.heading_cells], values.repeat(self.frequencies[: self.heading_keys]))
        return result


def _runs(values: Integers) -> tuple[Integers, Integers]:
    """`np.unique` with counts, for values that are already sorted."""
    changes = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:-1])
    edges = changes.nonzero()[0]
    return values.take(edges[:-1]), edges[1:] - edges[:-1]
