"""List and remove users' own concepts, and their additions to MeSH's."""

import codecs
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from pnrelabel.db.corpus import own_concepts, vocabularies
from pnrelabel.db.labels import published
from pnrelabel.db.sql import Connection, Json
from pnrelabel.export import by_label
from pnrelabel.ingest.sheets.concepts import COLUMNS, ITEMISED
from pnrelabel.ingest.sheets.sheet import BETWEEN_ITEMS
from pnrelabel.models.errors import NotFoundError, UsageError
from pnrelabel.models.mesh.own import Definition
from pnrelabel.output import replacing_bytes
from pnrelabel.running import inputs
from pnrelabel.workers.store import Store

ITEMS_IN_A_CELL = 100  # Excel cuts a cell at 32,767 characters


def listed(db: Connection, out: Path | None) -> list[Json]:
    """With the names of the newest MeSH, by which a sheet is read."""
    found = _described(db, own_concepts.current(db))
    if out:
        _write_sheet(out, found)
    return found


def remove(store: Store, db: Connection, typed: str) -> Json:
    own_concepts.hold_still(db)
    own = own_concepts.lookup(db)
    typed = inputs.storable(typed)
    if not (found := own.named(typed) or own.current.get(typed.strip().upper())):
        mesh = store.lookup(vocabularies.choose(db).id)
        if not mesh.matches(typed) and (removed := own.once_named(typed)):
            raise NotFoundError(f"{removed.name} ({removed.ui}) has already been removed")
        concept = own.in_mesh(mesh, typed)
        if not (found := own.current.get(concept.ui)):
            raise NotFoundError(f"{concept.name} ({concept.ui}) is MeSH's, and has no additions to remove")
    own_concepts.remove(db, [found.ui])
    if found.host_concept_ui:
        published.refill(db)
    return _described(db, [found])[0]


def _described(db: Connection, definitions: Sequence[Definition]) -> list[Json]:
    if not definitions:
        return []
    names = vocabularies.concept_names(db, [one.ui for one in definitions])
    places = [one.host_concept_ui or one.ui for one in definitions]
    holders = vocabularies.holders(db, vocabularies.choose(db).id, places)
    return [
        {
            "concept_ui": one.ui,
            "concept": names[one.ui],
            "own": one.host_concept_ui is not None,
            **dict(zip(("descriptor_ui", "descriptor"), holders.get(place, (None, None)), strict=True)),
            "terms": list(one.terms),
            "not_terms": list(one.not_terms),
            "examples": list(one.examples),
        }
        for one, place in zip(definitions, places, strict=True)
    ]


def _write_sheet(path: Path, concepts: Sequence[Json]) -> None:
    if path.suffix.lower() not in (".csv", ".tsv"):
        raise UsageError(f"{path}: end the name of a sheet in .csv or .tsv")
    rows = [row for concept in concepts for row in _rows(concept)]
    batches = [rows] if rows else []
    with replacing_bytes(path) as file:
        if path.suffix.lower() == ".csv":
            by_label.csv(file, list(COLUMNS), batches)
        else:
            file.write(codecs.BOM_UTF8)  # for Excel
            by_label.tsv(file, list(COLUMNS), batches)


def _rows(concept: Json) -> Iterator[list[str]]:
    """Long lists go on in further rows, which are merged when the sheet is read."""
    for cells in zip_longest(*(_cells(concept[column]) for column in ITEMISED), fillvalue=""):
        yield [concept["concept_ui"], concept["concept"], concept["descriptor"] or "", *cells]


def _cells(items: Sequence[object]) -> list[str]:
    starts = range(0, len(items) or 1, ITEMS_IN_A_CELL)
    return [f" {BETWEEN_ITEMS} ".join(map(str, items[start : start + ITEMS_IN_A_CELL])) for start in starts]
