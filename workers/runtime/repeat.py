"""Call a function again and again, beside the work that a block does."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)


@contextmanager
def repeating(action: Callable[[], None], seconds: float) -> Iterator[None]:
    """An error is logged, once while it lasts, and the calls go on."""
    stop = threading.Event()

    def loop() -> None:
        last = None
        while not stop.wait(seconds):
            try:
                action()
                last = None
            except Exception as error:
                if repr(error) != last:
                    log.exception("a background step failed; trying again shortly")
                last = repr(error)

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
