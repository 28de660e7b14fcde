"""The words as the matcher counts them: "pre-senile" is one word, "IIIB" is two, and "II" is the word "2"."""

import re
from collections.abc import Callable

from pnrelabel.models.text.words import normal, spellings, words

Token = tuple[str, int, int]  # a word, its start and its end

HYPHENS = r"\-\u2010\u2011\u2013"  # for a character class
UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
ROMAN = {"x" * (number // 10) + UNITS[number % 10]: str(number) for number in range(1, 30)}
SAME_WORD = ROMAN | {"subtype": "type"}
LETTERED_NUMERAL = re.compile(r"(?:I|I[VX])[A-Da-d]|(?:III?|[VX]I{1,3})[A-Ha-h]")

# What is written with a hyphen as often as without: a prefix, or a combining form such as "gastro".
PREFIX = (
    "(?i:bi|co|de|extra|hemi|hyper|infra|inter|intra|mid|multi|non|over|para|peri|poly|pre|pro|re|semi|sub"
    "|super|supra|trans|tri|ultra|under|uni|[a-z]{2,20}o)"
)
HYPHENATED = re.compile(rf"\b{PREFIX}[{HYPHENS}](?=[A-Za-z][a-z]{{2}})")
MAY_DIFFER = re.compile(rf"[<IVX]|[{HYPHENS}][A-Za-z][a-z]")  # a quick test for all that `tokens` does
MARKUP = re.compile(r"</?(?:i|b|u|em|strong|italic|bold|sub|sup|inf)>", re.IGNORECASE)

# Words that join or point, and never say what kind of thing is meant.
_FUNCTION_WORDS = """
about after against all also although among an and any are as at be because been before being between both but by
can could did do does during each either for from had has have how however if in including into is it its may might
more most neither no non nor not of on only or our over per should since so some such than that the their then there
these they this those through thus to under upon versus via vs was we were when where whereas whether which while
who whose will with within without would
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())


def word_key(word: str) -> str:
    """The same for all the ways to write a word."""
    key = normal(word)
    return SAME_WORD.get(key, key)


def is_numeral(word: str) -> bool:
    return word.isdigit() or word.lower() in ROMAN


def tokens(text: str, is_word: Callable[[str], bool] = lambda word: True) -> list[Token]:
    """A prefix is joined to what follows its hyphen if `is_word` knows the result."""
    if "<" in text:
        text = MARKUP.sub(lambda tag: " " * len(tag[0]), text)
    after_prefix = {prefix.end() for prefix in HYPHENATED.finditer(text)}
    found: list[Token] = []
    for word, start, end in words(text):
        if found and start in after_prefix and is_word(solid := found[-1][0] + word.lower()):
            found[-1] = solid, found[-1][1], end
            after_prefix.discard(end + 1)  # or a long chain of prefixes would be copied again for each of them
        elif LETTERED_NUMERAL.fullmatch(word):
            found += [(word[:-1], start, end - 1), (word[-1], end - 1, end)]
        else:
            found.append((word, start, end))
    return found


def token_words(text: str, is_word: Callable[[str], bool] = lambda word: True) -> list[str]:
    """`tokens` without the places, which is quicker."""
    if text.isalpha() and text.islower():
        return spellings(text)
    if MAY_DIFFER.search(text) and ("<" in text or LETTERED_NUMERAL.search(text) or HYPHENATED.search(text)):
        return [word for word, _, _ in tokens(text, is_word)]
    return spellings(text)
