"""Users' own concepts, and their additions to MeSH's."""

from collections.abc import Collection, Iterable

from pnrelabel.db.sql import Connection, column, copy_aside, execute, lock, mapping, value
from pnrelabel.models.mesh.own import PREFIX, Definition
from pnrelabel.models.mesh.own_lookup import OwnLookup

REMOVED = "SELECT ui FROM own_concepts WHERE removed AND host_concept_ui IS NOT NULL"
COLUMNS = {
    "ui": "text",
    "name": "text",
    "host_concept_ui": "text",
    "terms": "text[]",
    "not_terms": "text[]",
    "examples": "int4[]",
}


def current(db: Connection) -> list[Definition]:
    return _definitions(db, "NOT removed")


def get(db: Connection, ui: str) -> Definition | None:
    return next(iter(_definitions(db, "NOT removed AND ui = :ui", ui=ui)), None)


def lookup(db: Connection) -> OwnLookup:
    return OwnLookup(current(db), _definitions(db, f"ui IN ({REMOVED})"))


def _definitions(db: Connection, where: str, **parameters: object) -> list[Definition]:
    rows = execute(db, f"SELECT {', '.join(COLUMNS)} FROM own_concepts WHERE {where} ORDER BY ui", **parameters)
    return [Definition(*row[:3], *map(tuple, row[3:])) for row in rows]


def removed_ids(db: Connection) -> set[str]:
    return set(column(db, REMOVED))


def under(db: Connection, host_concept_uis: Collection[str]) -> dict[str, str]:
    """Id -> name, of the own concepts that have one of these hosts."""
    query = """SELECT ui, name FROM own_concepts
               WHERE NOT removed AND host_concept_ui = ANY(CAST(:hosts AS text[])) ORDER BY name"""
    return mapping(db, query, hosts=list(host_concept_uis))


def counts(db: Connection) -> dict[str, int]:
    query = "SELECT count(host_concept_ui), count(*) FROM own_concepts WHERE NOT removed"
    own, every = execute(db, query).one()
    return {"own": own, "with additions": every - own}


def hold_still(db: Connection) -> None:
    """Until the commit, nobody else defines or removes one. Take it before the lock on what is published."""
    lock(db, "own concepts")


def new_id(db: Connection) -> str:
    number = value(db, "SELECT nextval('own_concept_numbers')")
    return f"{PREFIX}{number:06d}"


def save(db: Connection, definitions: Iterable[Definition]) -> None:
    """Each replaces the one with its id, even a removed one."""
    rows = ((d.ui, d.name, d.host_concept_ui, list(d.terms), list(d.not_terms), list(d.examples)) for d in definitions)
    copy_aside(db, "defined", COLUMNS, rows)
    changes = ", ".join(f"{name} = excluded.{name}" for name in COLUMNS if name != "ui")
    query = f"""INSERT INTO own_concepts ({", ".join(COLUMNS)}) SELECT * FROM defined
                ON CONFLICT (ui) DO UPDATE SET {changes}, removed = false"""
    execute(db, query)


def remove(db: Connection, uis: Collection[str]) -> None:
    execute(db, "UPDATE own_concepts SET removed = true WHERE ui = ANY(CAST(:uis AS text[]))", uis=list(uis))
