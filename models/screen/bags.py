"""Articles as bags of words and headings: the work that is done once, for all the labels of all their hosts."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.article import Article
from pnrelabel.models.label import Label
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.screen.classifier import Floats
from pnrelabel.models.screen.postings import ROW, ROW_BITS, Integers, Postings
from pnrelabel.models.text.keys import IN_HEADINGS, IN_TITLE, WHOLE_ROOT, Keys, chunk_keys, name_keys
from pnrelabel.models.text.words import Memo, chunk_memo

Embed = Callable[[Sequence[str]], NDArray[np.floating]]


def _entries(keys: Iterable[int], row: int = 0) -> bytes:
    return array("q", [key << ROW_BITS | row for key in keys]).tobytes()


def _text_entries(words: list[Keys]) -> bytes:
    return _entries([key for word, stem, _ in words for key in {word, stem}])


def _title_entries(words: list[Keys]) -> bytes:
    return _text_entries(words) + _entries(IN_TITLE + stem for _, stem, _ in words)


_abstract_chunks = chunk_memo(lambda chunk: _text_entries(chunk_keys(chunk)))
_title_chunks = chunk_memo(lambda chunk: _title_entries(chunk_keys(chunk)), 200_000)


def _entries_of(texts: list[str], memo: Memo[str, bytes]) -> list[bytes]:
    """Arrow finds the distinct chunks, so that Python looks each up once and not at every use."""
    import pyarrow  # here, since every run imports this module and only one with a screen needs Arrow
    from pyarrow import compute

    chunks = compute.ascii_split_whitespace(pyarrow.array(texts, pyarrow.large_string()))
    coded = chunks.flatten().dictionary_encode()
    distinct = pyarrow.array(list(map(memo.__getitem__, coded.dictionary.to_pylist())), pyarrow.large_binary())
    _, ends, data = distinct.take(coded.indices).buffers()
    bounds = np.frombuffer(ends, np.int64)[chunks.offsets.to_numpy()].tolist()
    view = memoryview(data or b"")
    return [view[start:end].tobytes() for start, end in pairwise(bounds)]


class Masked(NamedTuple):
    """Articles with some headings hidden."""

    postings: Postings
    had_hidden: Floats
    heading_vectors: Floats  # of `postings.headings`


@dataclass(frozen=True, slots=True, eq=False)
class Bags:
    """One row per article."""

    pmids: Integers
    vectors: Floats
    # [2, articles] of bytes: the entries of the text, and of the headings. Those hold their heading in place of a row.
    entries: NDArray[np.object_]
    sizes: Integers  # [2, articles]
    heading_vectors: Floats  # by key
    _masked: dict[bytes, Masked] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.pmids)

    def take(self, rows: NDArray[np.integer]) -> "Bags":
        entries, sizes = self.entries.take(rows, axis=1), self.sizes.take(rows, axis=1)
        return Bags(self.pmids.take(rows), self.vectors.take(rows, axis=0), entries, sizes, self.heading_vectors)

    def without(self, hidden: NDArray[np.uint32]) -> Masked:
        """The last answer is kept, since a small host's sample is also what gets screened."""
        if (key := hidden.tobytes()) not in self._masked:
            self._masked.clear()
            self._masked[key] = self._mask(hidden)
        return self._masked[key]

    def _mask(self, hidden: NDArray[np.uint32]) -> Masked:
        entries = np.frombuffer(bytearray().join(self.entries.ravel().tolist()), np.int64)
        rows, (text_sizes, heading_sizes) = np.arange(len(self)), self.sizes
        text_rows, heading_rows = rows.repeat(text_sizes), rows.repeat(heading_sizes)
        text, headings = entries[: len(text_rows)], entries[len(text_rows) :]
        text += text_rows
        sources = headings & ROW
        headings += heading_rows - sources
        hide = (hidden[:, None] == sources).any(axis=0)
        headings[hide] = WHOLE_ROOT << ROW_BITS  # past every key that is looked up
        had_hidden = np.zeros(len(self), np.float32)
        had_hidden[heading_rows[hide]] = 1
        postings = Postings.of(entries, len(self))
        return Masked(postings, had_hidden, self.heading_vectors.take(postings.headings, axis=0))


