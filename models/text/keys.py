"""Words and headings as numbers that are the same in every process, so that they can be sorted and stored."""

import re
from collections.abc import Iterable
from itertools import chain, pairwise
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from pnrelabel.models.text.words import Memo, chunk_memo, normal, spellings

# Cutting words short is a better stemmer for Greek and Latin compounds than stripping English suffixes.
STEM = 6
ROOT = 4
# A stem's key spells its root and then its ending, so the stems of one root are a range of keys.
ROOT_BITS = 21
ENDING_BITS = 11
FIRST_STEM = 1 << 20  # the keys below are headings
# Headings and the stems of a text fit in 32 bits. Other kinds of key have one of these added.
IN_TITLE, IN_HEADINGS, WHOLE_WORD, WHOLE_ROOT = (kind << 32 for kind in range(1, 5))

# Short on purpose: the usual lists hold "back", "system" and "third", which name things here.
STOP_WORD = re.compile("an?|and|are|as|at|be|by|for|from|in|is|of|on|or|that|the|this|to|was|we|were|with")


Keys = tuple[int, int, int]  # of the word, its stem and its root; a plain tuple costs the garbage collector nothing


def _keys(word: str) -> Keys:
    root = FIRST_STEM + (_number(word[:ROOT], ROOT_BITS) << ENDING_BITS)
    stem = root + _number(word[ROOT:STEM], ENDING_BITS)
    return stem if len(word) < STEM else WHOLE_WORD + crc32(word.encode()), stem, WHOLE_ROOT + root


def _number(letters: str, bits: int) -> int:
    """ASCII is spelled out, which fills less than 7/8 of the range. Other scripts are hashed into the next 1/16."""
    if letters.isascii():
        return int(f"0{letters}", 36) + int("0" + "1" * len(letters), 36)  # digits from 1, so that "0" is not "00"
    return (7 << bits - 3) + crc32(letters.encode()) % (1 << bits - 4)


_word_keys = Memo(_keys, 200_000)


def chunk_keys(chunk: str) -> list[Keys]:
    """For text with no space in it. A code such as "IgG2" counts whole as well, since its parts are each common."""
    kept = [word for word in spellings(chunk) if word == "A" or not STOP_WORD.fullmatch(word.lower())]
    keys = [_word_keys[normal(word)] for word in kept]
    for word, number in pairwise(kept):
        if number.isdigit() and not word.isdigit():
            keys.append(_word_keys[normal(word)[-3:] + number])
    return keys


_name_chunks = chunk_memo(chunk_keys, 200_000)


def name_keys(name: str) -> Iterable[Keys]:
    """The content words of one of MeSH's names or terms."""
    return chain.from_iterable(map(_name_chunks.__getitem__, name.split()))


def places(known: NDArray[Any], wanted: NDArray[Any]) -> NDArray[np.int64]:
    """Where each of `wanted` is in `known`, which is sorted. What is not there has the place after the last."""
    found = known.searchsorted(wanted)
    if len(known):
        found[known.take(found, mode="clip") != wanted] = len(known)
    return found
