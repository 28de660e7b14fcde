"""Concept occurrence (CO): find the concepts whose terms a text uses."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Set
from itertools import accumulate

from ahocorasick_rs import AhoCorasick, Implementation

from pnrelabel.models.mesh.vocabulary import Concept, Term
from pnrelabel.models.text.words import Memo, chunk_memo, normal, spellings, words

VERSION = 2  # raise it when the same text and terms can give other matches

Span = tuple[int, int]
BREAK = " \n\n "  # between pieces of text that no term may cross

# Each word of the vocabulary is coded as one character, so the automaton sees whole words and stays small.
FIRST_CODE = 0xE000  # past the surrogates
UNKNOWN = " "

ASIDE = re.compile(r"\s\([^()]*\)$|\s\([A-Z][A-Z0-9-]+\)(?=\s)")
# The full stop of "E. coli" or "subsp. lactis" is followed by lower case, and passes.
SENTENCE_END = re.compile(r"[!?;:][\"')\]]*\s|\.[\"')\]]*\s+(?![a-z])|\w{6}\.\s|\n\s*\n")
COMMA = re.compile(r",\s")
NEGATED = re.compile(r"\b[Nn]on[ \u2010\u2011-]$")
LONGEST_ACRONYM = 5


# One way to write a concept: its UI, a text and a tag. The garbage collector would keep visiting a NamedTuple.
Form = tuple[str, str, str | None]


class Matcher:
    def __init__(self, concepts: Iterable[Concept], groups: Callable[[str], Iterable[str]] = lambda ui: (ui,)) -> None:
        """`groups` gives the names by which `find` can be asked for a concept."""
        codes: dict[str, str] = {}
        coded = _coder(lambda word: codes.setdefault(normal(word), chr(FIRST_CODE + len(codes))))
        self._written: dict[str, tuple[Form, ...]] = {}
        self._derived: dict[str, tuple[Form, ...]] = {}
        for concept in concepts:
            for text, tag, as_written in _forms(concept):
                if key := "".join(map(coded, text.split())):
                    forms = self._written if as_written else self._derived
                    forms[key] = (*forms.get(key, ()), (concept.ui, text, tag))
        self._keys = list(self._written | self._derived)
        self._automaton = AhoCorasick(self._keys, store_patterns=False, implementation=Implementation.ContiguousNFA)
        self._coded = _coder(lambda word: codes.get(normal(word), UNKNOWN))
        self._groups = groups
        # Most terms are never met, so all else about them waits until they are.
        self._concepts = Memo[int, tuple[str, ...]](lambda pattern: tuple({form[0] for form in self._forms(pattern)}))
        self._pattern_groups = Memo(self._groups_of)
        self._named = Memo(self._concepts_named, 200_000)

    def find(self, text: str, among: Set[str] | None = None) -> dict[str, Span]:
        """Concept UI -> its first span in `text`. `among` only keeps some groups, but saves most of the work."""
        chunks = text.split(" ")
        coded = list(map(self._coded, chunks))
        wanted = hits = self._automaton.find_matches_as_indexes("".join(coded), overlapping=True)
        if among is not None:
            outside, groups = among.isdisjoint, self._pattern_groups
            wanted = [hit for hit in hits if not outside(groups[hit[0]])]
        if not wanted:
            return {}
        places = _Places(chunks, coded)
        phrases = [hit for hit in hits if hit[2] - hit[1] > 1]
        found: dict[str, Span] = {}
        settled = set()
        for first, _, last, pattern in sorted([(first, -last, last, pattern) for pattern, first, last in wanted]):
            if pattern in settled:
                continue
            for longer, start, end in phrases:
                covers = start <= first and last <= end and longer != pattern
                if covers and self._meant(longer, text, places.span(start, end)):
                    break
            else:
                span = places.span(first, last)
                for ui in self._meant(pattern, text, span):
                    if among is None or not among.isdisjoint(self._groups(ui)):
                        found.setdefault(ui, span)
                if all(map(found.__contains__, self._concepts[pattern])):
                    settled.add(pattern)
        return found

    def _meant(self, pattern: int, text: str, span: Span) -> tuple[str, ...]:
        """The concepts that the words at `span` name, now that case and punctuation count."""
        start, end = span
        if _joined(text, start) or _joined(text, end) or NEGATED.search(text, start - 4, start):
            return ()
        used, around = text[start:end], text[max(start - 20, 0) : end + 20]
        return () if BREAK in used else self._named[pattern, used, around.isupper() and around != used]

    def _concepts_named(self, use: tuple[int, str, bool]) -> tuple[str, ...]:
        pattern, used, shouting = use
        forms = [(ui, text) for ui, text, tag in self._forms(pattern) if _fits(text, tag, used, shouting)]
        # Where MeSH gives "Nylon" and "Nylons" to different concepts, the letter decides.
        literal = [(ui, text) for ui, text in forms if text.lower() == used.lower()]
        return tuple(dict(literal or forms))

    def _groups_of(self, pattern: int) -> tuple[str, ...]:
        return tuple({group for ui in self._concepts[pattern] for group in self._groups(ui)})

    def _forms(self, pattern: int) -> list[Form]:
        written, derived = (forms.get(self._keys[pattern], ()) for forms in (self._written, self._derived))
        # "Nitrate Reductase (NADPH)" must not claim "Nitrate Reductase", which is another concept's own term.
        owners = {ui for ui, _, _ in written or derived}
        return [*written, *(form for form in derived if form[0] in owners)]


def _coder(code: Callable[[str], str]) -> Callable[[str], str]:
    """From a chunk of text to one character for each of its words."""
    remembered = Memo(code).__getitem__
    return chunk_memo(lambda chunk: "".join(map(remembered, spellings(chunk)))).__getitem__


_chunk_spans = Memo[str, tuple[Span, ...]](lambda chunk: tuple([word[1:] for word in words(chunk)]), 200_000)


class _Places:
    """Turns word numbers back into positions, cutting up again only the chunks that are asked for."""

    def __init__(self, chunks: list[str], coded: list[str]) -> None:
        self._chunks = chunks
        self._characters = list(accumulate(map(len, chunks), initial=0))
        self._words = list(accumulate(map(len, coded), initial=0))

    def span(self, first: int, last: int) -> Span:
        span = self._word(first)
        return span if last == first + 1 else (span[0], self._word(last - 1)[1])

    def _word(self, number: int) -> Span:
        chunk = bisect_right(self._words, number) - 1
        text, offset = self._chunks[chunk], self._characters[chunk] + chunk
        if text.isascii() and text.isalpha() and self._words[chunk + 1] - self._words[chunk] == 1:
            return offset, offset + len(text)
        start, end = _chunk_spans[text][number - self._words[chunk]]
        return offset + start, offset + end


def _forms(concept: Concept) -> Iterator[tuple[str, str | None, bool]]:
    """Each text with its tag, and whether MeSH writes it so."""
    for term in concept.terms or (Term(concept.name),):
        inverted = ", " in term.text
        # A rotation such as "Cancer, Breast" is for paper indexes: in a text it is two items of a list.
        if not (inverted and term.permuted):
            yield term.text, term.tag, True
        bare = ASIDE.sub("", term.text) if "(" in term.text else term.text
        if bare != term.text and not (inverted and term.permuted):
            yield bare, term.tag, False
        if inverted:
            yield " ".join(reversed(bare.split(", "))), term.tag, False


def _joined(text: str, at: int) -> bool:
    """Whether `at` lies inside a word, as the end of "CD1" does in "CD1a"."""
    return 0 < at < len(text) and text[at - 1].isalnum() and text[at].isalnum()


def _fits(term: str, tag: str | None, used: str, shouting: bool) -> bool:
    if used == term:
        return True
    if not used.isalpha() and any(mark.search(used) and not mark.search(term) for mark in (SENTENCE_END, COMMA)):
        return False
    if tag == "TRD" and used.islower() and not term.islower():
        return False
    expected, seen = spellings(term), spellings(used)
    if len(expected) > 1:
        # The other words leave little doubt, so "Bcl-2" may stand for "BCL-2". But "cat scan" is not "CAT Scan".
        return not any(
            (_is_acronym(ours) or ours == "A") and theirs.islower()
            for ours, theirs in zip(expected, seen, strict=False)
        )
    ours, theirs = expected[0], seen[0]
    if _is_acronym(ours) or len(ours) == 1 or tag in ("ABB", "ACR"):
        return ours.removesuffix("s") == theirs.removesuffix("s")
    return shouting or not _is_acronym(theirs) or len(theirs) > LONGEST_ACRONYM


def _is_acronym(word: str) -> bool:
    return word[1:] != word[1:].lower() and (len(word) <= LONGEST_ACRONYM or word.isupper())
