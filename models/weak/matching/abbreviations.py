"""The abbreviations that a text defines, as in "Zed disease (ZD)" or "ZD (Zed disease)".

A long form is found as by Schwartz and Hearst: it has the abbreviation's letters in order, and begins with the first.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from pnrelabel.models.mesh.vocabulary import Concept
from pnrelabel.models.text.words import normal, spellings
from pnrelabel.models.weak.matching.coding import Passage
from pnrelabel.models.weak.matching.tokens import FUNCTION_WORDS

SHORT = r"(?=[^\s)\]]{1,10}[A-Z]|[A-Z][a-z]?[\d);,])[^\W_][\w/+-]{1,10}"  # "ZD", "zDx", "Zd" or "Z1", but not "Zedol"
SHORT_FORM = re.compile(SHORT)
# What follows a semicolon or a comma is a remark: "(ZD; n = 12)".
BRACKET = re.compile(rf"\((?<= \()(?:(?P<short>{SHORT})(?:[;,] [^()]{{1,40}})?|(?P<long>[^\W\d][\w' -]{{5,80}}))\)")
LONGEST_LONG_FORM = 200  # characters
CLAUSE_END = re.compile(r"\w\w[.,;:] |\n")

PIECE = 4  # letters that two names must share, for a part of a word to count as the same
SHARE_OF_LONG_FORM, SHARE_OF_TERM = 0.4, 0.7


class Definition(NamedTuple):
    short: str
    long: str  # empty if the bracket has an acronym that the words before it do not spell
    short_codes: set[str]  # of the singular and the plural
    long_codes: str
    long_start: int  # the number of its first word
    bracket: tuple[int, int]  # its first word, and the word after its last


def definitions(passage: Passage) -> list[Definition]:
    text, chunks, first_word = passage.text, passage.chunks, passage.first_word
    if "[" in text:
        text = text.replace("[", "(").replace("]", ")")
    found = []
    chunk = position = 0
    for bracket in BRACKET.finditer(text):
        short, long = bracket.groups()
        chunk += text.count(" ", position, bracket.start())
        position = bracket.start()
        start = first_word(chunk)
        if short:
            count = _long_form_chunks(short, chunks, chunk)
            if not count and not short.isupper():
                continue
            long, long_start, long_end = " ".join(chunks[chunk - count : chunk]), first_word(chunk - count), start
            end = start + len(passage.code(bracket[0]))
        else:
            short, parts = chunks[chunk - 1], long.split(" ")
            if (
                short.islower()
                or not SHORT_FORM.fullmatch(short)
                or _long_form_chunks(short, parts, len(parts)) < len(parts)
            ):
                continue
            long_start, long_end = start, end = start, start + len(passage.code(long))
        found.append(
            Definition(
                short, long, _both_numbers(short, passage), passage.codes[long_start:long_end], long_start, (start, end)
            )
        )
    return found


def _both_numbers(short: str, passage: Passage) -> set[str]:
    singular = short.removesuffix("s")
    return {passage.code(singular), passage.code(f"{singular}s")}


def _long_form_chunks(short: str, chunks: list[str], end: int) -> int:
    """How many of the chunks before `end` spell out `short`. None do if the answer is 0."""
    initial, *others = filter(str.isalnum, short.removesuffix("s").lower())
    most = min(len(others) + 6, 2 * len(others) + 2)
    window = " ".join(chunks[max(end - most, 0) : end]).lower()
    at = len(window)
    for letter in reversed(others):
        if (at := window.rfind(letter, 0, at)) < 0:
            return 0
    while (at := window.rfind(initial, 0, at)) >= 0:
        if at and window[at - 1].isalpha():
            continue
        long = window[at:]
        first = long.partition(" ")[0]
        if first not in FUNCTION_WORDS or first == "non":
            fits = len(short) + 1 < len(long) <= LONGEST_LONG_FORM and not CLAUSE_END.search(long)
            return long.count(" ") + 1 if fits else 0
    return 0


def resembles(long: str, concepts: Iterable[Concept]) -> bool:
    """Whether a long form is another way to name one of the concepts: it is much like their terms, or holds one."""
    own = _pieces(long)
    terms = [_pieces(term.text) for concept in concepts for term in concept.terms if not term.permuted]
    if len(own.intersection(piece for term in terms for piece in term)) >= SHARE_OF_LONG_FORM * len(own):
        return True
    return any(len(term) > 2 and len(term & own) >= SHARE_OF_TERM * len(term) for term in terms)


@lru_cache(10_000)
def _pieces(name: str) -> frozenset[str]:
    """Runs of letters, by which "tetrahydroacridine" resembles "Tetrahydroaminoacridine"."""
    words = {normal(word) for word in spellings(name)} - FUNCTION_WORDS
    return frozenset(word[at : at + PIECE] for word in words for at in range(max(len(word) - PIECE, 0) + 1))
