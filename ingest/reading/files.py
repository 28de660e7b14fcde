"""Open an input file, packed or not, and report what goes wrong with it as an InputError."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, cast

from isal import igzip, isal_zlib

from pnrelabel.ingest.reading.signatures import Wanted, signature_of, wrong_file
from pnrelabel.models.errors import InputError

# isal's own annotations for these two are missing or wrong.
GZIP_OPEN: Callable[[IO[bytes]], io.BufferedIOBase] = igzip.open
GZIP_ERROR = cast(type[Exception], isal_zlib.error)
HEAD_BYTES = 1 << 16
# A ratio, since no one size suits both a list and SemMedDB. NLM's XML unpacks to 10 or 20 times its size.
MAX_RATIO = 200
FREE_BYTES = 64 << 20


@contextmanager
def open_input(path: Path, wanted: Wanted) -> Iterator[io.BufferedReader]:
    """The suffix chooses the compression. A file whose signature is not a wanted one is refused."""
    try:
        with ExitStack() as stack:
            packed = stack.enter_context(path.open("rb", buffering=HEAD_BYTES))
            file = cast(io.BufferedReader, packed)
            if (suffix := path.suffix.lower()) in (".gz", ".zip"):
                _check_signature(path, file, wanted, packed=True)
                unpacked = stack.enter_context(GZIP_OPEN(packed) if suffix == ".gz" else _member(path, packed, wanted))
                file = stack.enter_context(io.BufferedReader(_Limited(path, packed, unpacked), HEAD_BYTES))
            _check_signature(path, file, wanted)
            yield file
    except (EOFError, igzip.BadGzipFile, GZIP_ERROR, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(path, f"the compressed file is cut short or damaged ({error})") from None
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from None


@contextmanager
def open_text(path: Path, wanted: Wanted) -> Iterator[IO[str]]:
    try:
        with open_input(path, wanted) as file, io.TextIOWrapper(file, encoding="utf-8-sig") as text:
            yield text
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise InputError(path, f"this is not UTF-8 text (near {ascii(near)[1:]}); save it as UTF-8") from None


@contextmanager
def open_lines(path: Path, wanted: Wanted, limit: int) -> Iterator[Iterator[str]]:
    """The lines of a UTF-8 file, with their ends. None may be longer than `limit` characters."""
    with open_text(path, wanted) as text:
        yield _lines(path, text, limit)


def read_head(path: Path, wanted: Wanted) -> bytes:
    with open_input(path, wanted) as file:
        return file.read(HEAD_BYTES)


def _check_signature(path: Path, file: io.BufferedReader, wanted: Wanted, packed: bool = False) -> None:
    head = file.peek()
    if packed and head.startswith((b"\x1f\x8b", b"PK")):
        return
    if seems := signature_of(head, wanted):
        if seems not in wanted.signatures:
            raise wrong_file(path, seems.name, wanted)
        if packed:
            raise InputError(path, f"this seems to be {seems.name}, already unpacked; take {path.suffix} off its name")


def _lines(path: Path, text: IO[str], limit: int) -> Iterator[str]:
    number = 0
    while line := text.readline(limit + 1):
        number += 1
        if len(line) > limit:
            raise InputError(path, f"line {number} is longer than the limit of {limit:,} characters")
        if "\0" in line:
            raise InputError(path, f"line {number} has a zero byte, so this is not UTF-8 text; save it as UTF-8")
        yield line


def _member(path: Path, packed: IO[bytes], wanted: Wanted) -> io.BufferedIOBase:
    try:
        archive = zipfile.ZipFile(packed)
        files = [e for e in archive.infolist() if not e.filename.endswith("/") and "__MACOSX" not in e.filename]
        # The endings are in order of preference, so that a README.txt beside the XML is passed over.
        by_ending = ([e for e in files if e.filename.lower().endswith(ending)] for ending in wanted.endings)
        found = next(filter(None, by_ending), files)
        if len(found) != 1:
            raise InputError(path, f"expected one data file in the archive, found {len(found)}")
        # zipfile unpacks the other methods with no bound on memory.
        if found[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(path, "the archive is not packed with Deflate; unpack it first")
        return cast(io.BufferedIOBase, archive.open(found[0].filename))
    except (RuntimeError, ValueError) as error:
        raise InputError(path, f"the archive is encrypted or damaged ({error})") from None


class _Limited(io.RawIOBase):
    """Stops as soon as the unpacked bytes outgrow the packed bytes that have been read."""

    def __init__(self, path: Path, packed: IO[bytes], unpacked: io.BufferedIOBase) -> None:
        self._path, self._packed, self._unpacked = path, packed, unpacked

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._unpacked.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        count = self._unpacked.readinto(buffer)
        if self._unpacked.tell() > FREE_BYTES + MAX_RATIO * self._packed.tell():
            raise InputError(self._path, f"the file unpacks to more than the limit of {MAX_RATIO} times its size")
        return count
