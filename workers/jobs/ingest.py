"""Load one file in one transaction, so that a bad file leaves nothing behind."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from pnrelabel.db.corpus import citations, files, headings, predictions, semmeddb, vocabularies
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import items
from pnrelabel.ingest.citations.citation import Book, Citation
from pnrelabel.ingest.citations.formats import read_medline
from pnrelabel.ingest.citations.headings import Headings, has_named_headings
from pnrelabel.ingest.citations.series import file_number
from pnrelabel.ingest.mesh import mesh_year, read_mesh
from pnrelabel.ingest.remote.download import verify_local
from pnrelabel.ingest.retrobm import read_documents
from pnrelabel.ingest.semmeddb.umls import read_mrconso
from pnrelabel.ingest.sheets.predictions import read_predictions
from pnrelabel.models.errors import InputError, NotFoundError
from pnrelabel.workers.task import Task

Loader = Callable[[Connection, int, Path], dict[str, int]]
BELOW_EVERY_FILE = -1
EXAMPLES = 5


def register(task: Task, db: Connection, context: object = "") -> files.File:
    """A file is known by its content, and by anything else that changes what loading it does."""
    path = Path(task.payload["path"])
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(path, f"{error.strerror}; the process that loads it must see it at this path") from None
    return files.register(db, task.payload["file_id"], task.item.kind, path.name, f"{digest} {context}".strip())


def report(task: Task, file: files.File, counts: dict[str, int]) -> None:
    task.result |= {"kind": task.item.kind, "file": task.item.key, "id": file.id, "new": not file.loaded}
    task.result["counts"] = counts


def _load_once(task: Task, load: Loader, context: object = "") -> None:
    with task.finish() as db:
        file = register(task, db, context)
        counts = file.counts
        if not file.loaded:
            verify_local(Path(task.payload["path"]))
            counts = load(db, file.id, Path(task.payload["path"]))
            files.mark_loaded(db, file.id, counts)
            task.result["articles_loaded"] = counts.get("citations", 0)
        report(task, file, counts)


def load_mesh(task: Task) -> None:
    path = Path(task.payload["path"])
    year = mesh_year(path, read_mesh(path))

    def load(db: Connection, file_id: int, _: Path) -> dict[str, int]:
        descriptors = list(read_mesh(path))
        vocabularies.save(db, file_id, year, descriptors)
        return {"year": year, "descriptors": len(descriptors), "concepts": sum(len(d.concepts) for d in descriptors)}

    _load_once(task, load, year)


def load_medline(task: Task) -> None:
    path = Path(task.payload["path"])
    with task.store.begin() as db:
        vocabulary_id = _vocabulary_id(task, db)
        # A file with UIs is the same under any MeSH, and a new year must not load all of MEDLINE again.
        mesh = files.fingerprint(db, [vocabulary_id]) if vocabulary_id and has_named_headings(path) else ""

    def terms() -> list[tuple[str, str]]:
        with task.store.begin() as other:  # the load's own connection is busy with COPY
            return headings.terms(other, vocabulary_id)

    def load(db: Connection, file_id: int, _: Path) -> dict[str, int]:
        counts = {"citations": 0, "deletions": 0, "books": 0}
        known = Headings(path, headings.names(db, vocabulary_id), terms)

        def counted() -> Iterator[Citation]:
            for record in read_medline(path):
                if isinstance(record, Book):
                    counts["books"] += 1
                else:
                    counts["deletions" if record.deleted else "citations"] += 1
                    yield known.resolve(record)

        citations.merge(db, file_id, task.payload["series"], counted())
        task.result["unknown_examples"] = [heading for heading, _ in known.unknown.most_common(EXAMPLES)]
        records = counts["citations"] + counts["deletions"]
        return counts | {
            "unknown_headings": known.unknown.total(),
            "records": records,
            "series": task.payload["series"],
        }

    _load_once(task, load, f"{file_number(path) or ''} {mesh}".strip())


def _vocabulary_id(task: Task, db: Connection) -> int | None:
    """The MeSH that the run was given, or else the one that it will use, if any is loaded."""
    if given := items.results(db, task.run.id, "mesh"):
        return int(given[0]["id"])
    return vocabularies.choose(db, task.request.mesh_year)[1] if vocabularies.by_year(db) else None


def load_retrobm(task: Task) -> None:
    """The generator's copy of a citation is used only where NLM's own is not loaded."""

    def load(db: Connection, file_id: int, path: Path) -> dict[str, int]:
        records = (
            Citation(d.pmid, 1, title=d.title, abstract=d.abstract, year=d.year, headings=d.headings)
            for d in read_documents(path)
        )
        count = citations.merge(db, file_id, BELOW_EVERY_FILE, records)
        weak = ((d.pmid, d.weak_labels) for d in read_documents(path))
        predictions.save_documents(db, file_id, ((pmid, None if uis is None else list(uis)) for pmid, uis in weak))
        return {"citations": count, "records": count}

    _load_once(task, load)


def load_umls(task: Task) -> None:
    _load_once(task, lambda db, file_id, path: {"mappings": semmeddb.save_cuis(db, file_id, read_mrconso(path))})


def load_predictions(task: Task) -> None:
    def load(db: Connection, file_id: int, path: Path) -> dict[str, int]:
        concept = cache(task.store.lookup(vocabularies.choose(db, task.request.mesh_year)[1]).concept)
        rows = ((concept(typed).ui, pmid, score) for typed, pmid, score in read_predictions(path))
        try:
            return {"predictions": predictions.save(db, file_id, rows)}
        except NotFoundError as error:
            raise InputError(path, str(error)) from None

    _load_once(task, load)
