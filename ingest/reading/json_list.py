"""Stream the objects of a JSON file of the form {"key": [{...}, {...}]}, in flat memory.

The standard library parses each object. ijson would stream them too, but it refuses files that scripts write (a comma
after the last record, a raw tab in an abstract), names no line in its errors, and cannot limit a record's size.
"""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from pnrelabel.ingest.reading.files import open_text
from pnrelabel.ingest.reading.signatures import Wanted
from pnrelabel.models.errors import InputError

MAX_RECORD = 1 << 22
SEPARATOR = re.compile(r"[\s,]*")
CLOSING = re.compile(r"\]\s*\}\s*")
UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # JSON's escapes can write these, and PostgreSQL takes neither

Record = dict[str, Any]
T = TypeVar("T")


def read_objects(path: Path, wanted: Wanted, key: str, convert: Callable[[Record], T]) -> Iterator[T]:
    """`convert` may raise ValueError."""
    decoder = json.JSONDecoder(strict=False)
    with open_text(path, wanted) as file:
        text = more = file.read(2 * MAX_RECORD)
        opening = re.match(rf'\s*\{{\s*"{key}"\s*:\s*\[', text)
        if not opening:
            raise InputError(path, f'the file does not begin with {{"{key}":[, so it is not {wanted.name}')
        place, lines, number = opening.end(), 0, 1
        try:
            while True:
                place = SEPARATOR.match(text, place).end()  # type: ignore[union-attr]  # it matches nothing too
                if more and len(text) - place <= MAX_RECORD:  # so that a whole record is always in view
                    more, lines = file.read(2 * MAX_RECORD), lines + text.count("\n", 0, place)
                    text, place = text[place:] + more, 0
                elif text.startswith("{", place):
                    record, end = _decode(decoder, text, place)
                    yield convert(record)
                    place, number = end, number + 1
                elif not more and CLOSING.fullmatch(text, place):
                    return
                elif found := text[place : place + 40].rstrip("] \n"):
                    raise ValueError(f"expected a record, or ]}} and the end of the file, and found {found!r}")
                else:
                    raise ValueError("the file ends without ]}, so it is cut short")
        except UnicodeDecodeError:
            raise
        except ValueError as error:
            line = lines + text.count("\n", 0, place) + 1
            raise InputError(path, f"line {line}: in record {number}, {error}") from None


def text_of(value: object, name: str) -> str:
    """With white space collapsed. A null is empty."""
    if not isinstance(value, str | None):
        raise ValueError(f"{name} is not text")
    return " ".join(UNSTORABLE.sub(" ", value or "").split())


def _decode(decoder: json.JSONDecoder, text: str, start: int) -> tuple[Record, int]:
    limit = f"the limit of {MAX_RECORD:,} characters"
    try:
        record, end = decoder.raw_decode(text, start)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"it is cut short, damaged or longer than {limit} ({error.msg})") from None
    if end - start > MAX_RECORD:
        raise ValueError(f"it is longer than {limit}")
    return record, end
