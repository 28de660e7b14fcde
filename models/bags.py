"""Articles as bags of words and headings: the work that is done once, for all the labels of a host."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pnrelabel.models.article import Article
from pnrelabel.models.classifier import Floats
from pnrelabel.models.vocabulary import Vocabulary
from pnrelabel.models.words import Memo, normal, words

# Cutting words short is a better stemmer for Greek and Latin compounds than stripping English suffixes.
STEM = 6
ROOT = 4

Embed = Callable[[Sequence[str]], NDArray[np.floating]]

# Short on purpose: the usual lists hold "back", "system" and "third", which name things here.
STOP_WORD = re.compile("an?|and|are|as|at|be|by|for|from|in|is|of|on|or|that|the|this|to|was|we|were|with")


def _chunk_words(chunk: str) -> list[str]:
    """A code such as "IgG2" counts whole as well, since its letters and its number are each common."""
    kept = [normal(word) for word, _, _ in words(chunk) if word == "A" or not STOP_WORD.fullmatch(word.lower())]
    return kept + [word[-3:] + number for word, number in pairwise(kept) if number.isdigit() and not word.isdigit()]


_content_words = Memo(_chunk_words)


def content_words(text: str) -> Iterable[str]:
    return chain.from_iterable(map(_content_words.__getitem__, text.split()))


@dataclass(frozen=True, slots=True, eq=False)
class Counts:
    """How often each row has each key."""

    matrix: csr_array
    columns: dict[str, int]

    @classmethod
    def of(cls, rows: Iterable[Iterable[str]]) -> Self:
        columns: dict[str, int] = defaultdict(count().__next__)
        numbered = [list(map(columns.__getitem__, row)) for row in rows]
        starts = np.cumsum([0, *map(len, numbered)], dtype=np.int32)
        indexes = np.fromiter(chain.from_iterable(numbered), np.int32)
        matrix = csr_array((np.ones(len(indexes), np.float32), indexes, starts), shape=(len(numbered), len(columns)))
        matrix.sum_duplicates()
        return cls(matrix, dict(columns))

    def through(self, other: "Counts") -> "Counts":
        """Replace each key by the keys of its row in `other`."""
        return Counts(self.matrix @ other.matrix, other.columns)

    def cut(self, length: int) -> "Counts":
        return self.through(Counts.of([key[:length]] for key in self.columns))

    def without(self, keys: Collection[str]) -> "Counts":
        matrix = self.matrix.copy()
        matrix.data[np.isin(matrix.indices, [self.columns[key] for key in keys if key in self.columns])] = 0
        matrix.eliminate_zeros()
        return Counts(matrix, self.columns)

    def dense(self, keys: Sequence[str]) -> Floats:
        counts = np.zeros((self.matrix.shape[0], len(keys)), np.float32)
        if known := [place for place, key in enumerate(keys) if key in self.columns]:
            counts[:, known] = self.matrix[:, [self.columns[keys[place]] for place in known]].toarray()
        return counts


@dataclass(frozen=True, slots=True, eq=False)
class Bags:
    """One row per article."""

    pmids: NDArray[np.int64]
    vectors: Floats
    words: Counts
    stems: Counts
    roots: Counts
    title_stems: Counts
    headings: Counts
    # These two have one row per column of `headings`.
    heading_stems: Counts
    heading_vectors: Floats

    def __len__(self) -> int:
        return len(self.pmids)


class Reader:
    """Makes bags. Keep one per process: it remembers the vectors of MeSH's names."""

    def __init__(self, vocabulary: Vocabulary, embed: Embed) -> None:
        self.vocabulary = vocabulary
        self._embed = embed
        self._vectors: dict[str, NDArray[np.floating]] = {}

    def name_vectors(self, names: Sequence[str]) -> Floats:
        if new := sorted(set(names).difference(self._vectors)):
            self._vectors.update(zip(new, self._embed(new), strict=True))
        return np.array([self._vectors[name] for name in names], np.float32)

    def read(self, articles: Sequence[Article], vectors: NDArray[np.floating]) -> Bags:
        """`vectors` has a row for each article, from the same embedder."""
        if len(articles) != len(vectors):
            raise ValueError(f"{len(articles)} articles came with {len(vectors)} vectors")
        known = self.vocabulary.descriptors
        headings = Counts.of({ui: None for ui in article.headings if ui in known} for article in articles)
        names = [known[ui].name for ui in headings.columns]
        text = Counts.of(content_words(article.text) for article in articles)
        return Bags(
            pmids=np.array([article.pmid for article in articles], np.int64),
            vectors=vectors.astype(np.float32),
            words=text,
            stems=text.cut(STEM),
            roots=text.cut(ROOT),
            title_stems=Counts.of(content_words(article.title) for article in articles).cut(STEM),
            headings=headings,
            heading_stems=Counts.of(map(content_words, names)).cut(STEM),
            heading_vectors=self.name_vectors(names).reshape(len(names), vectors.shape[1]),
        )
