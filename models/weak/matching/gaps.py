"""Words that can stand inside a term without breaking it. `coordination` adds the other items of a list.

A gap is proposed from the codes alone, which is quick. Its rule, which reads the text, is asked only when a term fits
around it. In the examples, the gap is in brackets.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from pnrelabel.models.weak.matching.coding import DESIGNATOR_WORDS, KIND_WORDS, fixed_codes
from pnrelabel.models.weak.matching.lexicon import Lexicon
from pnrelabel.models.weak.matching.reading import Reading
from pnrelabel.models.weak.matching.tokens import FUNCTION_WORDS, HYPHENS

Rule = Callable[[Reading, int, int], bool]
Gap = tuple[int, int, Rule]  # the first place that is passed over, the place after the last, and the rule

FUNCTION = fixed_codes(FUNCTION_WORDS)
DESIGNATORS = fixed_codes(DESIGNATOR_WORDS)
KINDS = fixed_codes(KIND_WORDS)
OF, THE, TYPE = (fixed_codes([word]) for word in ("of", "the", "type"))

KIND_OF = re.compile(f"[{KINDS}](?:{OF}{THE}?)?")
OF_THE = re.compile(OF + THE)
WITHIN_PHRASE = re.compile(rf"(?:['\u2019][sS]?)?[ {HYPHENS}]?")
NOT_A_MODIFIER = re.compile(r"(?:ing|[^suI]s|(?<!ear)(?<!elder)ly)$")  # a verb, a plural or an adverb


def seams(reading: Reading) -> list[Gap]:
    """Nothing is passed over, but a term that crosses a seam is not among the passage's own words."""
    return [(place, place, _always) for place in reading.seams]


def fillers(codes: str) -> Iterator[Gap]:
    """As in "infantile [form of] Zed disease" and "cancer of [the] zed"."""
    for found in KIND_OF.finditer(codes):
        yield found.start(), found.end(), is_one_phrase
    for found in OF_THE.finditer(codes):
        yield found.start() + 1, found.end(), is_one_phrase


def modifiers(codes: str, heads: Iterable[int], lexicon: Lexicon) -> Iterator[Gap]:
    """As in "early-onset [familial] Zed disease". `heads` has the patterns that the text is known to use."""
    for head in heads:
        key, known = lexicon.keys[head], lexicon.modifiers[head]
        at = codes.find(key, 2) if known else -1
        while at >= 0:
            if codes[at - 2] in known:
                yield at - 1, at, _is_modifier
            if at > 2 and codes[at - 3] in known:  # two words, such as "autosomal dominant"
                yield at - 2, at, _is_modifier
            at = codes.find(key, at + 1)


def is_one_phrase(reading: Reading, start: int, end: int) -> bool:
    """Whether only a space or a hyphen stands before each of the places from `start` to `end`."""
    return all(WITHIN_PHRASE.fullmatch(reading.before(place)) for place in range(start, end + 1))


def is_article(reading: Reading, place: int) -> bool:
    """The word "a" has the code of the letter in "type A" and "type 2a"."""
    return reading.word(place) == "a" and reading.before(place) != ""


def _always(reading: Reading, start: int, end: int) -> bool:
    return True


def _is_modifier(reading: Reading, start: int, end: int) -> bool:
    if any(code in FUNCTION for code in reading.codes[start - 1 : end]):
        return False
    if any(is_article(reading, place) or NOT_A_MODIFIER.search(reading.word(place)) for place in range(start, end)):
        return False
    # In "lung-derived cancer" the first word belongs to the second. A comma can join modifiers: "acute, severe pain".
    joiners = (" ",) if NOT_A_MODIFIER.search(reading.word(start - 1)) else (" ", ", ")
    stands_apart = reading.before(start) in joiners and reading.before(end).endswith(" ")
    return stands_apart and is_one_phrase(reading, start + 1, end)
