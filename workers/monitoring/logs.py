"""The log of a worker or the scheduler, on stderr."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from pnrelabel.workers.passwords import masked
from pnrelabel.workers.settings import Settings

# These write a line for each message or request. Ours say more.
CHATTY = ("celery.app.trace", "celery.beat", "celery.worker.strategy", "httpx", "alembic")

# A process works on one item at a time, and the item's threads share this, as they would not a ContextVar.
_about: dict[str, object] = {}


def start(settings: Settings) -> None:
    """Take over the process's logging, with that of the libraries and Python's warnings."""
    as_json = settings.log_format == "json" or (settings.log_format == "auto" and not sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json))
    logging.basicConfig(level=settings.log_level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in CHATTY:
        logging.getLogger(name).setLevel(logging.NOTSET if settings.log_level == "debug" else logging.WARNING)


@contextmanager
def about(**fields: object) -> Iterator[None]:
    """Add fields to each line that is logged in the block."""
    _about.update(fields)
    try:
        yield
    finally:
        for name in fields:
            del _about[name]


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message, fields = record.levelname.lower(), masked(record.getMessage()), dict(_about)
        trace = {"traceback": masked(self.formatException(record.exc_info))} if record.exc_info else {}
        if self._as_json:
            return json.dumps(
                {"time": time, "level": level, "logger": record.name, "message": message} | fields | trace
            )
        line = " ".join([time, level, message, *(f"{name}={value}" for name, value in fields.items())])
        return "\n".join([line, *trace.values()])
