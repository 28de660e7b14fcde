"""Share a work item among small pieces of work."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
LABEL_OVERHEAD = 20  # a label's queries take about as long as this many of its articles


def pack(sized: Iterable[tuple[T, int]], capacity: int) -> Iterator[list[T]]:
    """Consecutive pieces, as many as fit. One that is too large stands alone."""
    pieces: list[T] = []
    used = 0
    for piece, size in sized:
        if pieces and used + size > capacity:
            yield pieces
            pieces, used = [], 0
        pieces.append(piece)
        used += size
    if pieces:
        yield pieces
