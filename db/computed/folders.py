"""Folders of model files, kept in the store so that any worker can fetch them."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from pnrelabel.db.sql import Connection, column, copy, execute, lock, value
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.models.saved.checking import DamagedError
from pnrelabel.models.saved.contents import files_in

PART_BYTES = 16 << 20
PREFIX = "sha256-"


def key_of(folder: Path) -> str:
    """The hash of its content."""
    digest = hashlib.sha256()
    for name, _, data in _parts(folder):
        digest.update(f"{name}\0{len(data)}\0".encode() + data)
    return PREFIX + digest.hexdigest()


def put(db: Connection, folder: Path) -> str:
    """Store the folder under its key, and return that. If the store's copy is damaged, this mends it."""
    key = key_of(folder)
    want(db, key)
    stored = execute(db, "SELECT name, part, sha256(data) FROM folders WHERE key = :key", key=key).all()
    if not stored or set(stored) != {(name, n, hashlib.sha256(data).digest()) for name, n, data in _parts(folder)}:
        replace(db, key, folder)
    return key


def want(db: Connection, key: str) -> None:
    """Keep pruning off the folder and its model for a while, and other writers off it until the commit."""
    lock(db, key)
    execute(db, "UPDATE folders SET wanted_at = now() WHERE key = :key", key=key)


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
            file.write(value(db, query, key=key, name=name, part=part) or b"")  # or it was just deleted
    return bool(parts)


def get_whole(db: Connection, key: str, folder: Path) -> None:
    """Write what `put` has stored into an empty folder, and see that it is still the same."""
    if not get(db, key, folder):
        raise DamagedError("they are missing")
    if key_of(folder) != key:
        raise DamagedError("they have changed since they were stored")


def keys(db: Connection) -> set[str]:
    return set(column(db, "SELECT DISTINCT key FROM folders"))


def delete(db: Connection, key: str) -> None:
    execute(db, "DELETE FROM folders WHERE key = :key", key=key)


def _parts(folder: Path) -> Iterator[tuple[str, int, bytes]]:
    for name, path in files_in(folder).items():
        with path.open("rb") as file:
            for part in range(path.stat().st_size // PART_BYTES + 1):
                yield name, part, file.read(PART_BYTES)