class Family(NamedTuple):
    keys: NDArray[np.uint32]  # of some hosts and all their descendants
    children: list[str]  # of the first host


class Reader:
    """Makes bags. Keep one per process: it remembers the vectors of MeSH's names."""

    def __init__(self, vocabulary: Vocabulary, embed: Embed) -> None:
        self.vocabulary = vocabulary
        self.families = Memo(self._family, 50_000)
        self._embed = embed
        self._vectors: dict[str, NDArray[np.floating]] = {}
        self._keys = {ui: key for key, ui in enumerate(sorted(vocabulary.descriptors))}
        self._headings: dict[str, bytes] = {}
        self._heading_vectors: Floats | None = None

    def read(self, articles: Sequence[Article], vectors: NDArray[np.floating]) -> Bags:
        """`vectors` has a row for each article, from the same embedder."""
        if len(articles) != len(vectors):
            raise ValueError(f"{len(articles)} articles came with {len(vectors)} vectors")
        headings = [self._keys.keys() & article.headings for article in articles]
        heading_vectors = self._learn_headings(set[str]().union(*headings), vectors.shape[1])
        titles = _entries_of([article.title for article in articles], _title_chunks)
        entries = list(map(add, titles, _entries_of([article.abstract for article in articles], _abstract_chunks)))
        entries += [b"".join(map(self._headings.__getitem__, uis)) for uis in headings]
        return Bags(
            np.array([article.pmid for article in articles], np.int64),
            vectors.astype(np.float32),
            np.array(entries, object).reshape(2, -1),
            np.fromiter(map(len, entries), np.int64).reshape(2, -1) // 8,
            heading_vectors,
        )

    def learn_names(self, labels: Iterable[Label]) -> None:
        """Get with one call of `embed` all the vectors that these labels' profiles need."""
        self._learn(name for label in labels for name in self._names(label))

    def name_vectors(self, label: Label) -> NDArray[np.floating]:
        """Of the label's name, then of its host's, then of the host's other concepts' and children's."""
        names = self._names(label)
        self._learn(names)
        return np.array([self._vectors[name] for name in names])

    def heading_keys(self, uis: Iterable[str | None]) -> NDArray[np.uint32]:
        """Sorted, and only for descriptors of the vocabulary."""
        return np.array(sorted(self._keys[ui] for ui in uis if ui in self._keys), np.uint32)

    def _names(self, label: Label) -> list[str]:
        descriptors, hidden = self.vocabulary.descriptors, (*label.hosts, label.gold)
        concepts = [c.name for c in descriptors[label.hosts[0]].concepts if c.subordinate and c.ui != label.ui]
        children = [descriptors[ui].name for ui in self.families[label.hosts].children if ui not in hidden]
        return [label.name, label.host_name, *concepts, *children]

    def _family(self, hosts: tuple[str, ...]) -> Family:
        family = self.vocabulary.family(hosts)
        return Family(self.heading_keys(family), sorted(ui for ui in family if hosts[0] in self.vocabulary.parents(ui)))

    def _learn(self, names: Iterable[str]) -> None:
        if new := sorted(set(names).difference(self._vectors)):
            self._vectors.update(zip(new, self._embed(new), strict=True))

    def _learn_headings(self, uis: set[str], width: int) -> Floats:
        if self._heading_vectors is None:
            self._heading_vectors = np.zeros((len(self._keys), width), np.float32)
        names = {ui: self.vocabulary.descriptors[ui].name for ui in uis.difference(self._headings)}
        self._learn(names.values())
        for ui, name in names.items():
            key = self._keys[ui]
            self._heading_vectors[key] = self._vectors[name]
            self._headings[ui] = _entries([key, *(IN_HEADINGS + stem for _, stem, _ in name_keys(name))], key)
        return self._heading_vectors
