"""Open an input file, packed or not, and report what goes wrong with it as an InputError."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from isal import igzip, isal_zlib

from pnrelabel.models.errors import InputError

# isal's own annotations for these two are missing or wrong.
GZIP_OPEN: Callable[[Path, str], IO[bytes]] = igzip.open
GZIP_ERROR = cast(type[Exception], isal_zlib.error)


@contextmanager
def open_input(path: Path, kind: str = "") -> Iterator[IO[bytes]]:
    """The suffix chooses the compression. `kind`, such as XML, is the ending of the file to take from a zip archive."""
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive, archive.open(_member(path, archive, kind)) as file:
                yield file
        else:
            with (GZIP_OPEN if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
                yield file
    except (EOFError, igzip.BadGzipFile, GZIP_ERROR, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(path, f"the compressed file is cut short or damaged ({error})") from None
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from None


@contextmanager
def open_lines(path: Path, limit: int, kind: str = "") -> Iterator[Iterator[str]]:
    """The lines of a UTF-8 file, with their ends. None may be longer than `limit` characters."""
    try:
        with open_input(path, kind) as file, io.TextIOWrapper(file, encoding="utf-8-sig") as text:
            yield _lines(path, text, limit)
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20]
        raise InputError(path, f"this is not UTF-8 text (near {ascii(near)[1:]}); save it as UTF-8") from None


def _lines(path: Path, text: IO[str], limit: int) -> Iterator[str]:
    number = 0
    while line := text.readline(limit + 1):
        number += 1
        if len(line) > limit:
            raise InputError(path, f"line {number} is longer than the limit of {limit:,} characters")
        if "\0" in line:
            raise InputError(path, f"line {number} has a zero byte, so this is not UTF-8 text; save it as UTF-8")
        yield line


def _member(path: Path, archive: zipfile.ZipFile, kind: str) -> str:
    files = (entry.filename for entry in archive.infolist() if not entry.is_dir())
    names = [name for name in files if name.lower().endswith(kind and f".{kind.lower()}") and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(path, f"expected one {kind or 'data'} file in the archive, found {len(names)}")
    return names[0]
