"""Remove the citations that a complete new baseline no longer has. NLM sends no deletion for them."""

from collections.abc import Iterator
from dataclasses import dataclass

from pnrelabel.db.corpus import citations, files
from pnrelabel.db.sql import Connection
from pnrelabel.db.work.ledger import Work
from pnrelabel.ingest.citations.citation import Citation
from pnrelabel.ingest.citations.series import FILES_A_YEAR, place_of
from pnrelabel.workers.step import Stage, Step
from pnrelabel.workers.task import Task


@dataclass(frozen=True)
class Baseline:
    file_id: int  # the removals are recorded as a file of their own
    series: int  # its place: just before the baseline's first file


def plan(task: Task, db: Connection) -> Iterator[Work]:
    """This step is reached only when every file has loaded."""
    if first := task.request.complete_baseline:
        yield RETIRE.item(f"baseline {first // FILES_A_YEAR}", Baseline(files.reserve_id(db), place_of(first - 1)))


def retire(task: Task, baseline: Baseline) -> None:
    with task.finish() as db:
        file = files.register(db, baseline.file_id, "baseline", task.item.key, str(baseline.series))
        if not file.loaded:
            older = citations.from_files_before(db, baseline.series)
            gone = [Citation(one.pmid, one.version, deleted=True) for one in older]
            task.result["deletions"] = citations.merge(db, file.id, baseline.series, gone)
            files.mark_loaded(db, file.id, task.result)


RETIRE = Stage("retire", "Remove vanished citations", "ingest", Baseline, retire)
STEP = Step(plan, (RETIRE,))
