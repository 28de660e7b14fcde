"""MeSH years, side by side."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pnrelabel.db.sql import Connection, binary_rows, column, copy, copy_aside, execute, lock, mapping, value
from pnrelabel.models.errors import NotFoundError
from pnrelabel.models.mesh.vocabulary import Concept, Descriptor, Term, Vocabulary

DESCRIPTOR = {
    "vocabulary_id": "int4",
    "ui": "text",
    "name": "text",
    "tree_numbers": "text[]",
    "established": "int2",
    "previous_indexing": "text[]",
}
CONCEPT = {
    "vocabulary_id": "int4",
    "descriptor_ui": "text",
    "ui": "text",
    "name": "text",
    "preferred": "bool",
    "relation": "text",
    "scope_note": "text",
    "terms": "jsonb",
}


class Edition(NamedTuple):
    """One loaded MeSH file."""

    year: int
    id: int


def save(db: Connection, file_id: int, year: int, descriptors: Sequence[Descriptor]) -> None:
    execute(db, "INSERT INTO vocabularies (id, year, given) VALUES (:id, :year, :id)", id=file_id, year=year)
    rows = (
        (file_id, d.ui, d.name, list(d.tree_numbers), d.established, list(d.previous_indexing)) for d in descriptors
    )
    copy(db, "descriptors", DESCRIPTOR, rows)
    concepts = (
        (file_id, d.ui, c.ui, c.name, c.preferred, c.relation, c.scope_note, _terms(c))
        for d in descriptors
        for c in d.concepts
    )
    copy(db, "concepts", CONCEPT, concepts)


def lacks_previous_indexing(db: Connection, vocabulary_id: int) -> bool:
    """Whether it was loaded by a release that did not read that."""
    query = "SELECT EXISTS (SELECT FROM descriptors WHERE vocabulary_id = :id AND previous_indexing IS NULL)"
    return bool(value(db, query, id=vocabulary_id))


def save_previous_indexing(db: Connection, vocabulary_id: int, descriptors: Sequence[Descriptor]) -> None:
    rows = ((d.ui, list(d.previous_indexing)) for d in descriptors)
    copy_aside(db, "previous", {"ui": "text", "headings": "text[]"}, rows)
    query = """UPDATE descriptors d SET previous_indexing = headings FROM previous p
               WHERE vocabulary_id = :id AND d.ui = p.ui AND previous_indexing IS DISTINCT FROM headings"""
    execute(db, query, id=vocabulary_id)


def find(db: Connection, year: int, descriptors: Sequence[Descriptor]) -> int | None:
    """The year's vocabulary with just these descriptors, in any order. Until the commit, nobody else adds one."""
    lock(db, f"MeSH {year}")
    query = """SELECT id FROM vocabularies
               WHERE year = :year AND (SELECT count(*) FROM descriptors WHERE vocabulary_id = id) = :count
               ORDER BY given DESC"""
    wanted = {d.ui: _as_loaded(d) for d in descriptors}
    candidates: list[int] = column(db, query, year=year, count=len(wanted))
    return next((one for one in candidates if load(db, one).descriptors == wanted), None)


def _as_loaded(descriptor: Descriptor) -> Descriptor:
    return replace(descriptor, concepts=tuple(sorted(descriptor.concepts, key=lambda c: (not c.preferred, c.ui))))


def note_given(db: Connection, vocabulary_id: int, reserved_id: int) -> None:
    """Make it its year's edition again. `reserved_id` is the id that its file would have got as a new one."""
    query = "UPDATE vocabularies SET given = greatest(given, :given), withdrawn = false WHERE id = :id"
    execute(db, query, id=vocabulary_id, given=reserved_id)


def withdraw(db: Connection, vocabulary_id: int) -> None:
    execute(db, "UPDATE vocabularies SET withdrawn = true WHERE id = :id", id=vocabulary_id)


def _terms(concept: Concept) -> list[tuple[str, str | None, bool]]:
    return [(term.text, term.tag, term.permuted) for term in concept.terms]


def load(db: Connection, vocabulary_id: int) -> Vocabulary:
    concepts = defaultdict(list)
    for holder, concept in _concepts(db, "vocabulary_id = :id ORDER BY preferred DESC, ui", id=vocabulary_id):
        concepts[holder].append(concept)
    query = """SELECT ui, name, tree_numbers, established, previous_indexing FROM descriptors
               WHERE vocabulary_id = :id ORDER BY ui"""
    return Vocabulary(
        Descriptor(ui, name, tuple(concepts[ui]), tuple(numbers), established, tuple(previous or ()))
        for ui, name, numbers, established, previous in execute(db, query, id=vocabulary_id)
    )


