"""Users' own concepts, and their additions to MeSH's."""

from pnrelabel.db.sql import Connection, execute
from pnrelabel.models.mesh.own import Definition


def current(db: Connection) -> list[Definition]:
    query = "SELECT ui, name, host_concept_ui, terms, not_terms, examples FROM own_concepts WHERE NOT removed"
    return [Definition(*row[:3], *map(tuple, row[3:])) for row in execute(db, f"{query} ORDER BY ui")]
