"""Folders of model files, kept in the store so that any worker can fetch them."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from pnrelabel.db.sql import Connection, copy, execute, lock, value
from pnrelabel.models.errors import PnrelabelError

PART_BYTES = 16 << 20
PREFIX = "sha256-"


def put(db: Connection, folder: Path) -> str:
    """Store the folder under the hash of its content, and return that key."""
    digest = hashlib.sha256()
    for name, _, data in _parts(folder):
        digest.update(f"{name}\0{len(data)}\0".encode() + data)
    key = PREFIX + digest.hexdigest()
    lock(db, key)
    if not value(db, "SELECT EXISTS (SELECT FROM folders WHERE key = :key)", key=key):
        replace(db, key, folder)
    return key


def replace(db: Connection, key: str, folder: Path) -> None:
    lock(db, key)
    delete(db, key)
    types = {"key": "text", "name": "text", "part": "int4", "data": "bytea"}
    copy(db, "folders", types, ((key, *part) for part in _parts(folder)))


def get(db: Connection, key: str, folder: Path) -> bool:
    """Write the stored files into the folder. False if there are none."""
    lock(db, key)
    parts = execute(db, "SELECT name, part FROM folders WHERE key = :key ORDER BY name, part", key=key).all()
    query = "SELECT data FROM folders WHERE key = :key AND name = :name AND part = :part"
    for name, part in parts:
        path = folder / name
        if not path.resolve().is_relative_to(folder.resolve()):
            raise PnrelabelError(f"the stored folder {key} names a file outside itself: {name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab" if part else "wb") as file:
            file.write(value(db, query, key=key, name=name, part=part))
    return bool(parts)


def delete(db: Connection, key: str) -> None:
    execute(db, "DELETE FROM folders WHERE key = :key", key=key)


def _parts(folder: Path) -> Iterator[tuple[str, int, bytes]]:
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and not any(step.startswith(".") for step in name.parts):
            with path.open("rb") as file:
                for part in range(path.stat().st_size // PART_BYTES + 1):
                    yield name.as_posix(), part, file.read(PART_BYTES)
