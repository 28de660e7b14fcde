"""A private PostgreSQL that runs while anyone is using it.

Its users agree through file locks, which the kernel releases however a process ends:

- `users.lock` is shared by the users. The supervisor waits for it, and stops the server once it has it.
- `server.lock` is held by every process that works on the data. Whoever can take it starts the server.
- `supervisor.lock` is held by the supervisor until the server has stopped.
- `door.lock` lets one user at a time join or leave, so that the last to leave knows that it is the last.
"""

import fcntl
import os
import re
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from urllib.parse import urlencode
from weakref import WeakSet

from pnrelabel.db.server import cluster
from pnrelabel.db.server.programs import conda_program_dir, default_cache
from pnrelabel.models.errors import PnrelabelError

POSTGRES_SPEC = "postgresql 17.*"

_lock_files: WeakSet[IO[str]] = WeakSet()


@contextmanager
def private_server(home: Path, bin_dir: Path | None = None) -> Iterator[str]:
    """Yield the SQLAlchemy URL of the database under `home`. Child processes can use it until the block ends.

    `bin_dir` holds `initdb` and `postgres`. Without it, conda-forge's build is fetched on first use.
    """
    with ExitStack() as stack:
        try:
            folder = _private_folder(home)
            host = stack.enter_context(_plain_name(folder))
            stack.enter_context(_as_user(folder))
            _ensure_running(folder, host, bin_dir)
        except OSError as error:
            raise PnrelabelError(f"Cannot start the private PostgreSQL under {home}: {error}") from error
        yield _url(host)


def revive(home: Path, bin_dir: Path | None = None) -> None:
    """For a user whose connection is refused: start the server again if it has died, and wait until it is ready."""
    with private_server(home, bin_dir):
        pass


def _private_folder(home: Path) -> Path:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = home.resolve() / "postgres"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.stat()
    if status.st_uid != os.geteuid():
        raise PnrelabelError(f"{folder} belongs to another user. Set PNRELABEL_HOME to a folder of your own.")
    if status.st_mode & 0o077:
        folder.chmod(status.st_mode & 0o700)
    return folder


@contextmanager
def _plain_name(folder: Path) -> Iterator[Path]:
    """A name for the folder that fits in a socket address (104 bytes on macOS) and needs no quoting."""
    if re.fullmatch(r"[\w./-]{1,85}", str(folder), re.ASCII):
        yield folder
        return
    # Not TMPDIR, which can itself be too long.
    with TemporaryDirectory(prefix="pnrelabel-", dir="/tmp") as short:
        link = Path(short, "postgres")
        link.symlink_to(folder)
        yield link


@contextmanager
def _as_user(folder: Path) -> Iterator[None]:
    with _open_lock(folder, "users") as users:
        with _open_lock(folder, "door") as door:
            fcntl.flock(door, fcntl.LOCK_EX)
            fcntl.flock(users, fcntl.LOCK_SH)
        try:
            yield
        finally:
            if not users.closed and folder.exists():
                _leave(folder, users)


def _leave(folder: Path, users: IO[str]) -> None:
    with _open_lock(folder, "door") as door, _open_lock(folder, "supervisor") as supervisor:
        fcntl.flock(door, fcntl.LOCK_EX)
        fcntl.flock(users, fcntl.LOCK_UN)
        # With no other user, the lock is either free or already the supervisor's.
        last = _try_lock(users, fcntl.LOCK_EX) or not _try_lock(users, fcntl.LOCK_SH)
        fcntl.flock(users, fcntl.LOCK_UN)
        if last:
            fcntl.flock(supervisor, fcntl.LOCK_EX)


def _ensure_running(folder: Path, host: Path, bin_dir: Path | None) -> None:
    # There is no time limit, because recovery after a crash can take minutes.
    started = False
    while not _is_ready(host):
        with _open_lock(folder, "server") as lock:
            if _try_lock(lock, fcntl.LOCK_EX):
                if started:
                    raise cluster.failure(folder)
                programs = bin_dir.absolute() if bin_dir else conda_program_dir(POSTGRES_SPEC, default_cache())
                cluster.start(folder, programs, lock.fileno())
                started = True
        time.sleep(0.005)


def _is_ready(host: Path) -> bool:
    """A killed server leaves "ready" in its pid file, and a starting one already listens, so it takes both."""
    try:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.connect(str(host / cluster.SOCKET))
        return (host / "data" / "postmaster.pid").read_text(errors="replace").rstrip().endswith("\nready")
    except (FileNotFoundError, ConnectionRefusedError):
        return False


def _url(host: Path) -> str:
    # libpq fills in what is left out from PG* variables, which are meant for the user's other databases.
    # SQLAlchemy drops an empty value, so hostaddr is a list of two empty ones, and the host is named twice to match.
    parameters = {
        "host": f"{host},{host}",
        "hostaddr": ",",
        "port": f"{cluster.PORT},{cluster.PORT}",
        "options": "--client_encoding=UTF8",
        "client_encoding": "utf8",
        "sslmode": "disable",
        "gssencmode": "disable",
        "channel_binding": "disable",
        "require_auth": "none",
        "target_session_attrs": "any",
    }
    return f"postgresql+psycopg://{cluster.ROLE}@/postgres?{urlencode(parameters, safe='/,')}"


def _open_lock(folder: Path, name: str) -> IO[str]:
    file = (folder / f"{name}.lock").open("a+")
    _lock_files.add(file)
    return file


def _try_lock(file: IO[str], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _close_locks() -> None:
    """A forked child is not a user: a pool worker that outlives a killed command must not keep the server up."""
    for file in _lock_files:
        file.close()


os.register_at_fork(after_in_child=_close_locks)
