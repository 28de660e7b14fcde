"""Load MeSH. It comes before the citations, some of which give their headings by name."""

from pnrelabel.db.corpus import files, vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import items
from pnrelabel.db.work.ledger import Work
from pnrelabel.ingest.mesh import mesh_year, read_mesh
from pnrelabel.ingest.remote.download import verify_local
from pnrelabel.workers.request import Source
from pnrelabel.workers.shared.loading import ToLoad, file_item, file_stage, register, report, sources_of
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    return [file_item(db, stage, _to_read(task, db, source)) for stage, source in sources_of(task, [MESH])]


def _to_read(task: Task, db: Connection, source: Source) -> Source:
    """Without its stamp a URL is fetched again, which `ingest` does for a MeSH that lacks its previous indexing."""
    known = files.downloaded(db, source.shown, source.stamp) if source.url and task.run.kind == "ingest" else None
    if known and vocabularies.lacks_previous_indexing(db, known.id):
        return source.model_copy(update={"stamp": ""})
    return source


def load(task: Task, given: ToLoad) -> None:
    """A year's MeSH is known by its descriptors, so one that is only packed or named differently is not new."""
    year = mesh_year(given.path, read_mesh(given.path))
    with task.finish() as db:
        file = register(task, db, given, year)
        counts = file.counts
        if not file.loaded:
            verify_local(given.path)
            descriptors = list(read_mesh(given.path))
            concepts = sum(len(descriptor.concepts) for descriptor in descriptors)
            counts = {"year": year, "descriptors": len(descriptors), "concepts": concepts}
            if same := vocabularies.find(db, year, descriptors):
                file = files.note_same(db, file.id, same)
                vocabularies.save_previous_indexing(db, same, descriptors)
            else:
                vocabularies.save(db, file.id, year, descriptors)
                files.mark_loaded(db, file.id, counts)
        elif vocabularies.lacks_previous_indexing(db, file.id):
            vocabularies.save_previous_indexing(db, file.id, list(read_mesh(given.path)))
        vocabularies.note_given(db, file.id, given.file_id)
        report(task, file, counts)


def given_mesh(db: Connection, run_id: int) -> vocabularies.Edition | None:
    """The one that the run has loaded, if it was given one."""
    given = items.results(db, run_id, MESH.kind)
    return vocabularies.Edition(given[0]["counts"]["year"], given[0]["id"]) if given else None


MESH = file_stage("mesh", "Load MeSH", load)
STEP = Step(plan, (MESH,), despite_failures=True)
