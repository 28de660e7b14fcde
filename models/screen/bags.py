"""Articles as bags of words and headings: the work that is done once, for all the labels of all their hosts."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.article import Article
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.screen.postings import ROW, ROW_BITS, Floats, Integers, Postings
from pnrelabel.models.text.chunks import numbers_of
from pnrelabel.models.text.keys import IN_HEADINGS, IN_TITLE, WHOLE_ROOT, Keys, chunk_keys, name_keys
from pnrelabel.models.text.words import Memo, chunk_memo
from pnrelabel.models.vectors.table import Vectors, heading_rarity, unit


def _entries(keys: Iterable[int], row: int = 0) -> bytes:
    return array("q", [key << ROW_BITS | row for key in keys]).tobytes()


def _text_entries(words: list[Keys]) -> bytes:
    return _entries([key for word, stem, _ in words for key in {word, stem}])


def _title_entries(words: list[Keys]) -> bytes:
    return _text_entries(words) + _entries(IN_TITLE + stem for _, stem, _ in words)


_abstract_chunks = chunk_memo(lambda chunk: _text_entries(chunk_keys(chunk)))
_title_chunks = chunk_memo(lambda chunk: _title_entries(chunk_keys(chunk)), 200_000)


def _entries_of(texts: list[str], memo: Memo[str, bytes]) -> list[bytes]:
    numbers, bounds = numbers_of(texts, memo)
    return [numbers[start:end].tobytes() for start, end in pairwise(bounds.tolist())]


class Masked(NamedTuple):
    """Articles with some headings hidden."""

    postings: Postings
    had_hidden: NDArray[np.bool_]


@dataclass(frozen=True, slots=True, eq=False)
class Bags:
    """One row per article."""

    pmids: Integers
    vectors: Floats
    # [2, articles] of bytes: the entries of the text, and of the headings. Those hold their heading in place of a row.
    entries: NDArray[np.object_]
    sizes: Integers  # [2, articles]

    def __len__(self) -> int:
        return len(self.pmids)

    def take(self, rows: Sequence[int]) -> "Bags":
        entries, sizes = self.entries.take(rows, axis=1), self.sizes.take(rows, axis=1)
        return Bags(self.pmids.take(rows), self.vectors.take(rows, axis=0), entries, sizes)

    def without(self, hidden: NDArray[np.uint32]) -> Masked:
        entries = np.frombuffer(bytearray().join(self.entries.ravel().tolist()), np.int64)
        rows, (text_sizes, heading_sizes) = np.arange(len(self)), self.sizes
        text_rows, heading_rows = rows.repeat(text_sizes), rows.repeat(heading_sizes)
        text, headings = entries[: len(text_rows)], entries[len(text_rows) :]
        text += text_rows
        sources = headings & ROW
        headings += heading_rows - sources
        hide = (hidden[:, None] == sources).any(axis=0)
        headings[hide] = WHOLE_ROOT << ROW_BITS  # past every key that is looked up
        had_hidden = np.zeros(len(self), bool)
        had_hidden[heading_rows[hide]] = True
        return Masked(Postings.of(entries, len(self)), had_hidden)


class Reader:
    """Makes bags. Keep one per process: it remembers the vectors of the headings that it has met."""

    def __init__(self, vocabulary: Vocabulary, vectors: Vectors) -> None:
        self.vocabulary, self.vectors = vocabulary, vectors
        self._keys = {ui: key for key, ui in enumerate(sorted(vocabulary.descriptors))}
        self._headings: dict[str, bytes] = {}
        self.heading_vectors = np.zeros((len(self._keys), vectors.rows.shape[1]), np.float32)  # by key
        counts = np.array([vectors.heading_counts.get(ui, 0) for ui in self._keys])
        self._heading_rarities = heading_rarity(counts, vectors.articles)

    def read(self, articles: Sequence[Article]) -> Bags:
        headings = [self._keys.keys() & article.headings for article in articles]
        self._meet(sorted(set[str]().union(*headings).difference(self._headings)))
        titles = _entries_of([article.title for article in articles], _title_chunks)
        bodies = _entries_of([" ".join((a.abstract, *a.keywords)) for a in articles], _abstract_chunks)
        entries = [*map(add, titles, bodies), *(b"".join(map(self._headings.__getitem__, uis)) for uis in headings)]
        return Bags(
            np.array([article.pmid for article in articles], np.int64),
            self.vectors.of_articles(articles),
            np.array(entries, object).reshape(2, -1),
            np.fromiter(map(len, entries), np.int64).reshape(2, -1) // 8,
        )

    def heading_keys(self, uis: Iterable[str]) -> NDArray[np.uint32]:
        """Sorted, and only for descriptors of the vocabulary."""
        return np.array(sorted(self._keys[ui] for ui in uis if ui in self._keys), np.uint32)

    def vectors_by_headings(self, postings: Postings) -> Floats:
        """A second vector for each article, from its headings alone."""
        weighted = self.heading_vectors[postings.headings] * self._heading_rarities[postings.headings, None]
        return unit(unit(postings.heading_table @ weighted) @ self.vectors.from_headings)

    def _meet(self, uis: list[str]) -> None:
        descriptors = [self.vocabulary.descriptors[ui] for ui in uis]
        keys = [self._keys[ui] for ui in uis]
        if uis:
            self.heading_vectors[keys] = self.vectors.of_concepts([d.preferred for d in descriptors])
        for key, descriptor in zip(keys, descriptors, strict=True):
            stems = (IN_HEADINGS + stem for _, stem, _ in name_keys(descriptor.name))
            self._headings[descriptor.ui] = _entries([key, *stems], key)
