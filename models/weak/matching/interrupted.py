"""Find the terms whose words are in a reading in order, but with gaps between them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from operator import itemgetter

from pnrelabel.models.weak.matching.gaps import Gap
from pnrelabel.models.weak.matching.lexicon import Lexicon
from pnrelabel.models.weak.matching.reading import Reading

REACH = 30  # words after its first gap, within which a term ends


def interrupted(
    reading: Reading, gaps: Iterable[Gap], lexicon: Lexicon, among: Set[str] | None, is_open: Callable[[int], bool]
) -> Iterator[tuple[int, list[int]]]:
    """Patterns, each with the places of its words. `is_open` says which are still worth finding."""
    codes, preceding = reading.codes, lexicon.preceding
    bridged: list[Gap] = []  # the gaps whose two sides are neighbours in some term
    begun: list[tuple[int, int, int, Gap]] = []  # each with a pattern for which it can be the first gap
    for gap in gaps:
        start, end, _ = gap
        if start == 0 or codes[start - 1] not in preceding.get(codes[end : end + 1], ()):
            continue
        if patterns := lexicon.with_neighbours(codes[start - 1], codes[end], among):
            bridged.append(gap)
            begun += [(start, end, p, gap) for p in patterns if _begins_before(lexicon.keys[p], codes, start, end)]
    if begun:
        walker = _Walker(reading, bridged)
        for _, _, pattern, gap in sorted(begun, key=itemgetter(0, 1, 2)):
            if is_open(pattern) and (places := walker.around(gap, lexicon.keys[pattern])):
                yield pattern, places


def _split(key: str, codes: str, start: int, end: int) -> int:
    """How many of the key's words come before the gap."""
    return key.find(codes[start - 1] + codes[end]) + 1


def _begins_before(key: str, codes: str, start: int, end: int) -> bool:
    return codes.endswith(key[: _split(key, codes, start, end)], 0, start) and key[-1] in codes[end : end + REACH]


class _Walker:
    def __init__(self, reading: Reading, gaps: list[Gap]) -> None:
        self._reading = reading
        self._starting_at: dict[int, list[Gap]] = defaultdict(list)
        for gap in gaps:
            self._starting_at[gap[0]].append(gap)

    def around(self, gap: Gap, key: str) -> list[int] | None:
        """The places of the key's words, if this is the first gap among them."""
        start, end, rule = gap
        split = _split(key, self._reading.codes, start, end)
        rest = self._onward(key[split:], end)
        return [*range(start - split, start), *rest] if rest and rule(self._reading, start, end) else None

    def _onward(self, key: str, place: int) -> list[int] | None:
        """The places of the key's words, the first of which is at `place`. It takes the first step that fits."""
        codes, places = self._reading.codes, [place]
        for code in key[1:]:
            place += 1
            if codes[place : place + 1] != code:
                gaps = self._starting_at.get(place, ())
                ends = (end for start, end, rule in gaps if codes[end] == code and rule(self._reading, start, end))
                if not (place := next(ends, 0)):
                    return None
            places.append(place)
        return places
