"""The files that have been loaded."""

from collections.abc import Mapping
from dataclasses import dataclass

from pnrelabel.db.sql import Connection, Jsonb, column, execute, mapping, value


@dataclass(frozen=True, slots=True)
class File:
    id: int
    counts: dict[str, int]
    resume_at: int
    loaded: bool

    @property
    def lacks_keywords(self) -> bool:
        """Whether its citations were loaded by a release that did not store keywords."""
        return "series" in self.counts and "keywords" not in self.counts


def reserve_id(db: Connection) -> int:
    """Ids order the files, so they are given out before the loads start to race."""
    return int(value(db, "SELECT nextval('files_id_seq')"))


def register(db: Connection, file_id: int, kind: str, name: str, digest: str) -> File:
    """The row for this content, locked until the commit. It may be an earlier load's."""
    row = execute(
        db,
        """INSERT INTO files (id, kind, name, digest) VALUES (:id, :kind, :name, :digest)
           ON CONFLICT (kind, digest) DO UPDATE SET kind = excluded.kind
           RETURNING id, counts, resume_at, loaded_at IS NOT NULL""",
        id=file_id,
        kind=kind,
        name=name,
        digest=digest,
    ).one()
    return File(*row)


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
    query = """SELECT id, counts, resume_at, true FROM downloads JOIN files ON id = file_id
               WHERE (url, stamp) = (:url, :stamp)"""
    row = execute(db, query, url=url, stamp=stamp).first()
    return File(*row) if row else None


def note_download(db: Connection, url: str, stamp: str, file_id: int) -> None:
    query = "INSERT INTO downloads VALUES (:url, :stamp, :id) ON CONFLICT DO NOTHING"
    execute(db, query, url=url, stamp=stamp, id=file_id)
