"""The ways to write a concept: its terms as MeSH has them, and what authors make of them."""

import re
from collections.abc import Iterator
from enum import IntEnum

from pnrelabel.models.mesh.vocabulary import Concept, Term
from pnrelabel.models.weak.matching.tokens import PREFIX


class Origin(IntEnum):
    """Where forms of several concepts have the same words, those of the lowest origin count."""

    WRITTEN = 0
    NATURAL = 1  # in natural order, or without its bracket
    REWORDED = 2


ASIDE = re.compile(r"\s\([^()]*\)$|\s\([A-Z][A-Z0-9-]+\)(?=\s)")
ISOMER = re.compile(r"([^,]+), \(?([RSDLEZ]|DL|RS|R,S|cis|trans)\)?-[Ii]somer")
DESIGNATOR = r"(?:[0-9]{1,2}|[IVX]{1,4})(?: ?[A-Ha-h])?|[A-Z]"  # 2, IIb, 3 A, B
TYPE_FIRST = re.compile(rf"Type (?P<designator>{DESIGNATOR}) (?P<name>[^,]+)")
TYPE_LAST = re.compile(rf"(?P<name>[^,]*?[a-zA-Z]{{3}})(?:,? Type |[ -])(?P<designator>{DESIGNATOR})")
FILLER = re.compile(r"(?<=[a-z])[ -](?:Type|Form|Variant)(?: of)?(?= [A-Z][a-z])|(?<= of) the(?= )")
AFTER_PREFIX = re.compile(rf"\b({PREFIX})([ -])(?=[A-Za-z][a-z]{{2}})")
# "Anti-tumor" and "post-stroke" speak of the tumor and the stroke, so in a text they stay two words.
OPEN_PREFIX = re.compile(r"\b([Aa]nti|[Pp]ost)([ -]?)([A-Za-z][a-z]{3})")


def forms(concept: Concept) -> Iterator[tuple[str, str | None, Origin]]:
    """Each text with MeSH's lexical tag."""
    for term in concept.terms or (Term(concept.name),):
        inverted = ", " in term.text
        bare = ASIDE.sub("", term.text) if "(" in term.text else term.text
        natural = " ".join(reversed(bare.split(", "))) if inverted else bare
        # A rotation such as "Cancer, Breast" is for paper indexes: in a text it is two items of a list.
        if not (inverted and term.permuted):
            yield term.text, term.tag, Origin.WRITTEN
            if inverted and bare != term.text:
                yield bare, term.tag, Origin.NATURAL
        if natural != term.text:
            yield natural, term.tag, Origin.NATURAL
        if not term.permuted:
            for text in _rewordings(bare, natural):
                yield text, term.tag, Origin.REWORDED


def _rewordings(term: str, natural: str) -> Iterator[str]:
    if "nti" in natural or "ost" in natural:
        yield OPEN_PREFIX.sub(lambda found: found[1] + (found[3].lower() if found[2] else f"-{found[3]}"), natural)
    if natural.isalpha():
        return
    if typed := TYPE_FIRST.fullmatch(natural) or TYPE_LAST.fullmatch(term) or TYPE_LAST.fullmatch(natural):
        name, designator = typed["name"], typed["designator"]
        yield from (f"{name} Type {designator}", f"Type {designator} {name}", f"{name} {designator}")
    elif isomer := ISOMER.fullmatch(term):
        yield f"{isomer[2]}-{isomer[1]}"
    elif (plain := FILLER.sub("", natural)) != natural:
        yield plain
    if AFTER_PREFIX.search(natural):
        yield AFTER_PREFIX.sub(lambda found: found[1] + (" " if found[2] == "-" else "-"), natural)
