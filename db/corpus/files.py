"""The files that have been loaded."""

from collections.abc import Mapping
from dataclasses import dataclass

from pnrelabel.db.sql import Connection, Jsonb, column, execute, mapping, value

FILE = "id, counts, resume_at, loaded_at IS NOT NULL, md5"


@dataclass(frozen=True, slots=True)
class File:
    id: int
    counts: dict[str, int]
    resume_at: int
    loaded: bool
    md5: str | None = None

    @property
    def lacks_keywords(self) -> bool:
        """Whether its citations were loaded by a release that did not store keywords."""
        return "series" in self.counts and "keywords" not in self.counts


def reserve_id(db: Connection) -> int:
    """Ids order the files, so they are given out before the loads start to race."""
    return int(value(db, "SELECT nextval('files_id_seq')"))


def register(db: Connection, file_id: int, kind: str, name: str, digest: str, md5: str | None = None) -> File:
    """The row for this content, locked until the commit. It may be an earlier load's."""
    found, same_as = execute(
        db,
        """INSERT INTO files (id, kind, name, digest, md5) VALUES (:id, :kind, :name, :digest, :md5)
           ON CONFLICT (kind, digest) DO UPDATE SET md5 = excluded.md5 RETURNING id, same_as""",
        id=file_id,
        kind=kind,
        name=name,
        digest=digest,
        md5=md5,
    ).one()
    return _get(db, same_as or found)


def _get(db: Connection, file_id: int) -> File:
    return File(*execute(db, f"SELECT {FILE} FROM files WHERE id = :id", id=file_id).one())


def note_same(db: Connection, file_id: int, earlier_id: int) -> File:
    """The file has other bytes than the earlier one, but the same records. That one stands for it from now on."""
    execute(db, "UPDATE files SET same_as = :earlier WHERE id = :id", id=file_id, earlier=earlier_id)
    return _get(db, earlier_id)


def release_if_replaced(db: Connection, kind: str, name: str, digest: str) -> None:
    """If other content has been loaded under this name since, let this content be loaded again, as the later file."""
    query = """UPDATE files SET digest = digest || ' replaced ' || id WHERE (kind, digest) = (:kind, :digest)
               AND id < (SELECT max(id) FROM files WHERE (kind, name) = (:kind, :name))"""
    execute(db, query, kind=kind, name=name, digest=digest)


def advance(db: Connection, file_id: int, start: int, end: int, counts: Mapping[str, int]) -> bool:
    """Move the point to resume at. False if another load of the same file has moved it first."""
    return bool(
        execute(
            db,
            "UPDATE files SET resume_at = :end, counts = :counts WHERE id = :id AND resume_at = :start",
            id=file_id,
            start=start,
            end=end,
            counts=Jsonb(counts),
        ).rowcount
    )


def mark_loaded(db: Connection, file_id: int, counts: Mapping[str, int]) -> None:
    execute(db, "UPDATE files SET loaded_at = now(), counts = :counts WHERE id = :id", id=file_id, counts=Jsonb(counts))


def counts(db: Connection, file_id: int) -> dict[str, int]:
    return dict(value(db, "SELECT counts FROM files WHERE id = :id", id=file_id))


def forget(db: Connection, file_id: int) -> None:
    execute(db, "DELETE FROM files WHERE id = :id", id=file_id)


def loaded(db: Connection, *kinds: str) -> list[int]:
    return column(
        db, "SELECT id FROM files WHERE kind = ANY(:kinds) AND loaded_at IS NOT NULL ORDER BY id", kinds=list(kinds)
    )


def fingerprint(db: Connection, file_ids: list[int]) -> str:
    """Of the files' content, and so the same in every store. It also changes when keywords are filled in."""
    content = "concat_ws(' ', digest, nullif(counts->>'keywords', '0'))"
    query = f"SELECT md5(coalesce(string_agg({content}, ' ' ORDER BY id), '')) FROM files WHERE id = ANY(:ids)"
    return str(value(db, query, ids=file_ids))


def corpus(db: Connection) -> str:
    """Changes whenever citations are loaded."""
    return fingerprint(db, loaded(db, "medline", "retrobm", "baseline"))


def names(db: Connection, run_id: int | None = None) -> dict[str, list[str]]:
    """Kind -> the loaded files, or those that a run's labels were made from."""
    chosen = "id IN (SELECT unnest(file_ids) FROM runs WHERE runs.id = :run)" if run_id else "loaded_at IS NOT NULL"
    return mapping(db, f"SELECT kind, array_agg(name ORDER BY id) FROM files WHERE {chosen} GROUP BY kind", run=run_id)


def downloaded(db: Connection, url: str, stamp: str) -> File | None:
    query = f"""SELECT {FILE} FROM files
                WHERE id = (SELECT file_id FROM downloads WHERE (url, stamp) = (:url, :stamp))"""
    row = execute(db, query, url=url, stamp=stamp).first()
    return File(*row) if row else None


def note_download(db: Connection, url: str, stamp: str, file_id: int) -> None:
    query = "INSERT INTO downloads VALUES (:url, :stamp, :id) ON CONFLICT (url, stamp) DO UPDATE SET file_id = :id"
    execute(db, query, url=url, stamp=stamp, id=file_id)
