"""The few ways in which the named queries talk to PostgreSQL."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

import psycopg
from psycopg.types.json import Jsonb
from sqlalchemy import Connection, CursorResult, text

__all__ = ["Connection", "Jsonb", "column", "copy", "execute", "lock", "mapping", "records", "stage", "stream", "value"]


def execute(db: Connection, sql: str, /, **parameters: object) -> CursorResult[*tuple[Any, ...]]:
    return db.execute(text(sql), parameters)


def value(db: Connection, sql: str, /, **parameters: object) -> Any:
    return execute(db, sql, **parameters).scalar()


def column(db: Connection, sql: str, /, **parameters: object) -> list[Any]:
    return list(execute(db, sql, **parameters).scalars())


def mapping(db: Connection, sql: str, /, **parameters: object) -> dict[Any, Any]:
    """The first column -> the second."""
    return {row[0]: row[1] for row in execute(db, sql, **parameters)}


def records(db: Connection, sql: str, /, **parameters: object) -> list[dict[str, Any]]:
    return [dict(row) for row in execute(db, sql, **parameters).mappings()]


def stream(db: Connection, sql: str, /, **parameters: object) -> Iterator[Any]:
    """Rows from a cursor on the server, so that memory stays flat."""
    with db.execute(text(sql), parameters, execution_options={"yield_per": 10_000}) as result:
        yield from result


def lock(db: Connection, name: str) -> None:
    """Wait for every other transaction that took this name."""
    execute(db, "SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))", name=f"pnrelabel {name}")


def copy(db: Connection, table: str, types: Mapping[str, str], rows: Iterable[Sequence[object]]) -> int:
    """Stream rows into the columns that `types` names. Returns how many."""
    driver = cast(psycopg.Connection[Any], db.connection.driver_connection)
    with driver.cursor() as cursor:
        with cursor.copy(f"COPY {table} ({', '.join(types)}) FROM STDIN (FORMAT binary)") as sink:
            sink.set_types(list(types.values()))
            for row in rows:
                sink.write_row(row)
        return cursor.rowcount


def stage(db: Connection, table: str, types: Mapping[str, str], rows: Iterable[Sequence[object]]) -> int:
    """COPY into a table that lasts until the commit, for a merge that COPY itself cannot do."""
    columns = ", ".join(f"{name} {kind}" for name, kind in types.items())
    execute(db, f"CREATE TEMPORARY TABLE {table} ({columns}) WITH (toast_tuple_target = 8160) ON COMMIT DROP")
    return copy(db, table, types, rows)
