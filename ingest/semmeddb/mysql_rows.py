"""Find the fields in a block of a MySQL export, with array operations in place of a loop over its bytes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

BACKSLASH = ord("\\")
MAX_DIGITS = 10


class RowError(Exception):
    """The text breaks its syntax at `position`, which counts from the start of the block."""

    def __init__(self, position: int, cause: str) -> None:
        super().__init__(cause)
        self.position = position


class Spans(NamedTuple):
    """Stretches of a block: one field of every row."""

    starts: Integers
    ends: Integers


@dataclass(frozen=True)
class Rows:
    """The complete rows of a block. Row i has the delimiters from `marks[opens[i]]` to `marks[closes[i]]`."""

    text: bytes
    quote: int
    marks: Integers
    opens: Integers
    closes: Integers
    consumed: int

    def __len__(self) -> int:
        return len(self.opens)

    @property
    def data(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.text, np.uint8)

    @property
    def widths(self) -> Integers:
        return self.closes - self.opens

    def position(self, row: int) -> int:
        return int(self.marks[self.opens[row]]) + 1

    def values(self, row: int) -> list[bytes]:
        return [self.value(row, column) for column in range(self.closes[row] - self.opens[row])]

    def value(self, row: int, column: int) -> bytes:
        """Without its quotes. Escapes stay as written, since no identifier has one."""
        mark = self.opens[row] + column
        return self.text[self.marks[mark] + 1 : self.marks[mark + 1]].strip().strip(bytes([self.quote]))

    def column(self, column: int) -> Spans:
        starts, ends = self.marks[self.opens + column] + 1, self.marks[self.opens + column + 1]
        quoted = self.data[starts] == self.quote
        return Spans(starts + quoted, ends - quoted)

    def numbers(self, spans: Spans) -> tuple[Integers, Mask]:
        """The spans as decimal numbers, and which of them are that."""
        lengths = spans.ends - spans.starts
        numbers = np.zeros(len(self), np.int64)
        valid = (lengths > 0) & (lengths <= MAX_DIGITS)
        for place in range(lengths.max(initial=0, where=valid)):
            digits = (self.data.take(spans.ends - 1 - place, mode="clip") - np.uint8(ord("0"))) * (lengths > place)
            valid &= digits <= 9
            numbers += digits * np.int64(10**place)
        return numbers, valid


def find_delimiters(text: bytes, quote: int, delimiters: bytes) -> tuple[Integers, Integers]:
    """Positions of the delimiters outside quotes, and of quotes that neither begin nor end a field.

    `text` must begin outside quotes. Two stray quotes would silently join all the rows between them.
    """
    data = np.frombuffer(text, np.uint8)
    quotes = data == quote
    quotes[_escaped(data)] = False
    outside = ~(_odd_so_far(quotes) | quotes)
    marks = np.zeros(len(data), np.bool_)
    for delimiter in delimiters:
        marks |= data == delimiter
    bare = outside & ~marks & (data > ord(" "))
    strays = (quotes[:-1] & bare[1:]) | (bare[:-1] & quotes[1:])
    return np.flatnonzero(marks & outside), np.flatnonzero(strays)


def refuse_strays(strays: Integers) -> None:
    if len(strays):
        raise RowError(int(strays[0]), "a quote in the middle of a field has no backslash before it")


def _escaped(data: NDArray[np.uint8]) -> Integers:
    """In a run of backslashes the first, third and so on escape the byte that follows."""
    slashes = np.flatnonzero(data[:-1] == BACKSLASH)
    run_starts = np.maximum.accumulate(np.where(np.diff(slashes, prepend=-2) > 1, slashes, 0))
    return np.asarray(slashes[(slashes - run_starts) % 2 == 0] + 1)


def _odd_so_far(mask: Mask) -> Mask:
    """`np.logical_xor.accumulate(mask)`, many times faster because it takes 64 positions at a time."""
    packed = np.packbits(mask, bitorder="little")
    words = np.concatenate([packed, np.zeros(-len(packed) % 8, np.uint8)]).view("<u8")
    for shift in (1, 2, 4, 8, 16, 32):
        words ^= words << shift
    words[1:] ^= np.bitwise_xor.accumulate(words[:-1] >> 63) * np.uint64(2**64 - 1)
    return np.unpackbits(words.view(np.uint8), count=len(mask), bitorder="little").view(np.bool_)
