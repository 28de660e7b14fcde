"""A user's answers, from a sheet or from the stored decisions, and which pairs they judge."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from pnrelabel.db.labels import reviews
from pnrelabel.db.sql import Connection
from pnrelabel.ingest.sheets.gold import read_gold
from pnrelabel.labels.choosing import find_concepts
from pnrelabel.models.errors import InputError, NotFoundError
from pnrelabel.running.inputs import Where, readable
from pnrelabel.workers.request import Entry
from pnrelabel.workers.store import Store

REVIEWS = "reviews"
Extent = Literal["decided pairs", "listed pairs", "listed articles", "given articles", "whole store"]


class Answer(NamedTuple):
    right: bool
    line: int | None = None


@dataclass(frozen=True)
class Answers:
    name: str
    by_concept: dict[str, dict[int, Answer]]
    extent: Extent  # beyond the listed pairs, a pair that has no answer is wrong
    unanswered: int = 0  # rows of the sheet

    @property
    def pmids(self) -> set[int]:
        return set[int]().union(*self.by_concept.values())


def read(store: Store, db: Connection, gold: Where, mesh_year: int | None, has_articles: bool) -> Answers:
    return _decided(db) if gold == REVIEWS else _of_sheet(store, db, Path(gold), mesh_year, has_articles)


def _decided(db: Connection) -> Answers:
    by_concept: dict[str, dict[int, Answer]] = {}
    for (concept_ui, pmid), accepted in reviews.every(db).items():
        by_concept.setdefault(concept_ui, {})[pmid] = Answer(accepted)
    if not by_concept:
        raise NotFoundError("no decision is stored; load a sheet with `pnrelabel review --load`")
    return Answers(REVIEWS, by_concept, "decided pairs")


def _of_sheet(store: Store, db: Connection, path: Path, mesh_year: int | None, has_articles: bool) -> Answers:
    sheet, name = read_gold(path), readable(path)
    first_lines: dict[str, int] = {}
    for row in sheet.rows:
        first_lines.setdefault(row.concept, row.line)
    entries = [Entry(text=text, where=f"{name}: line {line}") for text, line in first_lines.items()]
    named = dict(zip(first_lines, find_concepts(store, db, entries, mesh_year), strict=True))
    by_concept: dict[str, dict[int, Answer]] = {}
    for line, text, pmid, right in sheet.rows:
        first = by_concept.setdefault(named[text].concept_ui, {}).setdefault(pmid, Answer(right, line))
        if first.right != right:
            raise InputError(path, f"line {line}: the answer on {text} and PMID {pmid} contradicts line {first.line}")
    return Answers(name, by_concept, _extent(sheet.has_answers, has_articles, len(by_concept)), sheet.unanswered)


def _extent(has_answers: bool, has_articles: bool, concepts: int) -> Extent:
    if has_answers:
        return "listed pairs"
    if has_articles:
        return "given articles"
    return "listed articles" if concepts > 1 else "whole store"  # among one concept's own articles, no label is wrong
