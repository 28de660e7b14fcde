"""Which labels a user means: concepts by what was typed, sources and scores."""

import math
from collections.abc import Sequence
from functools import cache

from pnrelabel.db.corpus import own_concepts, vocabularies
from pnrelabel.db.labels import labels, published
from pnrelabel.db.labels.labels import Named
from pnrelabel.db.sql import Connection
from pnrelabel.db.work import runs
from pnrelabel.models.errors import UsageError
from pnrelabel.models.mesh.own_lookup import OwnLookup
from pnrelabel.models.sources import SOURCES
from pnrelabel.running import inputs
from pnrelabel.running.inputs import Articles, Names
from pnrelabel.workers.facts import Facts, Mesh
from pnrelabel.workers.request import Entry
from pnrelabel.workers.shared.entries import resolve
from pnrelabel.workers.store import Store


def current_vocabulary(db: Connection, mesh_year: int | None = None) -> int:
    """That of the published labels, or else the newest."""
    return vocabularies.choose(db, mesh_year or published.mesh_year(db)).id


def find_concept(store: Store, db: Connection, typed: str) -> Named:
    return find_concepts(store, db, [Entry(text=inputs.storable(typed), where="concept")])[0]


def find_concepts(store: Store, db: Connection, entries: Sequence[Entry], mesh_year: int | None = None) -> list[Named]:
    return _find(store, db, entries, current_vocabulary(db, mesh_year), own_concepts.lookup(db))


def _find(store: Store, db: Connection, entries: Sequence[Entry], vocabulary_id: int, own: OwnLookup) -> list[Named]:
    """Loading a vocabulary takes seconds, so that is left for what is not an exact id or name."""
    exact = labels.named(db, vocabulary_id, [entry.text for entry in entries])

    @cache
    def find(text: str) -> Named:
        if defined := own.named(text):
            ui = defined.ui
        elif text in exact:
            return exact[text]
        else:
            ui = own.concept_ui(store.lookup(vocabulary_id), text)
        # An own concept stands where its host does, in another year if this one lacks that.
        place = own.current[ui].host_concept_ui or ui if ui in own.current else ui
        return labels.named(db, vocabulary_id, [place])[place]._replace(concept_ui=ui)

    return resolve(entries, find)


def checked_sources(sources: Sequence[str]) -> list[str] | None:
    given = [source.lower() for source in ([sources] if isinstance(sources, str) else sources)]
    if unknown := [source for source in given if source not in SOURCES]:
        raise UsageError(f"there is no source {unknown[0]!r}; choose from {', '.join(SOURCES)}")
    return given or None


def label_filter(
    store: Store,
    db: Connection,
    run_id: int | None,
    concepts: Names | None,
    descriptors: Sequence[str],
    sources: Sequence[str],
    min_score: float | None,
    articles: Articles,
) -> labels.Filter:
    listed, hosts = inputs.entries(concepts, "concepts"), inputs.descriptor_entries(descriptors)
    kept = checked_sources(sources)
    if min_score is not None and not math.isfinite(min_score):
        raise UsageError(f"the minimum score must be a number such as 0.9, not {min_score}")
    run = runs.with_labels(db, run_id) if run_id else None
    uis = _selected(store, db, run, listed, hosts) if listed or hosts else None
    return labels.Filter(run_id, uis, kept, min_score, inputs.pmids(articles))


def _selected(
    store: Store, db: Connection, run: runs.Run | None, concepts: list[Entry], descriptors: list[Entry]
) -> list[str]:
    """As in `relabel`, a descriptor's id among the concepts stands for all of its concepts."""
    year = Facts(run.facts)[Mesh].year if run else None
    found = find_concepts(store, db, concepts, year)
    # An own concept can have the name of a later descriptor, and must not hide that here.
    whole = _find(store, db, descriptors, current_vocabulary(db, year), OwnLookup((), ()))
    whole += [one for at, one in zip(concepts, found, strict=True) if at.text.strip().upper() == one.descriptor_ui]
    # A promoted or back-filled concept is found by its own descriptor, and by the hosts of its labels.
    hosted = labels.hosted_by(db, {one.descriptor_ui for one in whole}, run.id if run else None)
    return sorted({*hosted, *(one.concept_ui for one in found + whole)})
