"""Whether words that have a term's codes are that term, now that case and punctuation count."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from pnrelabel.models.weak.matching.lexicon import Form
from pnrelabel.models.weak.matching.tokens import is_numeral, token_words

# The full stop of "E. coli" or "subsp. lactis" is followed by lower case, and passes.
SENTENCE_END = re.compile(r"[!?;:][\"')\]]*\s|\.[\"')\]]*\s+(?![a-z])|\w{6}\.\s|\n\s*\n")
COMMA = re.compile(r",\s(?![Tt]ypes? )")
DASH = re.compile(r"\s[\u2013-]\s|\u2014|--")
DECIMAL = re.compile(r"\d\.\d")
BRACKETED_NUMBER = re.compile(r"\s[(\[]\d+$")  # a count or a reference
BRACKETED_NAME = re.compile(r"^[Tt]ype \w+ [(\[][^)\]]*$")  # in "Zed ataxia type 3 (Wye disease)" the type is Zed's
ARTICLE = re.compile(r"\sa$")
BREAKS = (SENTENCE_END, COMMA, DASH, DECIMAL, BRACKETED_NUMBER, BRACKETED_NAME, ARTICLE)  # unless the term has the same
PUNCTUATED = re.compile(r"[^\w -]|[ -]-| a$")  # a quick test for any of them

LONGEST_ACRONYM = 5
NUMBERED = frozenset({"type", "types", "subtype", "subtypes", "class", "factor", "grade", "group", "phase", "stage"})
DESIGNATION = re.compile(r", .*\b(?:Type|Form|Class|Group|Variant|Subunit|Chain|[0-9]+|[IVX]+)\b")
# Surnames in the names of diseases that are also everyday words.
EVERYDAY_EPONYM = re.compile(
    r"(?:bang|best|bright|brown|fifth|fourth|good|hers?|job|little|long|low|pick|short|sixth|still|sweet|swift|west"
    r"|white|young)s? diseases?",
    re.IGNORECASE,
)

_words = lru_cache(100_000)(token_words)


class Naming(NamedTuple):
    concepts: tuple[str, ...]
    is_sole: bool = False  # these words can name one concept only, and do
    must_end_phrase: bool = False  # or else its last word belongs to what follows: "stroke, acute kidney injury"


NOTHING = Naming(())


def naming(forms: Collection[Form], used: str, shouting: bool) -> Naming:
    """What the words `used` name. `shouting` says that the text around them is in capitals."""
    fitting = [(ui, text) for ui, text, tag, _ in forms if _fits(text, tag, used, shouting)]
    if len(dict(fitting)) > 1:
        # Where MeSH gives "Nylon" and "Nylons", or "Zed 1" and "Zed I", to different concepts, the letter decides.
        literal = [(ui, text) for ui, text in fitting if text.lower() == used.lower()]
        fitting = literal or [(ui, text) for ui, text in fitting if _numerals(text) == _numerals(used)] or fitting
    inverted = all(_is_inverted(text, used) for _, text in fitting)
    is_sole = bool(fitting) and len({form[0] for form in forms}) == 1
    return Naming(tuple(dict(fitting)), is_sole, inverted or bool(EVERYDAY_EPONYM.fullmatch(used)))


def is_acronym(word: str) -> bool:
    return word[1:] != word[1:].lower() and (len(word) <= LONGEST_ACRONYM or word.isupper())


def _is_inverted(term: str, used: str) -> bool:
    """ "Zed Disease, Type 1" without its comma is in natural order, and "Ear, Nose and Throat" is a list."""
    return " and " not in term and (", " in used or (", " in term and not DESIGNATION.search(term)))


def _fits(term: str, tag: str | None, used: str, shouting: bool) -> bool:
    if used == term:
        return True
    if PUNCTUATED.search(used) and any(mark.search(used) and not mark.search(term) for mark in BREAKS):
        return False
    if used.islower() and not term.islower() and (tag == "TRD" or EVERYDAY_EPONYM.fullmatch(used)):
        return False
    expected, seen = _words(term), _words(used)
    if len(expected) > 1:
        return all(map(_word_fits, ["", *expected], expected, seen))
    ours, theirs = expected[0], seen[0]
    if is_acronym(ours) or len(ours) == 1 or is_numeral(ours) or tag in ("ABB", "ACR"):
        return ours.removesuffix("s") == theirs.removesuffix("s")
    return shouting or not is_acronym(theirs) or len(theirs) > LONGEST_ACRONYM


def _word_fits(previous: str, ours: str, theirs: str) -> bool:
    """The other words leave little doubt, so "Bcl-2" may stand for "BCL-2". But "cat scan" is not "CAT Scan"."""
    if is_numeral(ours) and previous.lower() in NUMBERED:
        return True
    if is_numeral(ours) and ours.isdigit() != theirs.isdigit():
        # "IV Drip" is not "4 drip", "Monosomy X" is not "monosomy 10", and "Histone H1" is not "histone HI".
        roman = theirs if ours.isdigit() else ours
        return bool(previous) and roman.isupper() and roman not in ("V", "X")
    return not (theirs.islower() and (is_acronym(ours) or (ours == "A" and not is_numeral(previous))))


def _numerals(text: str) -> list[str]:
    return [word.upper() for word in _words(text) if is_numeral(word)]
