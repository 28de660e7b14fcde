"""A file that keeps some room on the disk, so that the server can still start for a prune when the rest is full."""

import logging
import os
import shutil
from pathlib import Path

log = logging.getLogger(__name__)

RESERVE_BYTES = 64 << 20
FULL_BYTES = 32 << 20  # two segments of PostgreSQL's log


def is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < FULL_BYTES


def adjust(folder: Path) -> None:
    """Before the server starts: give the reserve up on a full disk, and make it again when there is room."""
    reserve = folder / "reserve"
    if reserve.exists() and is_full(folder):
        reserve.unlink()
        log.warning(
            "the disk that holds %s is full, so its reserve of %d MB is given up; "
            "free some space now, for instance with `pnrelabel runs prune --keep 1`",
            folder,
            RESERVE_BYTES >> 20,
        )
    elif not reserve.exists() and shutil.disk_usage(folder).free > 2 * RESERVE_BYTES:
        _make(reserve)


def _make(reserve: Path) -> None:
    draft = reserve.with_suffix(".new")
    try:
        with draft.open("wb") as file:
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), 0, RESERVE_BYTES)
            else:
                file.writelines([bytes(1 << 20)] * (RESERVE_BYTES >> 20))
        draft.rename(reserve)
    except OSError:  # the server can do without it
        draft.unlink(missing_ok=True)
