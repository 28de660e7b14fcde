"""Download a file: resumed where it broke off, and checked against NLM's MD5."""

import hashlib
import itertools
import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from pnrelabel.ingest.citations.series import file_number
from pnrelabel.ingest.remote import web
from pnrelabel.ingest.remote.urls import anonymous, file_name, shown, with_suffix
from pnrelabel.models.errors import InputError, PnrelabelError

if TYPE_CHECKING:
    from httpx import Response

Progress = Callable[[float, str], None]

MAX_BYTES = 200 << 30  # SemMedDB's tables are the largest inputs
PATIENCE_SECONDS = 900.0  # with another process's download that does not grow; longer than its waits between tries
# NLM's layout, then md5sum's.
CHECKSUM = re.compile(rb"MD5 ?\(.*\) ?= ?([0-9a-f]{32})\s*$|([0-9a-f]{32})(?:\s|$)", re.IGNORECASE)


def download(url: str, folder: Path, progress: Progress) -> Path:
    """The file under its own name, in a subfolder for this URL. A copy that is still current is not fetched again.

    `progress` gets a fraction and a line of text, also during waits. What it raises ends the download.
    """
    for turn in itertools.count():
        fetching = _Download(url, folder, progress, turn)
        try:
            with fetching.alone():
                fetching.run()
            break
        except Timeout:  # the process that has this subfolder is paused or stuck, so take the next
            continue
        except OSError as error:
            advice = "check the folder and its free space"
            raise PnrelabelError(f"cannot save {fetching.path}: {error.strerror or error}; {advice}") from None
    fetching.report("downloaded", 1)
    return fetching.path


def published_checksum(url: str, waiting: Callable[[str], None] | None = None) -> str | None:
    """The MD5 that the server gives beside the file. Only NLM's numbered files must have one."""
    name = file_name(url)
    required = file_number(Path(name)) is not None and name.endswith(".xml.gz")
    beside = with_suffix(url, ".md5")
    try:
        page = web.page(beside, waiting)
    except web.RefusedError:
        if required:
            raise
        return None
    if not required and page.headers.get("Content-Type", "").startswith("text/html"):
        return None  # a "not found" page that was sent as a success
    return _checksum(shown(beside), page.content)


def verify_local(path: Path) -> None:
    """Check a file against the .md5 beside it, if there is one."""
    beside = path.with_name(f"{path.name}.md5")
    if beside.exists():
        with beside.open("rb") as file:
            expected = _checksum(beside, file.read(4096))
        if _md5(path) != expected:
            raise InputError(path, f"the file does not match the checksum in {beside.name}; fetch both again")


class _Download:
    def __init__(self, url: str, folder: Path, progress: Progress, turn: int) -> None:
        self.url, self.progress, self.fraction = url, progress, 0.0
        key = hashlib.sha256(anonymous(url).encode()).hexdigest()[:16]
        self.path = folder / (f"{key}-{turn}" if turn else key) / file_name(url)
        self.part = self.path.with_name(".part")
        # The server's name for the version in the partial file or, if there is none, in the finished one.
        self.version = self.path.with_name(".version")

    def report(self, text: str, fraction: float | None = None) -> None:
        self.fraction = self.fraction if fraction is None else fraction
        self.progress(self.fraction, f"{self.path.name}: {text}")

    def alone(self) -> AbstractContextManager[object]:
        """Raises Timeout if another process has the file and is getting nowhere."""
        size, grew = 0, time.monotonic()

        def while_waiting() -> bool:
            nonlocal size, grew
            with suppress(FileNotFoundError):
                if (now := self.part.stat().st_size) != size:
                    size, grew = now, time.monotonic()
            self.report(f"waiting for another process that is downloading it, at {size / 1e6:,.1f} MB")
            return time.monotonic() - grew > PATIENCE_SECONDS

        lock = FileLock(self.path.with_name(".lock"))
        return lock.acquire(poll_interval=web.TICK_SECONDS, cancel_check=while_waiting)

    def run(self) -> None:
        for _ in range(2):
            expected = published_checksum(self.url, self.report)
            if expected and self.path.exists():
                if _md5(self.path) == expected:
                    return
                self.path.unlink()
            if not web.retrying(self.url, self._fetch, self.report):
                return
            if not expected or _md5(self.part) == expected:
                self.part.replace(self.path)
                return
            self._discard()
        raise InputError(shown(self.url), "two downloads did not match the .md5 file; try again later")

    def _fetch(self) -> bool:
        """Complete the partial file. False if the finished one is current, and nothing was fetched."""
        known = self.version.read_text() if self.version.exists() else ""
        if known and self.part.exists():
            if self._resume(known):
                return True
            self._discard()
            known = ""
        with web.request("GET", self.url) as response:
            if known and known == _version(response.headers) and self.path.exists():
                return False
            self._restart(response)
        return True

    def _resume(self, known: str) -> bool:
        have = self.part.stat().st_size
        try:
            with web.request("GET", self.url, {"Range": f"bytes={have}-", "If-Range": known}) as response:
                if response.status_code != 206:
                    self._restart(response)
                    return True
                rest = re.fullmatch(rf"bytes {have}-[0-9]+/([0-9]+)", response.headers.get("Content-Range", ""))
                if not rest or _version(response.headers) != known:  # some servers ignore If-Range
                    return False
                self._append(response, int(rest[1]))
                return True
        except web.RefusedError as error:
            if error.status == 416:
                return False
            raise

    def _restart(self, response: "Response") -> None:
        self._discard()
        self.part.touch()
        self.version.write_text(_version(response.headers))
        self._append(response, int(response.headers.get("Content-Length", 0)))

    def _append(self, response: "Response", total: int) -> None:
        """`total` is 0 if the server did not say."""
        self._check_size(total)
        due = 0.0
        with self.part.open("ab") as file:
            for chunk in response.iter_raw():  # raw, since some servers call a .gz file's gzip an encoding
                self._check_size(file.tell() + len(chunk))
                file.write(chunk)
                if time.monotonic() >= due:
                    self.report(f"{file.tell() / 1e6:,.1f} MB", file.tell() / total if total else 0)
                    due = time.monotonic() + web.TICK_SECONDS
            if file.tell() < total:
                raise web.PassingError("the server sent only a part")
            file.flush()
            os.fsync(file.fileno())

    def _check_size(self, size: int) -> None:
        if size > MAX_BYTES:
            self._discard()
            raise InputError(shown(self.url), f"larger than the limit of {MAX_BYTES:,} bytes; give it as a local file")

    def _discard(self) -> None:
        self.version.unlink(missing_ok=True)
        self.part.unlink(missing_ok=True)


def _version(headers: Mapping[str, str]) -> str:
    """What If-Range accepts, which a weak ETag is not."""
    tags = (headers.get("ETag", ""), headers.get("Last-Modified", ""))
    return next((tag for tag in tags if tag and tag.isascii() and not tag.startswith("W/")), "")


def _checksum(where: str | Path, content: bytes) -> str:
    if found := CHECKSUM.match(content.strip()):
        return (found[1] or found[2]).decode().lower()
    raise InputError(where, "expected one line such as MD5(name)= followed by 32 hexadecimal digits")


def _md5(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from None
