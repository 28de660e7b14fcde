"""All that suggestions are made with. It is loaded once, and each part again only when the store's has changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pnrelabel.db.computed import trained
from pnrelabel.db.corpus import own_concepts
from pnrelabel.db.corpus.vocabularies import Edition
from pnrelabel.db.labels import published, reusable
from pnrelabel.db.sql import Connection
from pnrelabel.models.article import Article
from pnrelabel.models.candidates import Scope, Target
from pnrelabel.models.card import SIGNALS_VERSION
from pnrelabel.models.errors import UsageError
from pnrelabel.models.label import stand_in
from pnrelabel.models.leads.lead import Lead
from pnrelabel.models.leads.searches import CommonSearch, WideSearch
from pnrelabel.models.mesh.changes import has_own_descriptor
from pnrelabel.models.mesh.vocabulary import Vocabulary
from pnrelabel.models.saved import starter
from pnrelabel.models.screen.bags import Reader
from pnrelabel.models.screen.screen import Screen
from pnrelabel.models.targets import target_of
from pnrelabel.models.weak.occurrences import OccurrenceFinder
from pnrelabel.models.weak.own_terms import OwnTerms
from pnrelabel.running import method
from pnrelabel.running.session import Session
from pnrelabel.suggesting.lessons import Lessons
from pnrelabel.workers.shared.relabeler import screen_key
from pnrelabel.workers.store import Store


def load_kit(session: Session, model: str | None, mesh: Edition) -> "Kit":
    store = session.store
    key = store.transact(reusable.stamp), mesh, model, _files_of(model)
    return store.keep("kit", key, lambda: Kit(store, mesh, *_model_with_screen(session, model)))


def _files_of(model: str | None) -> tuple[tuple[str, int], ...]:
    """If it is a folder, which can be exported to again."""
    with suppress(OSError, ValueError):
        return tuple(sorted((path.name, path.stat().st_mtime_ns) for path in Path(model).iterdir())) if model else ()
    return ()


def _model_with_screen(session: Session, asked: str | None) -> tuple[trained.Model, list[str]]:
    """With what the user should know about it."""
    name = method.resolve(session, {"model": asked}).model if _files_of(asked) else asked  # which tries a folder
    model = session.store.transact(lambda db: trained.model(db, name))
    if model.card.signals == SIGNALS_VERSION:
        return model, []
    lack = "has no screen" if model.card.signals is None else "was made by another version of pnrelabel"
    if asked:
        raise UsageError(f"the model {model.name} {lack}, so it cannot suggest concepts; use --model {starter.NAME}")
    note = f"the default model, {model.name}, {lack}, so these suggestions are the starter's"
    return session.store.transact(lambda db: trained.named(db, starter.NAME)), [note]


class Kit:
    def __init__(self, store: Store, mesh: Edition, model: trained.Model, notes: list[str]) -> None:
        self._store, self.mesh, self.model, self.notes = store, mesh, model, notes
        self.vocabulary = vocabulary = store.vocabulary(mesh.id)
        self._key = mesh.id, (key := screen_key(model))
        self.screen = store.keep("screen", key, lambda: Screen.load(store.folder(key)))
        self.finder = finder = store.keep("term finder", mesh.id, lambda: OccurrenceFinder(vocabulary, {}))
        self.lessons = store.keep("lessons", self._key, lambda: Lessons(store))
        self.wide = store.transact(lambda db: _wide_targets(db, vocabulary))
        self.not_terms = OwnTerms({ui: t.definition.not_terms for ui, t in self.wide.items() if t.definition})
        vectors, wide = self.screen.vectors, tuple(self.wide.values())
        self._common = store.keep("common texts", self._key, lambda: CommonSearch(vocabulary, vectors, finder))
        self._wide = store.keep(
            "wide texts",
            (self._key, wide),
            lambda: WideSearch(vocabulary, vectors, lambda: finder, wide) if wide else None,
        )
        self._wide_by_host = defaultdict(list)
        for target in wide:
            for host in target.label.hosts:
                self._wide_by_host[host].append(target.label.ui)

    @cached_property
    def reader(self) -> Reader:
        return self._store.keep("reader", self._key, lambda: Reader(self.vocabulary, self.screen.vectors))

    def target(self, ui: str) -> Target:
        return self.wide.get(ui) or target_of(self.vocabulary, ui, None, self.wide.__getitem__)

    def has(self, ui: str) -> bool:
        return ui in self.wide or self.vocabulary.concepts[ui].subordinate

    def hosted_by(self, heading: str) -> list[str]:
        held = descriptor.concepts if (descriptor := self.vocabulary.descriptors.get(heading)) else ()
        return [*(concept.ui for concept in held if concept.subordinate), *self._wide_by_host.get(heading, ())]

    def leads(self, articles: Sequence[Article]) -> Iterator[Lead]:
        yield from (lead for lead in self._common.leads(articles, {}) if lead.concept_ui not in self.wide)
        yield from self._wide.leads(articles, {}) if self._wide else ()


def _wide_targets(db: Connection, vocabulary: Vocabulary) -> dict[str, Target]:
    """Users' concepts as they are defined now, and the descriptors that are back-filled, as they were published."""
    backfilled = {}
    for pool in published.pools(db):
        if pool.backfilled_before and has_own_descriptor(vocabulary, pool.concept_ui, ""):
            own = vocabulary.holders[pool.concept_ui].ui
            hosts = tuple(filter(vocabulary.descriptors.__contains__, pool.hosts)) or vocabulary.parents(own) or (own,)
            scope = Scope(indexed_before=pool.backfilled_before)
            backfilled[pool.concept_ui] = Target(stand_in(vocabulary, own, hosts), scope)
    defined = {one.ui: one for one in own_concepts.current(db)}
    placed = {ui for ui, one in defined.items() if (host := one.host(vocabulary)) and host.preferred.ui != ui}
    uis = sorted(placed | backfilled.keys())
    return {ui: target_of(vocabulary, ui, defined.get(ui), backfilled.__getitem__) for ui in uis}
