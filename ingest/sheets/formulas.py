"""Keep a text from becoming a formula in a spreadsheet, and undo that when the sheet is read.

A spreadsheet cuts rows at its own list separator, whatever the file's is, and then heeds quotes only by chance.
So a cell can begin after any comma or semicolon of a text.
"""

import re

CELL_START = r"(?:^|(?<=[,;]))"
FORMULA = r"""(?=[\s"']*+[=+@-])"""  # with the `'` too, so that a text's own is not taken for a guard
UNGUARDED = re.compile(f"{CELL_START}{FORMULA}")
GUARD = re.compile(f"{CELL_START}'{FORMULA}")


def guarded(text: str) -> str:
    """The text must have no tab or line break."""
    return UNGUARDED.sub("'", text)


def unguarded(cell: str) -> str:
    return GUARD.sub("", cell) if "'" in cell else cell
