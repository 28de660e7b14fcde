"""Two ways in which an article is like a label: it has a term's words, or it resembles the label's articles."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pnrelabel.models.bags import Counts
from pnrelabel.models.classifier import Floats


def rarity(frequency: NDArray[np.integer], articles: int) -> Floats:
    """Inverse document frequency. A word that the sample lacks counts as one that it has once."""
    return np.asarray(np.log((articles + 2) / (np.maximum(frequency, 1) + 0.5)), np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class Terms:
    keys: tuple[str, ...]
    shares: Floats  # [keys, terms]; each term's sum to 1

    @classmethod
    def of(cls, terms: Iterable[Collection[str]], sample: Counts | None = None) -> Self:
        """With a sample, the words that are rare in it count for more."""
        distinct = sorted({tuple(sorted(term)) for term in terms if term})
        keys = sorted({key for term in distinct for key in term})
        shares = np.array([[key in term for term in distinct] for key in keys], np.float32)
        shares = shares.reshape(len(keys), len(distinct))
        if sample is not None:
            shares *= rarity(np.count_nonzero(sample.dense(keys), axis=0), sample.matrix.shape[0])[:, None]
        return cls(tuple(keys), shares / shares.sum(axis=0))

    def found(self, counts: Counts) -> Floats:
        """For each row, the largest share of one term that it has."""
        return np.asarray(((counts.dense(self.keys) > 0) @ self.shares).max(axis=1, initial=0), np.float32)


@dataclass(frozen=True, slots=True, eq=False)
class TfIdf:
    """Puts any articles into the columns of a sample, weighted by rarity within that sample."""

    columns: dict[str, int]
    rarities: Floats  # the last is for every key that the sample lacks

    @classmethod
    def of(cls, sample: Counts) -> Self:
        frequency = np.bincount(sample.matrix.indices, minlength=len(sample.columns))
        used = np.flatnonzero(frequency)
        keys = list(sample.columns)
        columns = {keys[column]: place for place, column in enumerate(used.tolist())}
        return cls(columns, rarity(np.append(frequency[used], 0), sample.matrix.shape[0]))

    def rows(self, counts: Counts) -> csr_array:
        matrix, lacking = counts.matrix, len(self.columns)
        places = np.full(len(counts.columns), lacking, np.int32)
        theirs = np.array([counts.columns.get(key, -1) for key in self.columns], np.intp)
        places[theirs[theirs >= 0]] = np.flatnonzero(theirs >= 0)
        indexes = places[matrix.indices]
        values = (1 + np.log(matrix.data)) * self.rarities[indexes]
        row = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        values /= np.sqrt(np.bincount(row, values**2))[row]
        return csr_array((values, indexes, matrix.indptr), shape=(matrix.shape[0], lacking + 1))


@dataclass(frozen=True, slots=True, eq=False)
class Centres:
    """Sums of a sample's rows: the first over all of them, each other over a weighted group of them."""

    sums: Floats  # [columns, 1 + groups]
    sizes: Floats

    @classmethod
    def of(cls, rows: csr_array | Floats, memberships: Floats) -> Self:
        return cls(np.asarray(rows.T @ memberships, np.float32), memberships.sum(axis=0))

    def pull(self, rows: csr_array | Floats, memberships: Floats) -> Floats:
        """Likeness to the sample, then how much more to each group. A small group's pull is shrunk.

        An article of the sample is compared with the others only, so that it looks like any other article.
        """
        own = (rows * rows).sum(axis=1)[:, None] * memberships
        likeness, others = rows @ self.sums - own, self.sizes - memberships
        usual = likeness[:, :1] / np.maximum(others[:, :1], 1)
        return np.hstack([usual, (likeness - usual * others)[:, 1:] / (others[:, 1:] + 1)], dtype=np.float32)
