"""Stream the records of an XML file in flat memory.

The file is cut after whole records, and each piece is parsed as a document of its own. That is faster than lxml's
event parsers, which take the GIL for every element, and one thread can parse while another reads its tree.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO, NamedTuple, TypeVar, cast

from lxml import etree

from pnrelabel.ingest.files import open_input, read_head
from pnrelabel.ingest.kinds import Wanted, wrong_kind
from pnrelabel.models.errors import InputError

PIECE_BYTES = 1 << 19
MAX_RECORD_BYTES = 32 << 20
THREADS = 2
# A group matches where the comment or CDATA section is still open at the end.
LITERAL = re.compile(rb"<!(?:--.*?(?:-->|(\Z))|\[CDATA\[.*?(?:\]\]>|(\Z)))", re.DOTALL)
POSITION = re.compile(r",? line [0-9]+(?:, column [0-9]+)?|,? (?:use|try) XML_PARSE_HUGE(?: option)?\s*")

Element = etree._Element
T = TypeVar("T")


class Piece(NamedTuple):
    document: bytes
    shift: int  # the file's bytes that are left out after the root's start tag


class _PieceError(Exception):
    """Its arguments are the piece, the line within it and the cause."""


def records(
    path: Path, wanted: Wanted, roots: Mapping[str, Sequence[str]], convert: Callable[[Element], Iterable[T]]
) -> Iterator[T]:
    """What `convert` makes of each child of the root, in order. It runs in threads, and may raise ValueError.

    `roots` gives each allowed root the names of its records, the commonest first.
    """
    root, opening = _opening(path, wanted)
    if root not in roots:
        raise wrong_kind(path, f"XML with the root <{root[:80]}>", wanted)
    try:
        with open_input(path, wanted) as file, ThreadPoolExecutor(THREADS) as pool:
            running: deque[Future[list[T]]] = deque()
            for piece in _pieces(path, file, opening, root, roots[root]):
                running.append(pool.submit(_read, piece, convert))
                if len(running) > THREADS:
                    yield from running.popleft().result()
            for future in running:
                yield from future.result()
    except _PieceError as error:
        piece, line, cause = error.args
        raise InputError(path, f"line {line + _lines_left_out(path, wanted, opening, piece)}: {cause}") from None


def children(element: Element | None) -> dict[object, Element]:
    """One pass over the children is several times faster than a `find` for each."""
    return {} if element is None else {child.tag: child for child in element}


def text(element: Element | None) -> str:
    """All inner text, through inline markup, with white space collapsed."""
    if element is None:
        return ""
    inner = "".join(element.itertext()) if len(element) else element.text or ""
    # The space is the only printable white space, and most text needs no splitting.
    return inner.strip() if inner.isprintable() and "  " not in inner else " ".join(inner.split())


def _opening(path: Path, wanted: Wanted) -> tuple[str, bytes]:
    """The root's name, and the file up to the end of its start tag."""
    head = read_head(path, wanted)
    parser = etree.XMLPullParser(["start"], resolve_entities=False)
    try:
        for end in range(1, len(head) + 1):
            parser.feed(head[end - 1 : end])
            for _, root in cast(Iterator[tuple[str, Element]], parser.read_events()):
                dtd = root.getroottree().docinfo.internalDTD
                if dtd is not None and dtd.entities():
                    raise InputError(path, "the file declares XML entities, which NLM's files never do")
                return str(root.tag), head[:end]
    except (etree.XMLSyntaxError, UnicodeDecodeError) as error:
        raise InputError(path, f"this is not {wanted.name}, or its beginning is damaged ({error.args[0]})") from None
    raise InputError(path, "the file has no XML root element near its start" if head.strip() else "the file is empty")


def _pieces(path: Path, file: IO[bytes], opening: bytes, root: str, tags: Sequence[str]) -> Iterator[Piece]:
    closing, ends = f"</{root}>".encode(), [f"</{tag}>".encode() for tag in tags]
    file.read(len(opening))
    shift, rest = 0, b""
    # The reads grow with a long record, so that it is searched only a few times.
    while more := file.read(min(max(PIECE_BYTES, len(rest)), MAX_RECORD_BYTES + 1 - len(rest))):
        rest += more
        if cut := _cut(rest, ends):
            yield Piece(b"".join((opening, memoryview(rest)[:cut], closing)), shift)
            shift, rest = shift + cut, rest[cut:]
        if len(rest) > MAX_RECORD_BYTES:
            raise InputError(path, f"a record is larger than the limit of {MAX_RECORD_BYTES >> 20} MB")
    yield Piece(opening + rest, shift)


def _cut(data: bytes, ends: Sequence[bytes]) -> int:
    """The place after the last end tag of a record, or 0. A wrong cut would give a piece that does not parse."""
    cut = next((place + len(end) for end in ends if (place := data.rfind(end)) >= 0), 0)
    if b"!" in data:
        for literal in LITERAL.finditer(data, 0, cut):
            if literal.lastindex:
                return 0
    return cut


def _read(piece: Piece, convert: Callable[[Element], Iterable[T]]) -> list[T]:
    parser = etree.XMLParser(resolve_entities="internal", remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(piece.document, parser)
    except etree.XMLSyntaxError as error:
        limit = "XML_PARSE_HUGE" in error.msg
        cause = "the XML is past a limit" if limit else "the XML is not well-formed, so it is cut short or damaged"
        raise _PieceError(piece, error.lineno or 1, f"{cause} ({POSITION.sub('', error.msg)})") from None
    found: list[T] = []
    for record in root:
        try:
            found += convert(record)
        except ValueError as error:
            raise _PieceError(piece, record.sourceline or 1, str(error)) from None
    return found


def _lines_left_out(path: Path, wanted: Wanted, opening: bytes, piece: Piece) -> int:
    """Counted only for an error, since counting as we go would slow every file."""
    with open_input(path, wanted) as file:
        file.read(len(opening))
        sizes = (min(PIECE_BYTES, piece.shift - done) for done in range(0, piece.shift, PIECE_BYTES))
        return sum(file.read(size).count(b"\n") for size in sizes)
