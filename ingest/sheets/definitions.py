"""Settle which concept each row of a sheet means, and merge the rows of each into one definition."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pnrelabel.ingest.sheets.concepts import Row
from pnrelabel.ingest.sheets.terms import checked_term, term_key
from pnrelabel.models.errors import InputError, NotFoundError
from pnrelabel.models.mesh.lookup import Lookup, plain
from pnrelabel.models.mesh.own import PREFIX, Definition
from pnrelabel.models.mesh.own_lookup import OwnLookup
from pnrelabel.models.mesh.vocabulary import Descriptor, Vocabulary

MOST_CONCEPTS = 5_000
MOST_TERMS = 500
MOST_EXAMPLES = 1_000
ID = re.compile(rf"[CDMQT{PREFIX}][0-9]{{6,9}}", re.IGNORECASE)


@dataclass
class Draft:
    """What a sheet says of one concept."""

    ui: str | None  # None for a new own concept
    name: str
    is_own: bool
    lines: list[int] = field(default_factory=list)
    named_on: int = 0  # the line that gives an own concept its name
    host: Descriptor | None = None  # the one that the sheet gives
    hosted_on: int = 0
    host_concept_ui: str | None = None
    terms: dict[str, int] = field(default_factory=dict)  # each with its first line
    not_terms: dict[str, int] = field(default_factory=dict)
    examples: set[int] = field(default_factory=set)

    @property
    def is_empty(self) -> bool:
        """Whether it names a concept of MeSH, and adds nothing to it."""
        return not (self.is_own or self.terms or self.not_terms or self.examples)

    def definition(self, ui: str) -> Definition:
        lists = tuple(self.terms), tuple(self.not_terms), tuple(sorted(self.examples))
        return Definition(ui, self.name, self.host_concept_ui, *lists)


def settle(path: Path, rows: Sequence[Row], vocabulary: Vocabulary, mesh: Lookup, own: OwnLookup) -> list[Draft]:
    """In the sheet's order."""

    @contextmanager
    def at(line: int) -> Iterator[None]:
        try:
            yield
        except (ValueError, NotFoundError) as error:
            raise InputError(path, f"line {line}: {error}") from None

    sheet = _Sheet(vocabulary, mesh, own)
    # Rows with an id come first, so that the others can use the names that those give.
    for row in sorted(rows, key=lambda row: not row.id):
        with at(row.line):
            sheet.identify(row)
    for row in rows:
        with at(row.line):
            sheet.merge(row)
    drafts = sorted(sheet.drafts.values(), key=lambda draft: draft.lines)
    kept = len(own.current.keys() - sheet.drafts.keys())
    for count, draft in enumerate((draft for draft in drafts if not draft.is_empty), kept + 1):
        with at(draft.lines[0]):
            if count > MOST_CONCEPTS:
                raise ValueError(f"the store would have more than the limit of {MOST_CONCEPTS:,} concepts from sheets")
            if draft.is_own:
                sheet.check_name(draft)
                sheet.place(draft)
        _check_not_terms(path, draft)
    return drafts


