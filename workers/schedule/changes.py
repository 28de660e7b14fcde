"""Which of the source's files of citations the store lacks, by name or by content."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from pnrelabel.db.work import schedule
from pnrelabel.ingest.remote.download import published_checksum
from pnrelabel.ingest.remote.listing import Remote
from pnrelabel.ingest.remote.urls import is_url
from pnrelabel.models.errors import InputError
from pnrelabel.workers.store import Store


def to_load(store: Store, offered: Iterable[Remote], loaded: Mapping[str, schedule.Loaded]) -> list[Remote]:
    """A file's content is looked at only when its stamp leaves a doubt, and a settled doubt is not raised again."""
    wanted = []
    for file in offered:
        known = loaded.get(file.name)
        if known is None or (_is_in_doubt(file, known) and _differs(file, known)):
            wanted.append(file)
        elif known.stamp != file.stamp:
            with store.begin() as db:
                schedule.note_offered(db, known.id, file.name, file.stamp)
    return wanted


def _is_in_doubt(file: Remote, known: schedule.Loaded) -> bool:
    # A server that lists only names takes a request for each file, which is worth it only for unpublished ones.
    return file.stamp != known.stamp if file.stamp else not known.published


def _differs(file: Remote, known: schedule.Loaded) -> bool:
    try:
        if not is_url(file.location):
            with Path(file.location).open("rb") as content:
                return hashlib.file_digest(content, "sha256").hexdigest() != known.sha256
        if known.md5 is None:  # nothing to compare with, and an upgrade must not fetch all of PubMed again
            return bool(known.stamp and file.stamp)
        return published_checksum(file.location) != known.md5
    except (OSError, InputError):  # loading the file will report it
        return True
