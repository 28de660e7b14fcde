"""Cut text into words, and bring the ways of writing a word to one form."""

import re
import unicodedata
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma sigma tau upsilon"
)
GREEK_NAMES = {chr(0x3B1 + i): name for i, name in enumerate(f"{GREEK} phi chi psi omega".split())}

# One character for one, so that positions in the original text hold.
LOOK_ALIKES = str.maketrans(
    dict(
        [
            *zip("АВЕКМНОРСТХаеорсухі", "ABEKMHOPCTXaeopcyxi", strict=True),  # noqa: RUF001  Cyrillic
            *zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο", "ABEZHIKMNOPTYXo", strict=True),  # noqa: RUF001  Greek
            *zip("ΓΔΘΛΞΠΣΦΨΩ∆µϐɑɣɛĸ", "γδθλξπσφψωδμβαγεκ", strict=True),
            *zip("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", "0123456789" * 2, strict=True),
            *zip("’‘ʼ´`øØłŁ", "'''''oOlL", strict=True),  # noqa: RUF001
        ]
    )
)
SHARP_S_AS_BETA = re.compile(r"(?<![a-zäöü])ß|ß(?=\d)")

_LETTERS = r"(?:[^\W\d_\u03b1-\u03c9]+|[\u0300-\u036f\u00ad])+"
_SPELLED = "(?:alpha|beta|gamma|delta|kappa)"
WORD = re.compile(
    rf"(?<=\w)'[sS]\b"  # a possessive, matched only to be dropped
    rf"|(\d+|[\u03b1-\u03c9]|{_SPELLED}(?=[A-Z])|[A-Z]{{2,}}(?={_SPELLED})|{_LETTERS})"
)

PLURAL = re.compile(r"(?<=..[^aeiou])(ies|ie)$|(?:(?<=ss)|(?<=x)|(?<=[cs]h)|(?<=...us))es?$|(?<=..[^sui])s$|(?<=..a)e$")
LONGEST_PLURAL = len("ies")
BRITISH = {
    r"[ao]e(?=.)": "e",
    r"(?<=...)our(?=$|al|ed|ing)": "or",
    r"(?<=...[iy])s(?=e$|ed$|er$|ing$|ation)": "z",
    r"(?<=..[bt])re$": "er",
    r"(?<=..el|..al)l(?=ing$|ed$|or$)": "",
    r"(?<=..og)ue$|(?<=gram)me$": "",
    r"(?<=sul)ph": "f",
    r"(?<=leu)c(?=[oe])": "k",
}
ANY_BRITISH = re.compile("|".join(f"({pattern})" for pattern in BRITISH))
AMERICAN = ("", *BRITISH.values())


def words(text: str) -> list[tuple[str, int, int]]:
    """Each word in plain letters, with its case kept, and its start and end. "IL6" is two words, as "IL-6" is."""
    if text.isascii():
        return [(found[1], *found.span()) for found in WORD.finditer(text) if found[1]]
    text = SHARP_S_AS_BETA.sub("β", text.translate(LOOK_ALIKES))
    return [(_plain(found[1]), *found.span()) for found in WORD.finditer(text) if found[1]]


def spellings(text: str) -> list[str]:
    """`words` without the places, which is quicker."""
    if not text.isascii():
        return [word for word, _, _ in words(text)]
    return [text] if text.isalpha() and text[1:].islower() else list(filter(None, WORD.findall(text)))


@lru_cache(1 << 18)
def normal(word: str) -> str:
    """Lower case, singular and American. The result is a key, and need not be a real word."""
    word = word.lower()
    if ending := PLURAL.search(word, len(word) - LONGEST_PLURAL):
        word = word[: ending.start()] + ("y" if ending[1] else "")
    return ANY_BRITISH.sub(lambda found: AMERICAN[found.lastindex or 0], word) if len(word) > 4 else word


def _plain(word: str) -> str:
    word = unicodedata.normalize("NFKD", word.replace("ß", "ss").replace("æ", "ae").replace("œ", "oe"))
    return "".join(GREEK_NAMES.get(letter, letter) for letter in word if letter.isalnum())


class Memo(dict[K, T]):
    """A bounded cache that `map` can call at a dictionary's speed, which is what the work per word needs."""

    def __init__(self, compute: Callable[[K], T], limit: int = 500_000) -> None:
        super().__init__()
        self._compute, self._limit = compute, limit

    def __missing__(self, key: K) -> T:
        if len(self) >= self._limit:
            self.clear()
        value = self[key] = self._compute(key)
        return value


def chunk_memo(compute: Callable[[str], T], limit: int = 500_000) -> Memo[str, T]:
    """For what depends only on the words of a piece of text: "(fever)," shares the work done for "fever"."""
    memo: Memo[str, T] = Memo(lambda c: compute(c) if (bare := c.strip("()[],.;:")) == c else memo[bare], limit)
    return memo
