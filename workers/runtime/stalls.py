"""Tell an item that hangs from one that is only long, and get its process back."""

import faulthandler
import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pnrelabel.workers.settings import Settings

log = logging.getLogger(__name__)

SIGNAL = signal.SIGUSR2  # Celery's pool has a use for SIGUSR1
BUSY_SHARE = 0.01  # of a core; a loop that only waits for something takes less
LONGEST_STEP = 5.0  # seconds; a longer time between two looks was a pause or an outage, and is not the item's fault
STDERR = 2


class Stalled(BaseException):
    """Raised inside an item that hangs. It is no Exception, so that a library's own retries do not swallow it."""


class Watch:
    """Made in the thread that does the item, and used from another."""

    def __init__(self, settings: Settings, expendable: bool) -> None:
        """An `expendable` process is replaced if it ends."""
        self._settings, self._expendable = settings, expendable
        self._in_main_thread = threading.current_thread() is threading.main_thread()
        self._cpu_seconds = _cpu_clock()
        self._looked, self._cpu = time.monotonic(), self._cpu_seconds()
        self._shown = 0.0, ""
        self._idle = self._silent = 0.0  # seconds without any work, and without a report of progress
        self._left = threading.Event()  # the item's own code has returned
        self.stopped = False

    def overdue(self, shown: tuple[float, str], in_statement: bool) -> str | None:
        """Why the item must stop, if it must. `shown` is its last report of progress."""
        now, cpu = time.monotonic(), self._cpu_seconds()
        step = min(now - self._looked, LONGEST_STEP)
        advanced, working = shown != self._shown, in_statement or cpu - self._cpu > BUSY_SHARE * step
        self._looked, self._cpu, self._shown = now, cpu, shown
        self._silent = 0 if advanced else self._silent + step
        self._idle = 0 if advanced or working else self._idle + step
        if self._idle > (limit := self._settings.stall_idle_seconds):
            return f"it made no progress for {limit:g} s (PNRELABEL_STALL_IDLE_SECONDS)"
        if self._silent > (limit := self._settings.stall_busy_seconds):
            return f"it was busy, but reported no progress for {limit:g} s (PNRELABEL_STALL_BUSY_SECONDS)"
        return None

    def note_life(self) -> None:
        """An item that never lets other threads run stops these calls too. Then a timer outside Python ends it."""
        if self._expendable:
            faulthandler.dump_traceback_later(self._settings.stall_busy_seconds, exit=True, file=STDERR)

    def break_in(self) -> None:
        """Raise Stalled in the item. If it is in a call that ignores signals, only ending the process is left."""
        if not self._in_main_thread:  # the process is a caller's, with other work to do
            return
        signal.pthread_kill(threading.main_thread().ident or 0, SIGNAL)
        if not self._left.wait(self._settings.lease_seconds):
            log.error("the item cannot be interrupted, so its process ends; a command goes on when it is given again")
            os._exit(1)

    @contextmanager
    def listening(self) -> Iterator[None]:
        """The block must outlast the thread that watches, so that no signal comes after it."""

        def interrupt(*_: object) -> None:
            if self.stopped and not self._left.is_set():
                raise Stalled

        usual = signal.signal(SIGNAL, interrupt) if self._in_main_thread else None
        self.note_life()
        try:
            yield
        finally:
            if self._expendable:
                faulthandler.cancel_dump_traceback_later()
            if usual is not None:
                signal.signal(SIGNAL, usual)

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._left.set()


def _cpu_clock() -> Callable[[], float]:
    """Of the calling thread, since others draw progress and renew the lease. macOS has only that of the process."""
    if not hasattr(time, "pthread_getcpuclockid"):
        return time.process_time
    clock = time.pthread_getcpuclockid(threading.get_ident())
    return lambda: time.clock_gettime(clock)
