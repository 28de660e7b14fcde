"""Files of citations that have turned out to be wrong. They no longer count as loaded, and so can be loaded again."""

from collections.abc import Collection

from pnrelabel.db.sql import Connection, column, execute


def replace(db: Connection, file_id: int, name: str, series: int) -> list[int]:
    """The other copies of one of NLM's files, compressed or not."""
    where = "id <> :id AND split_part(name, '.', 1) = :stem AND (counts->>'series')::int = :series"
    return _unload(db, f"kind = 'medline' AND {where}", id=file_id, stem=name.partition(".")[0], series=series)


def withdraw_baseline(db: Connection, series: int) -> list[int]:
    """NLM's files from this place in the series on."""
    _unload(db, "kind = 'baseline' AND digest = :digest", digest=str(series))
    place = "(counts->>'series')::int"
    return _unload(db, f"kind = 'medline' AND {place} >= :series AND {place} % 2 = 0", series=series)


def load_again(db: Connection, places: Collection[int]) -> None:
    """NLM's files at these places in the series. The next poll finds that the store lacks them."""
    _unload(db, "kind = 'medline' AND (counts->>'series')::int = ANY(CAST(:places AS int[]))", places=list(places))


def _unload(db: Connection, where: str, **parameters: object) -> list[int]:
    ids = column(db, f"UPDATE files SET loaded_at = NULL WHERE {where} RETURNING id", **parameters)
    execute(db, "DELETE FROM downloads WHERE file_id = ANY(CAST(:ids AS int[]))", ids=ids)
    return ids
