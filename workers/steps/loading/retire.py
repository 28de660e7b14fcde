"""Take the citations that a complete new baseline lacks out of the corpus. Users lose them only with a publication."""

from collections.abc import Iterator
from dataclasses import dataclass

from pnrelabel.db.corpus import citations, copies, files, retirement
from pnrelabel.db.labels import published
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.ingest.citations.series import FILES_A_YEAR, place_of
from pnrelabel.workers.step import Stage, Step
from pnrelabel.workers.task import Task


@dataclass(frozen=True)
class Baseline:
    file_id: int  # the removals are recorded as a file of their own
    series: int  # its place: just before the baseline's first file


def plan(task: Task, db: Connection) -> Iterator[Work]:
    """This step is reached only when every file has loaded."""
    if not (first := task.request.complete_baseline):
        return
    series, current = place_of(first - 1), retirement.baseline(db)
    # A source that goes back to the year before has taken a wrong baseline away, unless users already see that one.
    if series > current or (series < current and not published.has_seen_baseline(db, current)):
        yield RETIRE.item(f"baseline {first // FILES_A_YEAR}", Baseline(files.reserve_id(db), series))


def retire(task: Task, baseline: Baseline) -> None:
    with task.finish() as db:
        file = files.register(db, baseline.file_id, "baseline", task.item.key, str(baseline.series))
        current = retirement.baseline(db)
        task.result["deletions"] = retirement.set_baseline(db, file.id, baseline.series)
        if current > baseline.series:
            citations.take_back(db, file.id, copies.withdraw_baseline(db, current))
        files.mark_loaded(db, file.id, task.result)


RETIRE = Stage("retire", "Remove vanished citations", "ingest", Baseline, retire)
STEP = Step(plan, (RETIRE,))
