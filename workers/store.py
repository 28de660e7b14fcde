"""One process's hold on the database, and on what it has loaded from there."""

import shutil
import tempfile
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from sqlalchemy.exc import OperationalError
from tenacity import (
    Retrying,
    retry,
    retry_if_exception,
    retry_if_exception_type,
    stop_after_attempt,
    stop_after_delay,
    wait_fixed,
)

from pnrelabel.db.computed import folders
from pnrelabel.db.connection import is_passing, open_engine
from pnrelabel.db.corpus import vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.models.errors import PnrelabelError
from pnrelabel.models.mesh.lookup import Lookup
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.saved import starter
from pnrelabel.models.saved.checking import check_starter, probe_stored
from pnrelabel.workers.local_copies import LocalCopies
from pnrelabel.workers.settings import Settings

T = TypeVar("T")


class DatabaseAwayError(PnrelabelError):
    """Unfinished runs are safe in it, and go on when it is back."""


@contextmanager
def riding_out() -> Iterator[None]:
    """Drop the block if its connection breaks. It is for steps that are repeated anyway."""
    try:
        yield
    except Exception as error:
        if not is_passing(error):
            raise


class Store:
    def __init__(
        self, settings: Settings, url: str, holder: int | None = None, revive: Callable[[], None] | None = None
    ) -> None:
        """`revive` starts the server again, where that is up to this process."""
        self.settings = settings
        self.url = url
        self.engine = open_engine(url, holder)
        self._revive = revive
        self._has_answered = False
        self._kept: dict[str, tuple[Hashable, Any]] = {}
        self._copies = LocalCopies(settings.home / "models")
        self._probed: set[str] = set()

    def close(self) -> None:
        self._revive, self._has_answered = None, False
        self.engine.dispose()

    @contextmanager
    def begin(self) -> Iterator[Connection]:
        with self._connect(wait=True) as db, db.begin():
            yield db

    def transact(self, action: Callable[[Connection], T]) -> T:
        """One transaction, which is done again if its connection breaks."""

        @retry(
            retry=retry_if_exception(is_passing), stop=stop_after_attempt(self.settings.max_attempts + 1), reraise=True
        )
        def attempt() -> T:
            with self.begin() as db:
                return action(db)

        return attempt()

    def autocommit(self, wait: bool = True) -> Connection:
        """For statements that must hold no lock, should this process freeze after them."""
        return self._connect(wait).execution_options(isolation_level="AUTOCOMMIT")

    def _connect(self, wait: bool) -> Connection:
        """A database that has answered before is waited for, since it is probably restarting."""
        patiently = Retrying(
            retry=retry_if_exception_type(OperationalError),
            after=lambda _: self._start_again(),
            wait=wait_fixed(0.25),
            stop=stop_after_delay(self.settings.outage_seconds if wait and self._has_answered else 0),
            reraise=True,
        )
        try:
            db = patiently(self.engine.connect)
        except OperationalError as error:
            raise DatabaseAwayError(f"cannot reach the database: {error.orig}") from None
        self._has_answered = True
        return db

    def _start_again(self) -> None:
        try:
            if self._revive:
                self._revive()
        except PnrelabelError as error:  # it must not pass for the fault of an item
            raise DatabaseAwayError(str(error)) from None

    def keep(self, slot: str, key: Hashable, load: Callable[[], T]) -> T:
        """Load something once per process. A slot holds one thing, so a long-lived worker does not grow."""
        if slot not in self._kept or self._kept[slot][0] != key:
            self._kept.pop(slot, None)
            self._kept[slot] = key, load()
        kept: T = self._kept[slot][1]
        return kept

    def vocabulary(self, vocabulary_id: int) -> Vocabulary:
        def load() -> Vocabulary:
            with self.begin() as db:
                return vocabularies.load(db, vocabulary_id)

        return self.keep("vocabulary", vocabulary_id, load)

    def lookup(self, vocabulary_id: int) -> Lookup:
        return self.keep("lookup", vocabulary_id, lambda: Lookup(self.vocabulary(vocabulary_id)))

    def model_source(self, reference: str) -> str | Path:
        """A Hugging Face name as it is; a stored folder as this machine's copy of it."""
        return self.folder(reference) if reference.startswith(folders.PREFIX) else reference

    def folder(self, key: str) -> Path:
        """This machine's copy of a stored folder. One that is missing or damaged is fetched again."""
        if key.startswith(starter.NAME):
            self.keep("checked starter", key, check_starter)
            return starter.FOLDER
        if not self._copies.is_sound(key):
            self._fetch(key)
        if key not in self._probed:
            probe_stored(self._copies.path(key))
            self._probed.add(key)
        return self._copies.path(key)

    def _fetch(self, key: str) -> None:
        self.drop_unused_copies()  # or a worker's disk would fill with every model that it has ever used
        with self.scratch() as scratch, self.begin() as db:
            folders.get_whole(db, key, scratch / "fetched")
            if not self._copies.is_sound(key):  # getting takes a lock, so no other process is about to make it
                self._copies.install(key, scratch / "fetched", scratch)

    def drop_unused_copies(self) -> None:
        """Delete this machine's copies of the folders that the store no longer has."""
        if unused := set(self._copies.stored_keys()) - self.transact(folders.keys):
            with self.scratch() as scratch:
                for key in unused:
                    self._copies.remove(key, scratch)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the home's disk, since the system's temporary one may be in memory."""
        self.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for other in self.settings.home.glob("scratch-*"):  # left by a killed process, if nobody holds it
            with suppress(OSError):
                if time.time() - other.stat().st_mtime > 60:  # a new one may not be held yet
                    with FileLock(other / ".lock", blocking=False):
                        shutil.rmtree(other)
        with (
            tempfile.TemporaryDirectory(prefix="scratch-", dir=self.settings.home) as name,
            FileLock(Path(name, ".lock")),
        ):
            yield Path(name)
