"""Lists whose items share words: "early- and late-onset disease", "types 1, 2 and 6", "cancer of the lip and tongue".

Each item is read with the shared words, by passing over the other items. In the examples, the gap is in brackets.
"""

import re
from collections.abc import Iterator
from itertools import chain

from pnrelabel.models.weak.matching.coding import fixed_codes
from pnrelabel.models.weak.matching.gaps import DESIGNATORS, FUNCTION, OF, THE, TYPE, Gap, is_article, is_one_phrase
from pnrelabel.models.weak.matching.lexicon import Lexicon
from pnrelabel.models.weak.matching.reading import Reading
from pnrelabel.models.weak.matching.tokens import HYPHENS

CONJUNCTIONS = fixed_codes(["and", "or", "versus", "vs"])
AND = CONJUNCTIONS[0]
NON, TO = fixed_codes(["non"]), fixed_codes(["to"])
STOPS = FUNCTION.replace(NON, "")  # no item has these
STOP_SET = frozenset(STOPS)
LONGEST_ITEM = 2  # words
LONGEST_LIST = 6  # words before the conjunction

# Patterns for codes.
ITEM_WORD = f"[^{STOPS}]"
CONJUNCTION = f"[{CONJUNCTIONS}](?<={ITEM_WORD}.)[{CONJUNCTIONS}]?"  # after an item; "and/or" is two words
LAST_ITEM = re.compile(f"{CONJUNCTION}(?=({ITEM_WORD}{{2,{LONGEST_ITEM + 1}}}))")  # with the first shared word
LIST_AFTER_OF = re.compile(f"{OF}{THE}?+({ITEM_WORD}{{1,{LONGEST_LIST}}}+){CONJUNCTION}{THE}?")
DESIGNATOR_LIST = re.compile(
    f"[{DESIGNATORS}](?<=[^{STOPS}{DESIGNATORS}].)(?:[{CONJUNCTIONS}{TO}]{{0,2}}+{TYPE}?+[{DESIGNATORS}]){{1,12}}+"
)

# Patterns for what stands between two words. The first hyphen is that of "early- and".
WORD_END = rf"(?:['\u2019]s?)?[{HYPHENS}]?"
BETWEEN_ITEMS = re.compile(rf"{WORD_END}(?:, ?|/)[{HYPHENS}]?")
IN_A_LIST = re.compile(rf"{WORD_END}(?:,? ?|/)[{HYPHENS}]?")
RANGE = re.compile(f"[{HYPHENS}]")
PLURAL = re.compile(r"[a-z]{2}[^sui]s$")


def coordinated(codes: str, lexicon: Lexicon) -> Iterator[Gap]:
    return chain(_lists_of_words(codes, lexicon), _lists_after_of(codes), _lists_of_designators(codes, lexicon))


def _lists_of_words(codes: str, lexicon: Lexicon) -> Iterator[Gap]:
    preceding = lexicon.preceding
    for found in LAST_ITEM.finditer(codes):
        conjunction = found.start()
        items = codes[max(conjunction - LONGEST_LIST, 0) : conjunction][::-1]  # the nearest word first
        for shared, code in enumerate(found[1][1:], found.end() + 1):
            before, start = preceding.get(code, ()), conjunction
            for word in items:
                if word in STOP_SET:
                    break
                if word in before:
                    yield start, shared, _shares_what_follows
                start -= 1


def _lists_after_of(codes: str) -> Iterator[Gap]:
    for found in LIST_AFTER_OF.finditer(codes):
        for item in (*range(found.start(1) + 1, found.end(1)), found.end()):
            yield found.start() + 1, item, _shares_what_precedes


def _lists_of_designators(codes: str, lexicon: Lexicon) -> Iterator[Gap]:
    for found in DESIGNATOR_LIST.finditer(codes):
        start, end = found.span()
        if codes[start - 1] in lexicon.numbered:  # most are the figures of a result
            for place in range(start + 1, end):
                yield start, place, _shares_the_name
                if codes[start - 1] == TYPE:
                    yield start - 1, place, _shares_the_name
                    yield place, end, _shares_the_head


def _shares_what_follows(reading: Reading, start: int, end: int) -> bool:
    """As in "early[-, mid- and late]-onset": the gap begins with a new item, and ends with the whole of the last."""
    codes = reading.codes
    last_item = 1 + max(place for place in range(start, end) if codes[place] in CONJUNCTIONS)
    if codes[start] in CONJUNCTIONS:
        # A comma here ends a clause, unless it is the last of several in a list.
        begins_item = "," not in reading.before(start) or (start > 1 and "," in reading.before(start - 1))
    else:
        begins_item = bool(BETWEEN_ITEMS.fullmatch(reading.before(start)))
    # In "cells and tumor growth" the first item is a thing of its own.
    is_modifier = not PLURAL.search(reading.word(start - 1)) and not is_article(reading, last_item)
    return (
        begins_item
        and is_modifier
        and _is_list(reading, start, last_item)
        and is_one_phrase(reading, last_item + 1, end)
    )


def _shares_what_precedes(reading: Reading, start: int, end: int) -> bool:
    """As in "cancer of [the lip, mouth and] tongue"."""
    begins_item = reading.codes[end - 1] in CONJUNCTIONS + THE or BETWEEN_ITEMS.fullmatch(reading.before(end))
    return bool(begins_item) and _is_list(reading, start, end)


def _shares_the_name(reading: Reading, start: int, end: int) -> bool:
    """As in "ataxia types [1, 2 and] 6". An item is whole: the "B" of "3B" is none."""
    opens = is_one_phrase(reading, start, start) or reading.codes[start] == TYPE
    return opens and _begins_designator(reading, start, end) and _is_list(reading, start + 1, end)


def _shares_the_head(reading: Reading, start: int, end: int) -> bool:
    """As in "types 1[, 2 and 6] ataxia"."""
    return (
        _begins_designator(reading, start - 1, start)
        and _is_list(reading, start, end - 1)
        and is_one_phrase(reading, end, end)
    )


def _begins_designator(reading: Reading, start: int, place: int) -> bool:
    """Whether a new item, or the conjunction before one, is at `place`. The list goes back to `start` at least."""
    pair, mark = reading.codes[place - 1 : place + 1], reading.before(place)
    if is_article(reading, place):
        return False
    if TO in pair or RANGE.fullmatch(mark):
        return TYPE in reading.codes[max(start - 1, 0) : start + 1] and pair[0] != TYPE  # "types 1-3"
    return any(code in CONJUNCTIONS for code in pair) or bool(BETWEEN_ITEMS.fullmatch(mark))


def _is_list(reading: Reading, start: int, end: int) -> bool:
    """Whether only the punctuation of a list stands before each of the places from `start` to `end`."""
    return all(
        IN_A_LIST.fullmatch(reading.before(place)) or reading.word(place - 1) == "vs" for place in range(start, end + 1)
    )
