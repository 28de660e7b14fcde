"""Programs from conda-forge, fetched once per user."""

import fcntl
import hashlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

from platformdirs.unix import Unix  # its folders on macOS too, since the docs name them

from pnrelabel.models.errors import PnrelabelError


def default_cache() -> Path:
    return Unix("pnrelabel").user_cache_path


def conda_program_dir(spec: str, cache: Path) -> Path:
    """The bin folder of an environment for a spec such as "postgresql 17.*". Only the first call uses the network."""
    name = re.sub(r"\W+", "-", spec).strip("-") + "-" + hashlib.sha256(spec.encode()).hexdigest()[:8]
    prefix = cache.resolve() / "programs" / name
    # Packages have their prefix written into them, so a finished install is marked, not renamed into place.
    complete = prefix / ".complete"
    try:
        if not complete.exists():
            prefix.parent.mkdir(parents=True, exist_ok=True)
            with prefix.with_suffix(".lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not complete.exists():
                    shutil.rmtree(prefix, ignore_errors=True)
                    _install(spec, prefix, lock.fileno())
                    complete.touch()
    except OSError as error:
        raise PnrelabelError(f"Cannot install {spec} in {cache}: {error}") from error
    return prefix / "bin"


def _install(spec: str, prefix: Path, lock: int) -> None:
    # A process of its own keeps rattler's threads and event loop away from callers that fork or have a loop.
    # It shares the lock, because it can outlive a killed caller.
    command = [sys.executable, "-P", str(Path(__file__).with_name("conda_install.py")), spec, str(prefix)]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, pass_fds=[lock])
    if not (prefix / "bin").is_dir() or result.returncode:
        raise PnrelabelError(
            f"Cannot fetch {spec} from conda-forge. Check the network connection. To work offline, install "
            f"PostgreSQL and set PNRELABEL_POSTGRES_BIN to the folder that holds initdb.\n{result.stderr.strip()}"
        )
