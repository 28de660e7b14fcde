"""Concept occurrence (CO): find the concepts whose terms a text uses."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, Implementation

from pnrelabel.models.vocabulary import Concept, Term
from pnrelabel.models.words import Memo, normal, words

VERSION = 1  # raise it when the same text and terms can give other matches

Span = tuple[int, int]

# Each word of the vocabulary is coded as one character, so the automaton sees whole words and stays small.
FIRST_CODE = 0xE000  # past the surrogates
UNKNOWN = " "

ASIDE = re.compile(r"\s\([^()]*\)$|\s\([A-Z][A-Z0-9-]+\)(?=\s)")
# The full stop of "E. coli" or "subsp. lactis" is followed by lower case, and passes.
SENTENCE_END = re.compile(r"[!?;:][\"')\]]*\s|\.[\"')\]]*\s+(?![a-z])|\w{6}\.\s|\n\s*\n")
COMMA = re.compile(r",\s")
NEGATED = re.compile(r"\b[Nn]on[ \u2010\u2011-]$")
LONGEST_ACRONYM = 5


class Form(NamedTuple):
    """One way to write a concept."""

    concept: str
    text: str
    tag: str | None


class Matcher:
    def __init__(self, concepts: Iterable[Concept]) -> None:
        codes: dict[str, str] = {}
        learn = Memo(lambda word: codes.setdefault(normal(word), chr(FIRST_CODE + len(codes))))
        learn_chunk = Memo(lambda chunk: "".join(learn[word] for word, _, _ in words(chunk)))
        written: dict[str, list[Form]] = defaultdict(list)
        derived: dict[str, list[Form]] = defaultdict(list)
        for concept in concepts:
            for text, tag, as_written in _forms(concept):
                key = "".join(map(learn_chunk.__getitem__, text.split()))
                (written if as_written else derived)[key].append(Form(concept.ui, text, tag))
        # "Nitrate Reductase (NADPH)" must not claim "Nitrate Reductase", which is another concept's own term.
        forms = dict(written)
        for key, guesses in derived.items():
            owners = {form.concept for form in written.get(key, guesses)}
            forms[key] = [*written.get(key, ()), *(form for form in guesses if form.concept in owners)]
        forms.pop("", None)
        self._forms = list(forms.values())
        self._automaton = AhoCorasick(list(forms), store_patterns=False, implementation=Implementation.ContiguousNFA)
        code = Memo(lambda word: codes.get(normal(word), UNKNOWN))
        self._coded = Memo(lambda chunk: "".join([code[word] for word, _, _ in words(chunk)]))

    def find(self, text: str, among: Collection[str] | None = None) -> dict[str, Span]:
        """Concept UI -> its first span in `text`. `among` only filters the answer, but saves most of the work."""
        chunks = text.split(" ")
        coded = list(map(self._coded.__getitem__, chunks))
        hits = self._automaton.find_matches_as_indexes("".join(coded), overlapping=True)
        wanted = [hit for hit in hits if among is None or any(f.concept in among for f in self._forms[hit[0]])]
        if not wanted:
            return {}
        places = _Places(chunks, coded)
        found: dict[str, Span] = {}
        for pattern, first, last in sorted(wanted, key=lambda hit: (hit[1], -hit[2])):
            if all(form.concept in found for form in self._forms[pattern]):
                continue
            span = places.span(first, last)
            concepts = self._meant(pattern, text, span)
            longer = (h for h in hits if h[1] <= first and last <= h[2] and h[2] - h[1] > last - first)
            if concepts and not any(self._meant(p, text, places.span(a, b)) for p, a, b in longer):
                found |= {ui: span for ui in concepts if ui not in found and (among is None or ui in among)}
        return found

    def _meant(self, pattern: int, text: str, span: Span) -> list[str]:
        """The concepts that the words at `span` name, now that case and punctuation count."""
        start, end = span
        if _joined(text, start) or _joined(text, end) or NEGATED.search(text, max(start - 4, 0), start):
            return []
        used = text[start:end]
        shouting = text[max(start - 20, 0) : end + 20].isupper() and text[max(start - 20, 0) : end + 20] != used
        forms = [form for form in self._forms[pattern] if _fits(form, used, shouting)]
        # Where MeSH gives "Nylon" and "Nylons" to different concepts, the letter decides.
        literal = [form for form in forms if form.text.lower() == used.lower()]
        return [form.concept for form in literal or forms]


class _Places:
    """Turns word numbers back into positions, cutting up again only the chunks that are asked for."""

    def __init__(self, chunks: list[str], coded: list[str]) -> None:
        self._chunks = chunks
        self._characters = list(accumulate(map(len, chunks), initial=0))
        self._words = list(accumulate(map(len, coded), initial=0))

    def span(self, first: int, last: int) -> Span:
        return self._word(first)[0], self._word(last - 1)[1]

    def _word(self, number: int) -> Span:
        chunk = bisect_right(self._words, number) - 1
        _, start, end = words(self._chunks[chunk])[number - self._words[chunk]]
        offset = self._characters[chunk] + chunk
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


@lru_cache(1 << 18)
def _fits(form: Form, used: str, shouting: bool) -> bool:
    if used == form.text:
        return True
    if any(mark.search(used) and not mark.search(form.text) for mark in (SENTENCE_END, COMMA)):
        return False
    if form.tag == "TRD" and used.islower() and not form.text.islower():
        return False
    expected, seen = ([word for word, _, _ in words(text)] for text in (form.text, used))
    if len(expected) > 1:
        # The other words leave little doubt, so "Bcl-2" may stand for "BCL-2". But "cat scan" is not "CAT Scan".
        return not any(
            (_is_acronym(ours) or ours == "A") and theirs.islower()
            for ours, theirs in zip(expected, seen, strict=False)
        )
    ours, theirs = expected[0], seen[0]
    if _is_acronym(ours) or len(ours) == 1 or form.tag in ("ABB", "ACR"):
        return ours.removesuffix("s") == theirs.removesuffix("s")
    return shouting or not _is_acronym(theirs) or len(theirs) > LONGEST_ACRONYM


def _is_acronym(word: str) -> bool:
    return word[1:] != word[1:].lower() and (len(word) <= LONGEST_ACRONYM or word.isupper())
