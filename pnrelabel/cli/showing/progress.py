"""Show a run's progress on stderr: bars on a terminal, and otherwise a line now and then."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pnrelabel.tables import Progress

SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    if sys.stderr.isatty():
        yield from _bars()
    else:
        yield _Lines()


def _bars() -> Iterator[Callable[[Progress], None]]:
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True, elapsed_when_finished=True),
        progress.TextColumn("{task.fields[note]}", markup=False),
    )
    bars = progress.Progress(*columns, console=console.Console(stderr=True), speed_estimate_period=300)
    ids: dict[str, progress.TaskID] = {}

    def update(stages: Progress) -> None:
        bars.start()
        for stage in stages:
            if stage["kind"] not in ids:
                ids[stage["kind"]] = bars.add_task(stage["title"], note="")
            bars.update(ids[stage["kind"]], total=stage["items"], completed=stage["progress"], note=stage["note"])

    try:
        yield update
    finally:
        if ids:
            bars.stop()


class _Lines:
    def __init__(self) -> None:
        self._finished: set[str] = set()
        self._printed_at = time.monotonic()

    def __call__(self, stages: Progress) -> None:
        due = time.monotonic() - self._printed_at > SECONDS_BETWEEN_LINES
        for number, stage in enumerate(stages):
            # Surveys add labelling items, so a stage is not over while the one before it runs.
            over = all(s["done"] + s["failed"] == s["items"] for s in stages[: number + 1])
            if stage["kind"] not in self._finished and (over or due):
                state = f"{stage['done']} of {stage['items']}" if over else f"{stage['progress'] / stage['items']:.0%}"
                print(
                    f"{stage['title']}: {state}, {stage['seconds']:.0f} s {stage['note']}".strip(),
                    file=sys.stderr,
                )
                self._printed_at = time.monotonic()
                self._finished |= {stage["kind"]} if over else set()
