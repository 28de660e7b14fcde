"""The names by which citations can give their headings, without the cost of a whole Vocabulary."""

from pnrelabel.db.sql import Connection, value


def names(db: Connection, vocabulary_id: int | None) -> list[tuple[str, str]]:
    """Each descriptor's name and UI."""
    return _pairs(db, "SELECT name, ui FROM descriptors WHERE vocabulary_id = :id", vocabulary_id)


def terms(db: Connection, vocabulary_id: int | None) -> list[tuple[str, str]]:
    """Each entry term, and its descriptor's UI."""
    query = """SELECT term->>0 AS name, descriptor_ui AS ui FROM concepts, jsonb_array_elements(terms) term
               WHERE vocabulary_id = :id"""
    return _pairs(db, query, vocabulary_id)


def _pairs(db: Connection, query: str, vocabulary_id: int | None) -> list[tuple[str, str]]:
    """Two arrays arrive several times faster than as many rows."""
    texts, uis = value(db, f"SELECT json_build_array(json_agg(name), json_agg(ui)) FROM ({query}) q", id=vocabulary_id)
    return list(zip(texts or (), uis or (), strict=True))
