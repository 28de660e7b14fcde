"""The stages that load UMLS and SemMedDB. SemMedDB takes hours, so each batch commits with the point to resume at."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np

from pnrelabel.db.corpus import files, semmeddb
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import ledger
from pnrelabel.ingest.remote.download import verify_local
from pnrelabel.ingest.semmeddb.tables import EntityBatch, SentenceBatch, read_entities, read_sentences, table_of
from pnrelabel.ingest.semmeddb.umls import read_mrconso
from pnrelabel.models.errors import InputError
from pnrelabel.workers.shared.loading import ToLoad, file_stage, load_once, register, report
from pnrelabel.workers.task import Task

B = TypeVar("B", EntityBatch, SentenceBatch)


def load_umls(task: Task, given: ToLoad) -> None:
    load_once(task, given, lambda db, file_id: {"mappings": semmeddb.save_cuis(db, file_id, read_mrconso(given.path))})


def load_sentences(task: Task, given: ToLoad) -> None:
    def save(db: Connection, file_id: int, batch: SentenceBatch) -> None:
        semmeddb.save_sentences(db, file_id, zip(batch.sentence_ids.tolist(), batch.pmids.tolist(), strict=True))

    _load_in_batches(task, given, "", lambda start: read_sentences(given.path, start), save)


def load_entities(task: Task, given: ToLoad) -> None:
    path = given.path
    by_sentence = table_of(path) == "entity_by_sentence"
    with task.store.begin() as db:
        mapped = semmeddb.cuis(db, files.loaded(db, "umls"))
        sentences = files.loaded(db, "sentences")[-1:] if by_sentence else []
        context = files.fingerprint(db, files.loaded(db, "umls") + sentences)
    if not mapped:
        raise InputError(path, "only CUIs of MeSH concepts are kept, so run `pnrelabel ingest umls MRCONSO.RRF` first")
    if by_sentence and not sentences:
        raise InputError(path, "this layout has no PMIDs; give the SENTENCE file of the same release with it")
    wanted = np.unique(np.concatenate(list(mapped.values())))

    def save(db: Connection, file_id: int, batch: EntityBatch) -> None:
        if by_sentence:
            batch = _with_pmids(db, path, sentences[0], batch)
        ends = np.searchsorted(batch.keys, batch.seen, side="right").tolist()
        cuis = batch.cuis.tolist()
        rows = zip(batch.seen.tolist(), map(cuis.__getitem__, map(slice, [0, *ends], ends)), strict=True)
        semmeddb.save_mentions(db, file_id, rows, np.flatnonzero(np.bincount(batch.cuis)).tolist())

    _load_in_batches(task, given, context, lambda start: read_entities(path, wanted, start), save)


def _with_pmids(db: Connection, path: Path, sentence_file: int, batch: EntityBatch) -> EntityBatch:
    ids = batch.seen.tolist()
    owners = semmeddb.pmids_of_sentences(db, sentence_file, ids)
    if unknown := next((id_ for id_ in ids if id_ not in owners), None):
        raise InputError(path, f"sentence {unknown} is not in the SENTENCE file; both must be of one release")
    pmids = np.array([owners[id_] for id_ in ids], dtype=np.int64)
    pairs = np.unique(pmids[np.searchsorted(batch.seen, batch.keys)] << 32 | batch.cuis)
    return batch._replace(keys=pairs >> 32, cuis=pairs & 0xFFFFFFFF, seen=np.unique(pmids))


def _load_in_batches(
    task: Task,
    given: ToLoad,
    context: object,
    read: Callable[[int], Iterator[B]],
    save: Callable[[Connection, int, B], None],
) -> None:
    with task.store.begin() as db:
        file = register(task, db, given, context)
    start, counts = file.resume_at, {"rows": 0} | file.counts
    try:
        if not file.loaded:
            verify_local(given.path)
        for batch in () if file.loaded else read(start):
            counts["rows"] += batch.rows
            with task.store.begin() as db:
                if not files.advance(db, file.id, start, batch.offset, counts):
                    raise ledger.LeaseLostError  # the next attempt goes on from wherever the other load has got to
                save(db, file.id, batch)
            start = batch.offset
            task.progress(0, f"{counts['rows']:,} rows")
    except InputError:
        with task.store.begin() as db:
            semmeddb.discard(db, file.id)
            files.forget(db, file.id)
        raise
    with task.finish() as db:
        if not file.loaded:
            counts |= semmeddb.coverage(db, file.id) if task.item.kind == "entities" else {}
            files.mark_loaded(db, file.id, counts)
        report(task, file, counts)


UMLS = file_stage("umls", "Load UMLS", load_umls)
SENTENCES = file_stage("sentences", "Load sentences", load_sentences)
ENTITIES = file_stage("entities", "Load SemMedDB", load_entities)
