"""Read a PMID, as programs write it and as spreadsheets change it."""

import re

TYPED = re.compile(r"(?:PMID:?\s*)?([0-9]{1,10})(?:[.,]00?)?", re.IGNORECASE)
GROUPED = re.compile(r"[0-9]{1,3}(?:[,. ][0-9]{3}){2}")  # one group alone, as in 12.000, could be decimals


def plain_pmid(digits: str, advice: str = "") -> int:
    if digits.isdecimal() and len(digits) <= 10 and 0 < (pmid := int(digits)) < 2**31:
        return pmid
    raise ValueError(f"{digits[:40]!r} is not a PMID{advice}")


def typed_pmid(cell: str, advice: str = "") -> int:
    typed = TYPED.fullmatch(re.sub("[,. ]", "", cell) if GROUPED.fullmatch(cell) else cell)
    return plain_pmid(typed[1] if typed else cell, f"; write plain digits{advice}")
