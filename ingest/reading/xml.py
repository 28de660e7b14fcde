"""Stream the records of an XML file in flat memory.

The file is cut after whole records, and each piece is parsed as a document of its own. That is faster than lxml's
event parsers, which take the GIL for every element, and it lets us leave out the large elements that nothing reads.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple, TypeVar, cast

from lxml import etree

from pnrelabel.ingest.reading.files import open_input, read_head
from pnrelabel.ingest.reading.signatures import Wanted, wrong_file
from pnrelabel.models.errors import InputError

PIECE_BYTES = 1 << 16  # small enough for its tree to stay in the processor's cache
LARGE_BYTES = 1 << 20  # from here on, a record's unread elements are dropped while it is still being read
MAX_RECORD_BYTES = 32 << 20  # of what is left
TAG_BYTES = 100  # more than any end tag has
# A group matches where the comment or CDATA section is still open at the end.
LITERAL = re.compile(rb"<!(?:--.*?(?:-->|(\Z))|\[CDATA\[.*?(?:\]\]>|(\Z)))", re.DOTALL)
POSITION = re.compile(r",? line [0-9]+(?:, column [0-9]+)?|,? (?:use|try) XML_PARSE_HUGE(?: option)?\s*")

Element = etree._Element
T = TypeVar("T")


class Layout(NamedTuple):
    roots: Mapping[str, Sequence[str]]  # each allowed root -> the names of its records, the commonest first
    unread: Sequence[str]  # elements that need not be built
    landmark: str  # an element that every record has, and that is in none of those


class _LineError(Exception):
    """Its arguments are the line within a piece, and the cause."""


def records(path: Path, wanted: Wanted, layout: Layout, convert: Callable[[Element], Iterable[T]]) -> Iterator[T]:
    """What `convert` makes of each child of the root. It may raise ValueError."""
    root, opening = _opening(path, wanted)
    if root not in layout.roots:
        raise wrong_file(path, f"XML with the root <{root[:80]}>", wanted)
    unread = re.compile(f"<({'|'.join(layout.unread)})(?: [^<>]*+)?(?<!/)>".encode())
    with open_input(path, wanted) as file:
        file.read(len(opening))
        for start, body, closing in _pieces(path, file, root, layout):
            found = None
            with suppress(_LineError):
                found = _read(opening + _without(unread, body, layout.landmark.encode()) + closing, convert)
            try:  # only the whole piece can say whether something is wrong, and where
                yield from _read(opening + body + closing, convert) if found is None else found
            except _LineError as error:
                line, cause = error.args
                file.seek(len(opening))
                raise InputError(path, f"line {line + _count_lines(file, start)}: {cause}") from None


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


def _pieces(path: Path, file: IO[bytes], root: str, layout: Layout) -> Iterator[tuple[int, bytes, bytes]]:
    """Runs of whole records: how many bytes came before each, the run, and the end tag that closes the root."""
    closing, ends = f"</{root}>".encode(), [f"</{tag}>".encode() for tag in layout.roots[root]]
    rest, start, read, is_large = b"", 0, 0, False

    def kept(data: bytes) -> bytes:
        if not is_large:
            return data
        data = _emptied(data, layout)
        if len(data) > MAX_RECORD_BYTES and not _cut(data[:MAX_RECORD_BYTES], ends):
            raise InputError(path, f"a record is larger than the limit of {MAX_RECORD_BYTES >> 20} MB")
        return data

    # The reads grow with a long record, so that it is searched only a few times.
    while more := file.read(min(max(PIECE_BYTES, len(rest)), max(LARGE_BYTES, MAX_RECORD_BYTES - len(rest)))):
        rest += more
        read += len(more)
        if cut := _cut(rest, ends):
            yield start, kept(rest[:cut]), closing
            rest = rest[cut:]
            start, is_large = read - len(rest), False
        is_large = is_large or len(rest) > LARGE_BYTES
        rest = kept(rest)
    yield start, rest, b""


def _emptied(data: bytes, layout: Layout) -> bytes:
    """With only line breaks in the unread elements, so that errors keep their lines. Slower than `_without`.

    An element that is still open keeps its last bytes, and is emptied further when this is given more of it.
    """
    names = "|".join([*layout.unread, layout.landmark])
    tags = rf"<(?P<end>/?)(?P<name>{names})(?:\s[^<>]*+)?(?<!/)>".encode()
    kept, done, inside = [], 0, None
    undecided = len(data) - TAG_BYTES  # where a tag or a literal may begin whose end is still to come
    for token in re.finditer(LITERAL.pattern + b"|" + tags, data, re.DOTALL):
        name = (token["name"] or b"").decode()
        is_open_literal = token.lastindex and not name
        undecided = token.start() if is_open_literal else max(undecided, token.end())
        if name == layout.landmark:
            inside = None  # if an end tag was lost, the parser will say so
        elif name and not inside and not token["end"]:
            kept.append(data[done : token.end()])
            done, inside = token.end(), name
        elif name == inside and token["end"]:
            kept.append(b"\n" * data.count(b"\n", done, token.start()))
            done, inside = token.start(), None
    if inside:
        kept.append(b"\n" * data.count(b"\n", done, undecided))
        done = undecided
    return b"".join([*kept, data[done:]])


def _cut(data: bytes, ends: Sequence[bytes]) -> int:
    """The place after the last end tag of a record, or 0. A wrong cut would give a piece that does not parse."""
    cut = next((place + len(end) for end in ends if (place := data.rfind(end)) >= 0), 0)
    if b"!" in data:
        for literal in LITERAL.finditer(data, 0, cut):
            if literal.lastindex:
                return 0
    return cut


def _without(unread: re.Pattern[bytes], body: bytes, landmark: bytes) -> bytes:
    """The body as it is, wherever a tag could be mere text or an end tag could be another record's."""
    if b"!" in body and b"<!" in body:  # one byte is found much faster
        return body
    kept, end = [], 0
    while start := unread.search(body, end):
        kept.append(body[end : start.start()])
        tag = b"</%b>" % start[1]
        end = body.find(tag, start.end())
        if end < 0 or body.find(landmark, start.end(), end) >= 0:
            return body
        end += len(tag)
    return b"".join([*kept, body[end:]])


def _read(document: bytes, convert: Callable[[Element], Iterable[T]]) -> list[T]:
    parser = etree.XMLParser(resolve_entities="internal", remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(document, parser)
    except etree.XMLSyntaxError as error:
        limit = "XML_PARSE_HUGE" in error.msg
        cause = "the XML is past a limit" if limit else "the XML is not well-formed, so it is cut short or damaged"
        raise _LineError(error.lineno or 1, f"{cause} ({POSITION.sub('', error.msg)})") from None
    found: list[T] = []
    for record in root:
        try:
            found += convert(record)
        except ValueError as error:
            raise _LineError(record.sourceline or 1, str(error)) from None
    return found


def _count_lines(file: IO[bytes], size: int) -> int:
    """Done only for an error, since counting as we go would slow every file."""
    return sum(file.read(min(PIECE_BYTES, size - done)).count(b"\n") for done in range(0, size, PIECE_BYTES))
