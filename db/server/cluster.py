"""The private server's data folder: creating it, and starting PostgreSQL on it."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from pnrelabel.db.server import reserve
from pnrelabel.models.errors import PnrelabelError

PORT = 5432
SOCKET = f".s.PGSQL.{PORT}"
ROLE = "pnrelabel"

# Root's server runs under a uid that Debian and systemd leave unassigned, so no other process shares its memory.
# Only initdb needs a uid with a name, so it runs as nobody.
_SERVER_UID = 65529
_NOBODY = 65534

# These go in postgresql.conf, where ALTER SYSTEM can override them.
_TUNING = """
shared_buffers = 512MB
work_mem = 64MB
maintenance_work_mem = 512MB
max_wal_size = 4GB
checkpoint_timeout = 15min
wal_level = minimal
max_wal_senders = 0
random_page_cost = 1.1
jit = off
log_checkpoints = off
"""

# The server works in the data folder, so ".." is a short name for the private folder, however long its path.
_SERVER_OPTIONS = ["--listen_addresses=", f"--port={PORT}", "--unix_socket_directories=.."]
if sys.platform == "linux":
    # Parallel queries outgrow the 64 MB of /dev/shm that a container has by default.
    _SERVER_OPTIONS.append("--dynamic_shared_memory_type=sysv")


def start(folder: Path, bin_dir: Path, lock: int) -> None:
    """Start a supervised server, without waiting for it. Every process started inherits the server lock."""
    data = folder / "data"
    version = _major_version(bin_dir)
    reserve.adjust(folder)
    with suppress(FileNotFoundError):  # it says why the last server ended
        (folder / "server.log").replace(folder / "previous.log")
    if not data.exists():
        _create(folder, bin_dir, lock)
    if (found := (data / "PG_VERSION").read_text().strip()) != version:
        raise PnrelabelError(
            f"{data} was made by PostgreSQL {found}, but {bin_dir} holds PostgreSQL {version}. "
            f"Set PNRELABEL_POSTGRES_BIN to the programs of PostgreSQL {found}, or use another PNRELABEL_HOME."
        )
    if os.geteuid() == 0 and data.stat().st_uid != _SERVER_UID:
        # The folder itself comes last, so that an interrupted pass is repeated.
        for path in (*data.rglob("*"), data):
            os.lchown(path, _SERVER_UID, _SERVER_UID)
    # The lock proves that these are stale. PostgreSQL would trust them if their pid had been reused.
    (data / "postmaster.pid").unlink(missing_ok=True)
    (folder / f"{SOCKET}.lock").unlink(missing_ok=True)
    server = _script("launch.py", _SERVER_UID, bin_dir / "postgres", "-D", data, *_SERVER_OPTIONS)
    _run(_script("supervisor.py", lock, *server), folder, lock)


def failure(folder: Path) -> PnrelabelError:
    log = folder / "server.log"
    tail = "\n".join(log.read_text(errors="replace").splitlines()[-15:])
    cause = ""
    if reserve.is_full(folder) or "No space left on device" in tail:  # a full disk can leave the log empty
        cause = f" The disk that holds {folder} is full: free 100 MB on it, and run `pnrelabel runs prune --keep 1`."
    return PnrelabelError(f"The private PostgreSQL did not start.{cause} The end of {log}:\n{tail}")


def _major_version(bin_dir: Path) -> str:
    if all(shutil.which(bin_dir / program) for program in ("initdb", "postgres")):
        result = subprocess.run([bin_dir / "postgres", "--version"], capture_output=True, text=True)
        if match := re.search(r"\(PostgreSQL\) (\d+)", result.stdout):
            return match[1]
    raise PnrelabelError(f"{bin_dir} has no working initdb and postgres. Set PNRELABEL_POSTGRES_BIN to their folder.")


def _create(folder: Path, bin_dir: Path, lock: int) -> None:
    draft = folder / "data.new"
    shutil.rmtree(draft, ignore_errors=True)
    # Trust is safe because only the owner can enter the folder that holds the socket.
    options = [f"--username={ROLE}", "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--locale=C"]
    _run(_script("launch.py", _NOBODY, bin_dir / "initdb", "-D", draft, *options), folder, lock)
    with (draft / "postgresql.conf").open("a") as settings:
        settings.write(_TUNING)
    draft.rename(folder / "data")


def _script(name: str, *arguments: object) -> list[str]:
    # The scripts need only the standard library, and start faster without site-packages.
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name(name)), *map(str, arguments)]


def _run(command: list[str], folder: Path, lock: int) -> None:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
    with (folder / "server.log").open("ab") as log:
        result = subprocess.run(
            command,
            cwd=folder,
            env=environment | {"LC_ALL": "C", "TZ": "UTC"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock],
            start_new_session=True,
        )
    if result.returncode:
        raise failure(folder)
