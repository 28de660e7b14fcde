"""This machine's copies of the folders that the store holds."""

from contextlib import suppress
from pathlib import Path

from pnrelabel.db.computed import folders
from pnrelabel.models.saved.contents import files_in

Stamp = list[tuple[str, int, int]]


class LocalCopies:
    """A copy is hashed when this process first uses it, and again whenever one of its files has been touched."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._sound: dict[str, Stamp] = {}

    def path(self, key: str) -> Path:
        return self._root / key

    def stored_keys(self) -> list[str]:
        return [path.name for path in self._root.glob(f"{folders.PREFIX}*")]

    def is_sound(self, key: str) -> bool:
        with suppress(OSError):
            stamp = _stamp(self.path(key))
            if self._sound.get(key) == stamp or folders.key_of(self.path(key)) == key:
                self._sound[key] = stamp
                return True
        return False

    def install(self, key: str, fetched: Path, scratch: Path) -> None:
        self.remove(key, scratch)
        self._root.mkdir(exist_ok=True)
        fetched.rename(self.path(key))
        self._sound[key] = _stamp(self.path(key))

    def remove(self, key: str, scratch: Path) -> None:
        """By moving it into a scratch folder, so that no process ever finds a part of it."""
        with suppress(FileNotFoundError):
            self.path(key).rename(scratch / key)


def _stamp(folder: Path) -> Stamp:
    found = {name: path.stat() for name, path in files_in(folder).items()}
    return [(name, stat.st_size, stat.st_ctime_ns) for name, stat in found.items()]
