"""Write a file so that nobody sees half of it, and a failure leaves the earlier one as it was."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from pnrelabel.models.errors import PnrelabelError, UsageError

STDOUT = "-"


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder {path}: {error.strerror}") from None


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    with replacing_bytes(path) as file, io.TextIOWrapper(file, encoding="utf-8", newline="") as text:
        yield text


@contextmanager
def replacing_bytes(path: Path) -> Iterator[BinaryIO]:
    special = path.exists() and not path.is_file()  # such as /dev/stdout, which must not be renamed over
    written = path if special else path.resolve().with_name(f".{path.name}.{os.getpid()}")
    try:
        with _naming(path):
            written.parent.mkdir(parents=True, exist_ok=True)
            with written.open("wb") as file:
                yield file
            if not special:
                written.replace(path.resolve())
    finally:
        if not special and written.exists():
            written.unlink()


@contextmanager
def standard_output() -> Iterator[BinaryIO]:
    """With a buffer of its own: under PYTHONUNBUFFERED, `sys.stdout.buffer` may write only part of what it is given."""
    sys.stdout.flush()
    with _naming("to standard output"), open(1, "wb", closefd=False) as file:
        yield file


@contextmanager
def _naming(place: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has had enough, as `head` does, and the command ends quietly
    except OSError as error:
        raise PnrelabelError(f"cannot write {place}: {error.strerror}") from None