class _Sheet:
    def __init__(self, vocabulary: Vocabulary, mesh: Lookup, own: OwnLookup) -> None:
        self._vocabulary, self._mesh, self._own = vocabulary, mesh, own
        self._descriptors = {one.name.casefold(): one for one in vocabulary.descriptors.values()}
        self.drafts: dict[str, Draft] = {}  # by id, or for a new concept by name
        self._by_name: dict[str, Draft] = {}  # the own concepts, as the sheet calls them
        self._by_line: dict[int, Draft] = {}

    def identify(self, row: Row) -> None:
        draft = self._by_line[row.line] = self._with_id(row) if row.id else self._without_id(row)
        if not draft.is_own or row.concept.upper() == draft.ui:
            return
        if not draft.named_on:
            draft.name, draft.named_on = checked_term(row.concept), row.line
        elif plain(draft.name) != plain(row.concept):
            raise ValueError(
                f"{draft.ui} is called {row.concept!r} here, but {draft.name!r} on line {draft.named_on}; "
                "a concept has one name, and the id of a new one stays blank"
            )
        if (other := self._by_name.setdefault(plain(draft.name), draft)) is not draft:
            raise ValueError(f"{draft.name!r} is the name of {other.ui}, on line {other.named_on}")

    def _with_id(self, row: Row) -> Draft:
        known = self._own.current.get(row.id) or self._own.removed.get(row.id)
        if known and known.host_concept_ui:
            return self._draft(known.ui)
        if not (concept := known or self._vocabulary.concepts.get(row.id)):
            raise ValueError(f"no concept has the id {row.id[:40]!r}; leave the id blank for a new concept")
        meant = {one.ui for one in self._mesh.matches(row.concept)}
        if row.id not in meant and plain(row.concept) != plain(concept.name):
            raise ValueError(
                f"{row.id} is MeSH's {concept.name}, which cannot be renamed; leave the id blank for a new concept"
            )
        return self._draft(row.id)

    def _without_id(self, row: Row) -> Draft:
        typed = row.concept
        if draft := self._by_name.get(plain(typed)):
            return draft
        if known := self._own.named(typed) or self._own.once_named(typed) or self._own.current.get(typed.upper()):
            return self._draft(known.ui)
        if self._mesh.matches(typed):
            return self._draft(self._mesh.concept(typed).ui)
        if ID.fullmatch(typed):
            raise ValueError(f"no concept has the id {typed}; give a name to define a new one")
        return self.drafts.setdefault(plain(typed), Draft(None, typed, is_own=True))

    def _draft(self, ui: str) -> Draft:
        known = self._own.current.get(ui) or self._own.removed.get(ui)
        host = known.host_concept_ui if known else None
        name = (known or self._vocabulary.concepts[ui]).name
        return self.drafts.setdefault(ui, Draft(ui, name, is_own=host is not None, host_concept_ui=host))

    def merge(self, row: Row) -> None:
        draft = self._by_line[row.line]
        draft.lines.append(row.line)
        if row.descriptor:
            self._note_descriptor(draft, row)
        for gathered, terms in ((draft.terms, row.terms), (draft.not_terms, row.not_terms)):
            gathered.update({term: row.line for term in terms if term not in gathered})
        draft.examples.update(row.examples)
        for column, items, most in (
            ("terms", draft.terms, MOST_TERMS),
            ("not_terms", draft.not_terms, MOST_TERMS),
            ("examples", draft.examples, MOST_EXAMPLES),
        ):
            if len(items) > most:
                raise ValueError(f"{draft.name} has more than the limit of {most:,} {column}")

    def _note_descriptor(self, draft: Draft, row: Row) -> None:
        try:
            host = self._descriptors.get(row.descriptor.casefold()) or self._mesh.descriptor(row.descriptor)
        except NotFoundError as error:
            raise ValueError(f"the descriptor {error}") from None
        holder = self._vocabulary.holders.get(draft.ui or "")
        if holder and holder.ui != host.ui:
            raise ValueError(
                f"{row.concept!r} is MeSH's concept {draft.ui}, which belongs to {_shown(holder)} and not to "
                f"{_shown(host)}; leave the descriptor blank to add to it, or choose another name for your own concept"
            )
        if draft.host is None:
            draft.host, draft.hosted_on = host, row.line
        elif draft.host.ui != host.ui:
            raise ValueError(
                f"{draft.name} is under {_shown(host)} here, but under {_shown(draft.host)} on line {draft.hosted_on}; "
                "a concept has one descriptor"
            )

    def check_name(self, draft: Draft) -> None:
        """Once the sheet is applied, the name must mean this concept and no other."""
        other = self._own.named(draft.name)
        rival = self.drafts.get(other.ui, other) if other else None
        if rival and rival.ui != draft.ui and plain(rival.name) == plain(draft.name):
            raise ValueError(f"{draft.name!r} is the name of {rival.ui}; choose another")
        before = self._own.current.get(draft.ui or "") or self._own.removed.get(draft.ui or "")
        if before and plain(before.name) != plain(draft.name):
            if ID.fullmatch(draft.name):
                raise ValueError(f"{draft.name} looks like an id, so it cannot be the name of {draft.ui}")
            if taken := self._mesh.matches(draft.name):
                raise ValueError(f"{draft.name!r} already means MeSH's {taken[0].name} ({taken[0].ui}); choose another")

    def place(self, draft: Draft) -> None:
        """A concept that stays under its descriptor keeps its host, which a merger in MeSH can have moved there."""
        if draft.host and draft.host_concept_ui not in {concept.ui for concept in draft.host.concepts}:
            draft.host_concept_ui = draft.host.preferred.ui
        if not draft.host_concept_ui:
            try:
                self._own.in_mesh(self._mesh, draft.name)
            except NotFoundError as error:
                raise ValueError(f"a concept of your own needs a descriptor, and {error}") from None


def _check_not_terms(path: Path, draft: Draft) -> None:
    sought = ({draft.name: draft.named_on or draft.lines[0]} if draft.is_own else {}) | draft.terms
    keys = {term_key(term): term for term in sought} if draft.not_terms else {}
    for not_term, line in draft.not_terms.items():
        if term := keys.get(term_key(not_term)):
            raise InputError(
                path,
                f"line {line}: the not_term {not_term!r} would rule out every article that has the term {term!r}, "
                f"on line {sought[term]}; remove one",
            )


def _shown(descriptor: Descriptor) -> str:
    return f"{descriptor.name} ({descriptor.ui})"
