"""The stages that load citations."""

from collections.abc import Iterator

from pnrelabel.db.corpus import citations, copies, files, headings, predictions, vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.ingest.citations import pubmed_xml
from pnrelabel.ingest.citations.citation import Book, Citation
from pnrelabel.ingest.citations.formats import format_of, read_medline
from pnrelabel.ingest.citations.headings import Headings, has_named_headings
from pnrelabel.ingest.citations.series import BEFORE_EVERY_FILE, file_number, outside_place
from pnrelabel.ingest.retrobm import read_documents
from pnrelabel.workers.shared.loading import ToLoad, file_stage, load_once
from pnrelabel.workers.steps.loading.mesh import given_mesh
from pnrelabel.workers.task import Task

EXAMPLES = 5  # of headings that MeSH lacks


def load_medline(task: Task, file: ToLoad) -> None:
    with task.store.begin() as db:
        vocabulary_id = _vocabulary_id(task, db)
        # A file with UIs is the same under any MeSH, and a new year must not load all of MEDLINE again.
        mesh = files.fingerprint(db, [vocabulary_id]) if vocabulary_id and has_named_headings(file.path) else ""

    def terms() -> list[tuple[str, str]]:
        with task.store.begin() as other:  # the load's own connection is busy with COPY
            return headings.terms(other, vocabulary_id)

    def store(db: Connection, file_id: int) -> dict[str, int]:
        counts = {"citations": 0, "deletions": 0, "books": 0, "keywords": 0}
        known = Headings(file.path, headings.names(db, vocabulary_id), terms)

        def counted() -> Iterator[Citation]:
            for record in read_medline(file.path):
                if isinstance(record, Book):
                    counts["books"] += 1
                else:
                    counts["deletions" if record.deleted else "citations"] += 1
                    counts["keywords"] += len(record.keywords)
                    yield known.resolve(record)

        form = format_of(file.path)
        series = file.series if form is pubmed_xml.FORMAT else outside_place(file.series)
        earlier = files.counts(db, file_id)
        origin = citations.Origin(file_id, earlier.get("series", series), form.fidelity, is_read_again=bool(earlier))
        # The scheduler's source has one file of each number, so any other copy of it was wrong.
        replaced = copies.replace(db, file_id, file.path.name, origin.series) if task.run.version else []
        citations.merge(db, origin, counted(), replaced)
        task.result["unknown_examples"] = [heading for heading, _ in known.unknown.most_common(EXAMPLES)]
        records = counts["citations"] + counts["deletions"]
        return counts | {"unknown_headings": known.unknown.total(), "records": records, "series": origin.series}

    load_once(task, file, store, f"{file_number(file.path) or ''} {mesh}".strip())


def _vocabulary_id(task: Task, db: Connection) -> int | None:
    """The MeSH that the run was given, or else the one that it will use, if any is loaded."""
    if given := given_mesh(db, task.run.id):
        return given.id
    return vocabularies.choose(db, task.request.mesh_year).id if vocabularies.by_year(db) else None


def load_retrobm(task: Task, file: ToLoad) -> None:
    """The generator's copy of a citation is used only where NLM's own is not loaded."""

    def store(db: Connection, file_id: int) -> dict[str, int]:
        records = (
            Citation(d.pmid, 1, title=d.title, abstract=d.abstract, year=d.year, headings=d.headings)
            for d in read_documents(file.path)
        )
        count = citations.merge(db, citations.Origin(file_id, BEFORE_EVERY_FILE), records)
        documents = (
            predictions.Document(d.pmid, None if d.weak_labels is None else list(d.weak_labels))
            for d in read_documents(file.path)
        )
        predictions.save_documents(db, file_id, documents)
        return {"citations": count, "records": count}

    load_once(task, file, store)


MEDLINE = file_stage("medline", "Load citations", load_medline)
RETROBM = file_stage("retrobm", "Load RetroBM", load_retrobm)
