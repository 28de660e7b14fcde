"""What stands beside a term and gives its words another meaning."""

import re

from pnrelabel.models.weak.matching.tokens import FUNCTION_WORDS, HYPHENS

REACH = 40  # characters that are read on either side

OTHER_BY_PREFIX = re.compile(rf"\b(?:non[ {HYPHENS}]|(?:pseudo|un)[{HYPHENS}])$", re.IGNORECASE)
# A "Zed disease-like" illness is another one. But an article on "micelle-like" particles is about micelles.
OTHER_BY_SUFFIX = re.compile(
    rf"(?:(?<=[Dd]isease)|(?<=[Ss]yndrome)|(?<=[Dd]isorder)|(?<=[ -][\dA-Z])|(?<=I[IVX]))[{HYPHENS}]like\b"
)
IN_A_SERIES = re.compile(r"(?:\d[.,]\d|\b[DLRS][,/][DLRS])$")  # the "5" of "2.5", and the "S" of "(R,S)"

UNIT = (
    r"(?:second|sec|minute|min|hour|hr|h|day|d|week|wk|month|mo|year|yr|decade|time|fold|percent|[mµμnk]?g|[mµμ]?[lLM]"
    r"|[cmn]m|IU)s?"
)
COUNTED = r"(?:men|women|males|females|boys|girls|controls|healthy|of|out of)"
MORE_DIGITS = re.compile(r"\.\d|,\d{3}\b|\s?%")
QUANTITY = re.compile(rf"(?:(?:[{HYPHENS}/]|,? (?:to|and|or) |, )[\d.]{{1,5}}){{0,4}}[ -](?:{UNIT}|{COUNTED})\b(?!-\w)")
LOOSE_NUMBER = re.compile(r"(?<![Tt]ype)(?<![Tt]ypes)\s\d+$")
RESIDUES = re.compile(rf"[{HYPHENS}]\d+\)")  # "angiotensin-(1-7)"

NEXT_WORD = re.compile(r"[ /-]([^\W_]+)")
CONTINUING = frozenset({"and", "or", "to", "versus", "vs"})  # "stroke, acute or chronic kidney injury"
ANY_BRACKET = re.compile(r"[()\[\]]")
BRACKET_OPENS, BRACKET_CLOSES = re.compile(r"\s[(\[][^)\]]*$"), re.compile(r"[^(\[]*[)\]]\s")


def changes_meaning(text: str, start: int, end: int) -> bool:
    """Whether the words from `start` to `end` are part of something else."""
    before, after = text[start - 1 : start], text[end : end + 1]
    if before in " (" and after in " ,.):;" and text[start - 4 : start - 1].lower() != "non":
        return text[end - 1].isdigit() and _ends_in_a_quantity(text, start, end)  # the usual case, and a quick one
    if (before.isalnum() and text[start].isalnum()) or (after.isalnum() and text[end - 1].isalnum()):
        return True  # "CD1" in "CD1a"
    if is_negated(text, start) or OTHER_BY_SUFFIX.match(text, end):
        return True
    if before in ".,/" and IN_A_SERIES.search(text, max(start - 2, 0), start + 1):
        return True
    return text[end - 1].isdigit() and _ends_in_a_quantity(text, start, end)


def is_negated(text: str, start: int) -> bool:
    return bool(OTHER_BY_PREFIX.search(text, max(start - len("pseudo-"), 0), start))


def is_in_capitals(text: str, start: int, end: int) -> bool:
    """Whether the words around these are in capitals too, as in an old title."""
    around = text[max(start - 20, 0) : end + 20]
    return around.isupper() and len(around) > end - start


def ends_phrase(text: str, end: int) -> bool:
    following = NEXT_WORD.match(text, end, end + REACH)
    if following and following[1] in CONTINUING:
        return not text[end - 1].islower()  # a number or a letter is complete: "Zed disease, type 1 or 2"
    return not following or following[1] in FUNCTION_WORDS


def straddles_bracket(text: str, start: int, end: int) -> bool:
    """A term can take in a whole bracket, as in "Zed disease (type 2)", but not a part: "Zed (type 2 fibres)"."""
    if not ANY_BRACKET.search(text, start, end):
        return False
    if BRACKET_OPENS.search(text, start, end) and text[end : end + 1] not in ")],;":
        return True
    return bool(BRACKET_CLOSES.match(text, start, end)) and text[start - 1 : start] not in "(["


def _ends_in_a_quantity(text: str, start: int, end: int) -> bool:
    if MORE_DIGITS.match(text, end) or (RESIDUES.match(text, end, end + REACH) and "(" in text[start:end]):
        return True
    return bool(LOOSE_NUMBER.search(text, start, end) and QUANTITY.match(text, end))
