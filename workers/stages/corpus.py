"""Bring what is computed once per article up to date."""

from collections.abc import Iterable, Iterator

from pnrelabel.db.computed import analyses, embeddings
from pnrelabel.db.corpus import citations, files, vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import ledger, runs
from pnrelabel.models.weak import concept_occurrence
from pnrelabel.workers.task import Task

MOST_HEADINGS = 2000  # beyond this, nearly every article has one of them


def choose_vocabulary(task: Task, db: Connection) -> None:
    given = [file for file in task.facts.files if file["kind"] == "mesh"]
    if given:
        task.facts.mesh_year, task.facts.vocabulary_id = given[0]["counts"]["year"], given[0]["id"]
    else:
        task.facts.mesh_year, task.facts.vocabulary_id = vocabularies.choose(db, task.request.mesh_year)


def match(task: Task, db: Connection) -> Iterator[ledger.Work]:
    facts = task.facts
    facts.through, facts.corpus = citations.last_part(db), files.corpus(db)
    facts.entity_ids = files.loaded(db, "entities")
    facts.umls_ids = files.loaded(db, "umls") if facts.entity_ids else []
    inputs = files.fingerprint(db, [facts.vocabulary_id, *facts.umls_ids, *facts.entity_ids])
    facts.matching = f"CO by matcher {concept_occurrence.VERSION} from {inputs}"
    facts.matching_id = analyses.find(db, facts.matching)
    cited = files.loaded(db, "medline", "retrobm", "baseline", *["predictions"] * ("imported" in task.request.bases))
    runs.note_files(db, task.run.id, [facts.vocabulary_id, *cited, *facts.umls_ids, *facts.entity_ids])
    counting = analyses.find(db, f"heading counts {facts.corpus}")
    if not analyses.is_marked(db, counting):
        yield ledger.Work("count", "headings", {"analysis_id": counting})
    for part in analyses.unmarked_parts(db, facts.matching_id, facts.through):
        yield ledger.Work("match", str(part), {"part": part})


def embed(task: Task, db: Connection, embedder: tuple[str, int], hosts: Iterable[str]) -> list[ledger.Work]:
    """Only articles that can be candidates of these hosts get a vector."""
    facts, family = task.facts, task.vocabulary.family(hosts)
    facts.embedder = embedder
    facts.embedding_id = analyses.find(db, f"embedding by {embedder[0]}, {embedder[1]} tokens")
    facts.embedded_headings = sorted(family) if len(family) <= MOST_HEADINGS else None
    parts = embeddings.incomplete_parts(db, facts.embedding_id, facts.embedded_headings)
    work = [
        ledger.Work("embed", f"{task.item.key}.{part}", {"part": part}, "gpu", size) for part, size in parts.items()
    ]
    if not analyses.is_marked(db, facts.embedding_id, facts.vocabulary_id):
        work.insert(0, ledger.Work("names", task.item.key, queue="gpu"))
    return work
