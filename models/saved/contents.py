"""The files that make up a model's folder, and their hashes."""

import hashlib
from pathlib import Path
from typing import Self

from pydantic import BaseModel


class FileHash(BaseModel):
    size: int  # in bytes. It tells a file that is cut from one that is changed
    sha256: str

    @classmethod
    def of(cls, path: Path) -> Self:
        with path.open("rb") as file:
            return cls(size=path.stat().st_size, sha256=hashlib.file_digest(file, "sha256").hexdigest())


def files_in(folder: Path) -> dict[str, Path]:
    """By their names within it. Hidden files are left out, since file managers and git add them."""
    paths = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {
        name.as_posix(): path for name, path in paths.items() if not any(step.startswith(".") for step in name.parts)
    }
