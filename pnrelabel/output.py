"""Write a file so that nobody sees half of it, and a failure leaves the earlier one as it was."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from pnrelabel.models.errors import PnrelabelError


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    special = path.exists() and not path.is_file()  # such as /dev/stdout, which must not be renamed over
    written = path if special else path.resolve().with_name(f".{path.name}.{os.getpid()}")
    try:
        written.parent.mkdir(parents=True, exist_ok=True)
        with written.open("w", encoding="utf-8", newline="") as file:
            yield file
        if not special:
            written.replace(path.resolve())
    except OSError as error:
        raise PnrelabelError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if not special and written.exists():
            written.unlink()
