"""How much an article resembles a group of other articles, by its words, its headings and its vector."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pnrelabel.models.screen.decision import Reals
from pnrelabel.models.screen.postings import Floats, Integers, Postings
from pnrelabel.models.text.keys import places


def rarity(frequency: NDArray[np.integer], articles: int) -> Floats:
    """Inverse document frequency. A word that the sample lacks counts as one that it has once."""
    return np.asarray(np.log((articles + 2) / (np.maximum(frequency, 1) + 0.5)), np.float32)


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

    def tables(self) -> tuple[csr_array, Reals]:
        """Each article's words and headings, without those that the sample lacks, and its vector."""
        count = len(self.centred)
        cells = self.values * self.scales.take(self.slots), (self.slots % count, self.columns)
        return csr_array(cells, shape=(count, self.width))[:, :-1], self.centred * self.scales[2, :, None]

    def likeness(self, total: Total, weights: Floats) -> Reals:
        """[3, articles]: each row times the total, less the article's own part in it, which `weights` gives.

        So an article of the sample is compared with the others only, and looks like any other article.
        """
        sparse = np.bincount(self.slots, self.values * total.keys.take(self.columns), 2 * len(weights))
        products = np.concatenate([sparse, self.centred @ total.vector]).reshape(3, -1)
        return np.asarray(products * self.scales - self.own * weights)
