"""Which of the source's files of citations the store lacks, by name or by content."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from pnrelabel.db.work import schedule
from pnrelabel.ingest.remote.download import published_checksum
from pnrelabel.ingest.remote.listing import Remote
from pnrelabel.ingest.remote.urls import is_url
from pnrelabel.models.errors import InputError
from pnrelabel.workers.store import Store

log = logging.getLogger(__name__)

REQUESTS_AT_ONCE = 4
CHECKSUM = "md5:"  # begins the stamp of a file whose server lists only its name


def to_load(store: Store, offered: Sequence[Remote], loaded: Mapping[str, schedule.Loaded]) -> list[Remote]:
    """A file's content is looked at only when its stamp leaves a doubt, and a settled doubt is not raised again."""
    stamped = _stamped([file for file in offered if file.name in loaded and not file.stamp])
    wanted = []
    for file in (stamped.get(listed.name, listed) for listed in offered):
        known = loaded.get(file.name)
        if known is None or (file.stamp not in ("", known.stamp) and _differs(file, known)):
            wanted.append(file)
        elif known.stamp is None or file.stamp not in ("", known.stamp):
            with store.begin() as db:
                schedule.note_offered(db, known.id, file.name, file.stamp)
    return wanted


def _stamped(files: list[Remote]) -> dict[str, Remote]:
    """By name, with their checksums as stamps. One that has none is left out, or every poll would fetch it again."""
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        checksums = list(zip(files, pool.map(_checksum, files), strict=True))
    if lacking := [file.name for file, md5 in checksums if not md5]:
        problem = "no checksum can be read for %d loaded file(s), such as %s, so a change to them would go unnoticed"
        log.warning(problem, len(lacking), lacking[0])
    return {file.name: replace(file, stamp=CHECKSUM + md5) for file, md5 in checksums if md5}


def _checksum(file: Remote) -> str | None:
    try:
        return published_checksum(file.location) if is_url(file.location) else None
    except InputError:
        return None


def _differs(file: Remote, known: schedule.Loaded) -> bool:
    try:
        if not is_url(file.location):
            with Path(file.location).open("rb") as content:
                return hashlib.file_digest(content, "sha256").hexdigest() != known.sha256
        is_checksum = file.stamp.startswith(CHECKSUM)
        if known.md5 is None:  # an upgrade must not fetch all of PubMed again, so only stamps of one kind are compared
            return known.stamp.startswith(CHECKSUM) == is_checksum if known.stamp else False
        return (file.stamp.removeprefix(CHECKSUM) if is_checksum else published_checksum(file.location)) != known.md5
    except (OSError, InputError):  # loading the file will report it
        return True
