"""Which descriptors are back-filled, from which hosts, and up to which year."""

from collections.abc import Iterable
from functools import cached_property

from pnrelabel.db.corpus import vocabularies
from pnrelabel.db.labels import published
from pnrelabel.db.sql import Connection
from pnrelabel.models.candidates import Scope, Target
from pnrelabel.models.errors import NotFoundError
from pnrelabel.models.label import stand_in
from pnrelabel.models.mesh.changes import has_own_descriptor
from pnrelabel.models.mesh.introductions import first_years
from pnrelabel.models.mesh.vocabulary import Descriptor
from pnrelabel.workers.facts import Mesh
from pnrelabel.workers.task import Task


class Backfill:
    """Descriptors are known here by their preferred concepts, as their labels are."""

    def __init__(self, task: Task, db: Connection) -> None:
        self._task, self._db, self._mesh = task, db, task.facts[Mesh]

    @cached_property
    def published(self) -> dict[str, published.PublishedPool]:
        """Those that are back-filled, or had labels before their promotion. Older articles have only these."""
        return {
            pool.concept_ui: pool
            for pool in published.pools(self._db)
            if (pool.backfilled_before or pool.mesh_year <= self._mesh.year)
            and has_own_descriptor(
                self._task.vocabulary, pool.concept_ui, "" if pool.backfilled_before else pool.descriptor_ui
            )
        }

    def new_between(self, first: int, last: int) -> set[str]:
        descriptors = self._task.vocabulary.descriptors
        return {descriptors[ui].preferred.ui for ui, year in self._first_years.items() if first <= year <= last}

    def checked(self, descriptor: Descriptor) -> str:
        if descriptor.ui in self._first_years or descriptor.preferred.ui in self.published:
            return descriptor.preferred.ui
        raise NotFoundError(
            f"{descriptor.name} ({descriptor.ui}) is a heading that NLM gives itself, and MeSH {self._mesh.year} does "
            "not say since when, so there is nothing to back-fill; if it is new, load a year of MeSH that lacks it"
        )

    def target(self, concept_ui: str) -> Target:
        """One that is published keeps its hosts and its year, unless it is asked for again."""
        vocabulary, old = self._task.vocabulary, self.published.get(concept_ui)
        descriptor = vocabulary.holders[concept_ui]
        if old and old.backfilled_before and self._task.request.is_whole:
            hosts, year = self._known(old.hosts) or self._hosts(descriptor), old.backfilled_before
        else:
            stated = self._first_years.get(descriptor.ui)
            hosts, year = self._hosts(descriptor), stated or (old and old.backfilled_before) or self._mesh.year
        return Target(stand_in(vocabulary, descriptor.ui, hosts), Scope(indexed_before=year))

    @cached_property
    def _first_years(self) -> dict[str, int]:
        year = self._mesh.year
        return first_years(self._task.vocabulary, year, vocabularies.earlier_years(self._db, year))

    def _hosts(self, descriptor: Descriptor) -> tuple[str, ...]:
        """A descriptor that has neither a past nor a parent is its own host, and so gets only articles that name it."""
        vocabulary, ui = self._task.vocabulary, descriptor.ui
        holder = vocabularies.former_holder(self._db, self._mesh.year, descriptor.preferred.ui, ui)
        names = vocabularies.previous_indexing(self._db, self._mesh.vocabulary_id, ui)
        meanings = (self._task.lookup.matches(name) for name in names)
        previous = [vocabulary.holders[found[0].ui].ui for found in meanings if len(found) == 1]
        return self._known(host for host in (holder, *previous) if host != ui) or vocabulary.parents(ui) or (ui,)

    def _known(self, uis: Iterable[str | None]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(ui for ui in uis if ui and ui in self._task.vocabulary.descriptors))