def concepts_of(db: Connection, vocabulary_id: int, descriptor_uis: Collection[str]) -> list[Concept]:
    where = "vocabulary_id = :id AND descriptor_ui = ANY(:uis) ORDER BY descriptor_ui, name"
    return [concept for _, concept in _concepts(db, where, id=vocabulary_id, uis=list(descriptor_uis))]


def _concepts(db: Connection, where: str, **parameters: object) -> Iterator[tuple[str, Concept]]:
    """Each after its descriptor's id."""
    query = f"SELECT descriptor_ui, ui, name, preferred, relation, scope_note, terms FROM concepts WHERE {where}"
    for holder, ui, name, preferred, relation, note, terms in execute(db, query, **parameters):
        yield holder, Concept(ui, name, preferred, tuple(Term(*term) for term in terms), relation, note)


def by_year(db: Connection) -> dict[int, int]:
    """Year -> vocabulary id. NLM republishes a year's file, and the one given last counts."""
    return mapping(db, "SELECT DISTINCT ON (year) year, id FROM vocabularies ORDER BY year, given DESC")


def choose(db: Connection, year: int | None = None) -> Edition:
    """By default the newest year that the source has not withdrawn."""
    years = by_year(db)
    if not years:
        raise NotFoundError("no MeSH is loaded; run `pnrelabel ingest mesh descYYYY.xml`")
    year = year or value(db, "SELECT year FROM vocabularies ORDER BY withdrawn, year DESC LIMIT 1")
    if year not in years:
        raise NotFoundError(f"MeSH {year} is not loaded; the store has {', '.join(map(str, years))}")
    return Edition(year, years[year])


def earlier_years(db: Connection, year: int) -> dict[int, frozenset[str]]:
    """The descriptors of each loaded year before this one."""
    query = """SELECT DISTINCT ON (year) year, ARRAY(SELECT ui FROM descriptors WHERE vocabulary_id = id)
               FROM vocabularies WHERE year < :year AND NOT withdrawn ORDER BY year, given DESC"""
    return {earlier: frozenset(uis) for earlier, uis in binary_rows(db, query, year=year)}


def former_holder(db: Connection, year: int, concept_ui: str, holder_ui: str) -> str | None:
    """The last other descriptor that had the concept before this year."""
    query = """SELECT descriptor_ui FROM vocabularies JOIN concepts ON vocabulary_id = id
               WHERE year < :year AND ui = :concept AND descriptor_ui <> :holder
               ORDER BY year DESC, given DESC LIMIT 1"""
    found: str | None = value(db, query, year=year, concept=concept_ui, holder=holder_ui)
    return found


def previous_indexing(db: Connection, vocabulary_id: int, descriptor_ui: str) -> list[str]:
    """It can be filled in after a process has loaded the vocabulary."""
    query = "SELECT previous_indexing FROM descriptors WHERE (vocabulary_id, ui) = (:id, :ui)"
    return value(db, query, id=vocabulary_id, ui=descriptor_ui) or []


def descriptor_names(db: Connection, uis: Collection[str]) -> dict[str, str]:
    return _newest_names(db, "descriptors", uis)


def concept_names(db: Connection, uis: Collection[str]) -> dict[str, str]:
    """Of MeSH's concepts and of users' own."""
    own = mapping(db, "SELECT ui, name FROM own_concepts WHERE ui = ANY(CAST(:uis AS text[]))", uis=list(uis))
    return own | _newest_names(db, "concepts", uis)


def holders(db: Connection, vocabulary_id: int, concept_uis: Collection[str]) -> dict[str, tuple[str, str]]:
    """Concept -> the id and the name of its descriptor, for those that the vocabulary has."""
    query = """SELECT c.ui, d.ui, d.name FROM concepts c JOIN descriptors d USING (vocabulary_id)
               WHERE vocabulary_id = :id AND d.ui = descriptor_ui AND c.ui = ANY(CAST(:uis AS text[]))"""
    return {ui: (holder, name) for ui, holder, name in execute(db, query, id=vocabulary_id, uis=list(concept_uis))}


def _newest_names(db: Connection, table: str, uis: Collection[str]) -> dict[str, str]:
    """From the newest year that has each."""
    query = f"""SELECT DISTINCT ON (ui) ui, name FROM vocabularies JOIN {table} ON vocabulary_id = id
                WHERE ui = ANY(CAST(:uis AS text[])) ORDER BY ui, year DESC, given DESC"""
    return mapping(db, query, uis=list(uis))
