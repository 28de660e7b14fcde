"""A passage as a reader takes it in: abbreviations stand for their words, and their brackets are passed over."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from operator import itemgetter

from pnrelabel.models.weak.matching.abbreviations import Definition
from pnrelabel.models.weak.matching.coding import Passage
from pnrelabel.models.weak.matching.tokens import FUNCTION_WORDS

# The first word that is replaced, the word after the last, and the definition whose long form is read instead.
Edit = tuple[int, int, Definition | None]
MOST_DEFINITIONS = 50  # each takes a pass over the text


class Reading:
    """A place is the number of a word in the reading. A seam is a place where an edit begins or ends."""

    def __init__(self, passage: Passage, defined: Sequence[Definition], matters: Callable[[str], bool]) -> None:
        """`matters` says, from the codes of a long form, whether it is worth reading for its abbreviation."""
        self.passage = passage
        self.seams: list[int] = []
        self._edits: list[Edit] = []
        self._edit_places: list[int] = []
        written, parts, done, place = passage.codes, [], 0, 0
        for edit in _edits(written, defined, matters) if defined else ():
            start, end, definition = edit
            if start < done:
                continue
            place += start - done
            self._edits.append(edit)
            self._edit_places.append(place)
            self.seams.append(place)
            parts.append(written[done:start])
            if definition:
                parts.append(definition.long_codes)
                place += len(definition.long_codes)
                self.seams.append(place)
            done = end
        self.codes = "".join(parts) + written[done:]

    def written(self, first: int, last: int) -> tuple[int, int]:
        """The words of the passage in which the places from `first` up to `last` are written."""
        return self._source(first)[1], self._source(last - 1)[2]

    def span(self, place: int) -> tuple[int, int]:
        """Where the word is spelt out, which for an abbreviation is in its definition."""
        return self.passage.word(self._source(place)[0])

    def word(self, place: int) -> str:
        start, end = self.span(place)
        return self.passage.text[start:end]

    def before(self, place: int) -> str:
        """The spaces and punctuation between the word at `place` and the one before."""
        (previous, _, previous_end, _), (own, own_start, _, _) = self._source(place - 1), self._source(place)
        if own_start < previous_end:  # both are in one long form
            return self._between(previous, own)
        if own_start == previous_end:
            return self._between(previous_end - 1, own_start)
        after_bracket = self._between(own_start - 1, own_start)
        return self._between(previous_end - 1, previous_end).rstrip(" ([") + after_bracket.lstrip(")]")

    def misreads(self, place: int) -> bool:
        """Whether a word was taken for an abbreviation that it is not: codes do not tell "ad" from "AD"."""
        _, start, end, definition = self._source(place)
        if not definition:
            return False
        used = self.passage.text[slice(*self.passage.span(start, end))]
        return used.removesuffix("s") != definition.short.removesuffix("s")

    def _between(self, left: int, right: int) -> str:
        return self.passage.text[self.passage.word(left)[1] : self.passage.word(right)[0]]

    def _source(self, place: int) -> tuple[int, int, int, Definition | None]:
        """The word that is read at a place, the start and end of the words written there, and what expands them."""
        word = place
        if number := bisect_right(self._edit_places, place):
            start, end, definition = self._edits[number - 1]
            offset = place - self._edit_places[number - 1]
            length = len(definition.long_codes) if definition else 0
            if definition and offset < length:
                return definition.long_start + offset, start, end, definition
            word = end + offset - length
        return word, word, word + 1, None


def _edits(codes: str, defined: Sequence[Definition], matters: Callable[[str], bool]) -> list[Edit]:
    """In the text's order. Of those that begin together, a bracket comes first, and then the longest abbreviation."""
    edits: list[Edit] = [(*definition.bracket, None) for definition in defined]
    usable = {
        short: one
        for one in defined[:MOST_DEFINITIONS]
        if matters(one.long_codes)
        for short in one.short_codes
        if short
    }
    for short in sorted(usable, key=len, reverse=True):
        definition = usable[short]
        at = -1 if definition.short.lower() in FUNCTION_WORDS else codes.find(short)  # "OR" has the code of "or"
        while at >= 0:
            edits.append((at, at + len(short), definition))
            at = codes.find(short, at + len(short))
    return sorted(edits, key=itemgetter(0))
