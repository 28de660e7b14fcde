"""Write each word as one character, its code. A term is then a short string, and searching for it sees whole words."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from string import ascii_lowercase
from zlib import crc32

from pnrelabel.models.text.words import Memo, chunk_memo
from pnrelabel.models.weak.matching.tokens import FUNCTION_WORDS, Token, token_words, tokens, word_key

Span = tuple[int, int]

BREAK = " \n\n "  # between pieces of text that no term may cross

# The words that the rules speak of have the same codes under every vocabulary, so that patterns can name them.
DESIGNATOR_WORDS = (*map(str, range(100)), *ascii_lowercase, "alpha", "beta", "gamma", "delta")
KIND_WORDS = ("type", "form", "variant")
FIXED_KEYS = dict.fromkeys(map(word_key, (*DESIGNATOR_WORDS, *KIND_WORDS, *sorted(FUNCTION_WORDS))))
FIRST_CODE = 0xE000  # past the surrogates
FIXED_CODES = {key: chr(FIRST_CODE + number) for number, key in enumerate(FIXED_KEYS)}
# Words that no term has share these codes by hash, which is enough to look for the uses of an abbreviation.
SPARE_CODES = range(0x1000, 0xD000)
FIGURES, NUMBER = re.compile(r"[^A-Za-z\x80-\U0010ffff]*"), re.compile(r"[0-9]+")


def fixed_codes(words: Iterable[str]) -> str:
    return "".join(FIXED_CODES[word_key(word)] for word in words)


class Coder:
    """It is given all the terms first, and then codes texts. A chunk is what stands between two spaces."""

    def __init__(self) -> None:
        self._codes = dict(FIXED_CODES)
        learn = Memo(self._learn).__getitem__
        self._term_chunks = chunk_memo(lambda chunk: "".join(map(learn, token_words(chunk))))
        self.chunk_codes = Memo(self._code_chunk)
        self._word_code = Memo(self._code).__getitem__
        self.chunk_tokens = Memo[str, tuple[Token, ...]](lambda chunk: tuple(tokens(chunk, self._knows)), 200_000)

    def add_term(self, term: str) -> str:
        return "".join(map(self._term_chunks.__getitem__, term.split()))

    def _learn(self, word: str) -> str:
        return self._codes.setdefault(word_key(word), chr(FIRST_CODE + len(self._codes)))

    def _knows(self, word: str) -> bool:
        return word_key(word) in self._codes

    def _code_chunk(self, chunk: str) -> str:
        """Most chunks that are new are a known one with other punctuation, or figures such as "0.05-0.12"."""
        if (bare := chunk.strip("()[],.;:")) != chunk:
            return self.chunk_codes[bare]
        if FIGURES.fullmatch(chunk):
            return "".join(map(self._word_code, NUMBER.findall(chunk)))
        return "".join(map(self._word_code, token_words(chunk, self._knows)))

    def _code(self, word: str) -> str:
        key = word_key(word)
        return self._codes.get(key) or chr(SPARE_CODES[crc32(key.encode()) % len(SPARE_CODES)])


class Passage:
    """A text and its codes. It turns word numbers into positions and back, cutting up only the chunks asked for."""

    def __init__(self, text: str, coder: Coder) -> None:
        self.text = text
        self._coder = coder
        self.chunks = text.split(" ")
        self._coded = list(map(coder.chunk_codes.__getitem__, self.chunks))
        self.codes = "".join(self._coded)
        self._letters_before = [0, *accumulate(map(len, self.chunks))]  # for each chunk, without spaces
        self._words_before = [0, *accumulate(map(len, self._coded))]
        self._cut: dict[int, tuple[Token, ...]] = {}

    def span(self, first: int, last: int) -> Span:
        """Of the words from `first` up to, but without, `last`."""
        return self.word(first) if last == first + 1 else (self.word(first)[0], self.word(last - 1)[1])

    def word(self, number: int) -> Span:
        chunk = bisect_right(self._words_before, number) - 1
        text, offset = self.chunks[chunk], self._letters_before[chunk] + chunk
        if len(self._coded[chunk]) == 1 and text.isascii() and text.isalpha():
            return offset, offset + len(text)
        if chunk not in self._cut:
            self._cut[chunk] = self._coder.chunk_tokens[text]
        _, start, end = self._cut[chunk][number - self._words_before[chunk]]
        return offset + start, offset + end

    def first_word(self, chunk: int) -> int:
        return self._words_before[chunk]

    def code(self, part: str) -> str:
        return "".join(map(self._coder.chunk_codes.__getitem__, part.split(" ")))
