"""Find a concept from what people type, among their own concepts and terms as well as MeSH's."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from pnrelabel.models.errors import NotFoundError
from pnrelabel.models.mesh.lookup import Lookup, plain
from pnrelabel.models.mesh.own import Definition
from pnrelabel.models.mesh.vocabulary import Concept


class OwnLookup:
    def __init__(self, current: Iterable[Definition], removed: Iterable[Definition]) -> None:
        self.current = {one.ui: one for one in current}
        self.removed = {one.ui: one for one in removed}
        self._named, self._once_named = _by_id_and_name(self.current.values()), _by_id_and_name(self.removed.values())

    def named(self, typed: str) -> Definition | None:
        """The own concept with this id or name."""
        return self._named.get(plain(typed))

    def once_named(self, typed: str) -> Definition | None:
        """The same among the removed ones."""
        return self._once_named.get(plain(typed))

    def concept_ui(self, mesh: Lookup, typed: str) -> str:
        """An own concept keeps its name when a later MeSH gains it. The user's terms count only after MeSH's."""
        if own := self.named(typed):
            return own.ui
        if not mesh.matches(typed):
            if removed := self.once_named(typed):
                raise NotFoundError(f"{removed.name} ({removed.ui}) has been removed; ingest its sheet to have it back")
            found = self._by_term.get(plain(typed), {})
            if len(found) > 1:
                meanings = "; ".join(f"{name} ({ui})" for ui, name in found.items())
                raise NotFoundError(f"{typed!r} can mean {meanings}; give the id")
            if found:
                return next(iter(found))
        return self.in_mesh(mesh, typed).ui

    def in_mesh(self, mesh: Lookup, typed: str) -> Concept:
        """Its error suggests own concepts too."""
        own = (Concept(one.ui, one.name, preferred=False) for one in self.current.values() if one.host_concept_ui)
        return mesh.concept(typed, own)

    @cached_property
    def _by_term(self) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for one in self.current.values():
            for term in one.terms:
                found[plain(term)][one.ui] = one.name
        return found


def _by_id_and_name(definitions: Iterable[Definition]) -> dict[str, Definition]:
    return {plain(text): one for one in definitions if one.host_concept_ui for text in (one.ui, one.name)}
