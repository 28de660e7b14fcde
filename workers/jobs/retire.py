"""Remove the citations that a complete new baseline no longer has. NLM sends no deletion for them."""

from pnrelabel.db.corpus import citations, files
from pnrelabel.ingest.citations.citation import Citation
from pnrelabel.workers.task import Task


def retire(task: Task) -> None:
    series = task.payload["series"]
    with task.finish() as db:
        file = files.register(db, task.payload["file_id"], "baseline", task.item.key, str(series))
        if not file.loaded:
            gone = [Citation(pmid, version, deleted=True) for pmid, version in citations.from_files_before(db, series)]
            task.result["deletions"] = citations.merge(db, file.id, series, gone)
            files.mark_loaded(db, file.id, task.result)
