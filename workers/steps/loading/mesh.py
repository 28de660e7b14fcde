"""Load MeSH. It comes before the citations, some of which give their headings by name."""

from pnrelabel.db.corpus import vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import items
from pnrelabel.db.work.ledger import Work
from pnrelabel.ingest.mesh import mesh_year, read_mesh
from pnrelabel.workers.shared.loading import ToLoad, file_item, file_stage, load_once, sources_of
from pnrelabel.workers.step import Step
from pnrelabel.workers.task import Task


def plan(task: Task, db: Connection) -> list[Work]:
    return [file_item(db, stage, source) for stage, source in sources_of(task, [MESH])]


def load(task: Task, file: ToLoad) -> None:
    year = mesh_year(file.path, read_mesh(file.path))

    def store(db: Connection, file_id: int) -> dict[str, int]:
        descriptors = list(read_mesh(file.path))
        vocabularies.save(db, file_id, year, descriptors)
        return {"year": year, "descriptors": len(descriptors), "concepts": sum(len(d.concepts) for d in descriptors)}

    load_once(task, file, store, year)


def given_mesh(db: Connection, run_id: int) -> vocabularies.Edition | None:
    """The one that the run has loaded, if it was given one."""
    given = items.results(db, run_id, MESH.kind)
    return vocabularies.Edition(given[0]["counts"]["year"], given[0]["id"]) if given else None


MESH = file_stage("mesh", "Load MeSH", load)
STEP = Step(plan, (MESH,), despite_failures=True)
