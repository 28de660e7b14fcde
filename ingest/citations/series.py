"""The order of the files of citations, which decides between records that their dates do not tell apart.

Each file has a place in one series. NLM's numbered files have the even places, and all others the odd ones.
"""

import re
from collections.abc import Sequence
from pathlib import Path

FILES_A_YEAR = 10_000  # a file's number is its year times this, plus its own four digits
BEFORE_EVERY_FILE = -1


def file_number(path: Path) -> int | None:
    """260014 for pubmed26n0014.xml.gz. None if it is not one of NLM's numbered files."""
    named = re.match(r"(?:pubmed|medline)([0-9]{2})n([0-9]{4})(?![0-9])", path.name, re.IGNORECASE)
    return int(named[1] + named[2]) if named else None


def place_of(number: int) -> int:
    return 2 * number


def outside_place(series: int) -> int:
    """For a file that turns out not to be one of NLM's, whatever its name."""
    return series | 1


def places(paths: Sequence[Path], last_loaded: int) -> list[int]:
    """NLM's files keep NLM's order. Any other comes after all that are loaded or given with it."""
    numbered = [place_of(file_number(path) or 0) for path in paths]
    after_all = outside_place(max([last_loaded, *numbered]))
    return [place or after_all for place in numbered]
