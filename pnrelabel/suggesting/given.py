"""Turn what a user gives into batches of articles."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pnrelabel.db.corpus import headings
from pnrelabel.ingest import texts
from pnrelabel.ingest.citations.citation import Citation
from pnrelabel.ingest.citations.formats import read_medline
from pnrelabel.ingest.citations.headings import Headings
from pnrelabel.models.article import Article
from pnrelabel.models.errors import InputError, UsageError
from pnrelabel.workers.store import Store

Texts = str | os.PathLike[str] | Iterable[str]

BATCH = 10_000


class Given(NamedTuple):
    number: int  # its place in the input, from 1
    pmid: int | None
    article: Article  # a text, or a second record of one PMID in a batch, has a negative number for a PMID
    indexed: int = 0  # the year, where it is known


class Input:
    def __init__(self, store: Store, vocabulary_id: int, source: Texts) -> None:
        self._store, self._vocabulary_id, self._source = store, vocabulary_id, source
        self._headings: Headings | None = None
        self.count = 0

    @property
    def notes(self) -> list[str]:
        if not (self._headings and (unknown := self._headings.unknown)):
            return []
        return [f"headings that this MeSH lacks were not used: {unknown.total():,}, such as {next(iter(unknown))!r}"]

    def batches(self) -> Iterator[list[Given]]:
        each = self._each()
        while batch := list(islice(each, BATCH)):
            self.count += len(batch)
            firsts = {one.pmid: one.number for one in reversed(batch)}
            yield [one if not one.pmid or firsts[one.pmid] == one.number else _renumbered(one) for one in batch]

    def _each(self) -> Iterator[Given]:
        source = self._source
        if isinstance(source, os.PathLike):
            if not texts.is_text(path := Path(source)):
                return self._citations(path)
            source = texts.read_text(path)
        if isinstance(source, str):
            return iter([_text(1, source, "")])
        if isinstance(source, bytes) or not isinstance(source, Iterable):
            raise UsageError(f"give a text, a list of texts or a Path, not {type(source).__name__}")
        return (_text(number, text, f"text {number}: ") for number, text in enumerate(source, 1))

    def _citations(self, path: Path) -> Iterator[Given]:
        store, mesh, number = self._store, self._vocabulary_id, 0
        names = store.transact(lambda db: headings.names(db, mesh))
        self._headings = known = Headings(path, names, lambda: store.transact(lambda db: headings.terms(db, mesh)))
        records = (record for record in read_medline(path) if isinstance(record, Citation) and not record.deleted)
        for number, c in enumerate(map(known.resolve, records), 1):
            article = Article(c.pmid, c.title, c.abstract, c.headings, c.journal, c.year, c.keywords)
            yield Given(number, c.pmid, article, c.completed.year if c.completed else c.year or 0)
        if not number:
            raise InputError(path, "the file holds no citation of an article")


def _text(number: int, text: object, where: str) -> Given:
    if not isinstance(text, str):
        raise UsageError(f"{where}this is {type(text).__name__} and not str; give a file alone, as a Path")
    if problem := texts.problem_with(text):
        raise UsageError(where + problem)
    return Given(number, None, Article(-number, *texts.title_and_abstract(text)))


def _renumbered(one: Given) -> Given:
    return one._replace(article=replace(one.article, pmid=-one.number))
