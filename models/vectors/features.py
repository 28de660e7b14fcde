"""What a vector is summed from: word pieces, the words that the tokenizer cuts up, and pairs of words."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
import pyarrow
from numpy.typing import NDArray
from scipy.sparse import csr_array
from tokenizers import Tokenizer

from pnrelabel.models.article import Article
from pnrelabel.models.mesh.vocabulary import Concept
from pnrelabel.models.text.chunks import numbers_of
from pnrelabel.models.text.keys import FIRST_STEM, chunk_keys, places
from pnrelabel.models.text.words import chunk_memo

Keys = NDArray[np.int64]

# A piece's key is its number in the tokenizer, a word's is that of `text.keys`, and a pair's is a hash of two.
FIRST_WORD = FIRST_STEM
FIRST_PAIR = 1 << 62
MOST_FEATURES = 56_000  # with 256 numbers each, the table fits in the package
FEWEST_ARTICLES = 4  # for a word or a pair to be worth a row
TITLE_TIMES, NAME_TIMES, TERMS_READ = 3, 2, 8


class Cutter:
    """Cuts texts into the keys of their features."""

    def __init__(self, tokenizer_json: str) -> None:
        self.tokenizer_json = tokenizer_json
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        self._chunks = chunk_memo(self._cut_chunk)

    def cut(self, texts: Sequence[str]) -> tuple[Keys, Keys]:
        """For each use of a feature, the number of its text and its key."""
        numbers, bounds = numbers_of(texts, self._chunks)
        rows = np.arange(len(texts)).repeat(np.diff(bounds))
        is_word, is_feature = np.abs(numbers) >= FIRST_WORD, numbers >= 0
        words, word_rows = np.abs(numbers[is_word]), rows[is_word]
        in_one_text = word_rows[1:] == word_rows[:-1]
        pairs = (words[:-1] * 0x2545F4914F6CDD1D + words[1:]) % FIRST_PAIR + FIRST_PAIR
        return (
            np.concatenate([rows[is_feature], word_rows[1:][in_one_text]]),
            np.concatenate([numbers[is_feature], pairs[in_one_text]]),
        )

    def _cut_chunk(self, chunk: str) -> bytes:
        """A word that is one piece needs no row of its own. It is given as a negative number, only to be paired."""
        pieces = self._tokenizer.encode(chunk, add_special_tokens=False).ids
        words = [word for word, _, _ in chunk_keys(chunk)]
        is_cut_up = len(pieces) > 1
        return array("q", pieces + (words if is_cut_up else [-word for word in words])).tobytes()


class Features:
    """The features that have a row in the table, and how rare each is."""

    def __init__(self, cutter: Cutter, keys: Keys, rarities: NDArray[np.float32]) -> None:
        self.cutter, self.keys, self.rarities = cutter, keys, rarities

    @classmethod
    def choose(cls, cutter: Cutter, batches: Iterable[Sequence[Article]], concepts: Iterable[Concept]) -> Self:
        """Every piece that is in use, and the commonest words and pairs. Only MeSH's own pairs count."""
        in_mesh = np.unique(cutter.cut([text for concept in concepts for text in set(_wordings(concept))])[1])
        uses, articles = [in_mesh[in_mesh < FIRST_WORD]], 0
        for batch in batches:
            rows, keys = cutter.cut([article.text for article in batch])
            wanted = (keys < FIRST_PAIR) | (places(in_mesh, keys) < len(in_mesh))
            distinct, columns = np.unique(keys[wanted], return_inverse=True)
            uses.append(distinct[np.unique(rows[wanted] * len(distinct) + columns) % len(distinct)])
            articles += len(batch)
        keys, counts = np.unique(np.concatenate(uses), return_counts=True)
        worth = np.where(keys < FIRST_WORD, np.inf, counts)
        best = np.argsort(-worth, kind="stable")[:MOST_FEATURES]
        kept = np.sort(best[worth[best] >= FEWEST_ARTICLES])
        return cls(cutter, keys[kept], np.log((articles + 2) / (counts[kept] + 1), dtype=np.float32))

    @property
    def pieces(self) -> Keys:
        """They are the first rows."""
        return self.keys[self.keys < FIRST_WORD]

    def of_articles(self, articles: Sequence[Article]) -> csr_array:
        parts = (
            ([article.title for article in articles], TITLE_TIMES),
            ([article.abstract for article in articles], 1),
            ([" ".join(article.keywords) for article in articles], 1),
        )
        texts = [text for some, _ in parts for text in some]
        times = np.repeat([times for _, times in parts], len(articles))
        return self._weigh(texts, np.tile(np.arange(len(articles)), len(parts)), times, len(articles))

    def of_concepts(self, concepts: Sequence[Concept]) -> csr_array:
        each = list(map(_wordings, concepts))
        owners = np.arange(len(concepts)).repeat([len(texts) for texts in each])
        return self._weigh([text for texts in each for text in texts], owners, np.ones(len(owners)), len(concepts))

    def _weigh(self, texts: Sequence[str], owners: Keys, times: NDArray[np.number], size: int) -> csr_array:
        """TF-IDF, with a row for each owner. A text counts so many times for its owner."""
        rows, keys = self.cutter.cut(texts)
        coded = pyarrow.array(keys).dictionary_encode()  # so that each distinct key is searched for once
        columns = places(self.keys, coded.dictionary.to_numpy())[coded.indices.to_numpy()]
        rows, columns = rows[known := columns < len(self.keys)], columns[known]
        cells = owners[rows].astype(np.int32), columns.astype(np.int32)
        table = csr_array((times[rows].astype(np.float32), cells), shape=(size, len(self.keys)))
        table.data = (1 + np.log(table.data)) * self.rarities[table.indices]
        return table


def _wordings(concept: Concept) -> list[str]:
    others = [term.text for term in concept.terms if not term.permuted and term.text != concept.name]
    return [concept.name] * NAME_TIMES + others[:TERMS_READ]
