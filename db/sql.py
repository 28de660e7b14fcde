"""The few ways in which the named queries talk to PostgreSQL."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, cast

import numpy as np
import psycopg
from numpy.typing import NDArray
from psycopg.types.json import Jsonb
from sqlalchemy import Connection, CursorResult, text

__all__ = ["Connection", "Jsonb"]
Numbers = NDArray[np.int32]
Json = dict[str, Any]  # a document that is stored as it is, for the layer above to read into its own types
R = TypeVar("R")


def execute(db: Connection, sql: str, /, **parameters: object) -> CursorResult[*tuple[Any, ...]]:
    return db.execute(text(sql), parameters)


def value(db: Connection, sql: str, /, **parameters: object) -> Any:
    return execute(db, sql, **parameters).scalar()


def column(db: Connection, sql: str, /, **parameters: object) -> list[Any]:
    return list(execute(db, sql, **parameters).scalars())


def mapping(db: Connection, sql: str, /, **parameters: object) -> dict[Any, Any]:
    """The first column -> the second."""
    return {row[0]: row[1] for row in execute(db, sql, **parameters)}


def records(db: Connection, kind: Callable[..., R], sql: str, /, **parameters: object) -> list[R]:
    """Each row as a `kind`, whose fields have the names of the columns."""
    result = execute(db, sql, **parameters)
    names = list(result.keys())
    return [kind(**dict(zip(names, row, strict=True))) for row in result]


def record(db: Connection, kind: Callable[..., R], sql: str, /, **parameters: object) -> R | None:
    return next(iter(records(db, kind, sql, **parameters)), None)


def stream(db: Connection, sql: str, /, **parameters: object) -> Iterator[Any]:
    """Rows from a cursor on the server, so that memory stays flat."""
    with db.execute(text(sql), parameters, execution_options={"yield_per": 10_000}) as result:
        yield from result


def binary_rows(db: Connection, sql: str, /, **parameters: object) -> list[Any]:
    """For many rows with arrays or bytes, which are slow as text."""
    with _driver(db).cursor(binary=True) as cursor:
        return cursor.execute(str(text(sql).compile(db)), parameters).fetchall()


def array(numbers: Iterable[int]) -> str:
    """A parameter to cast to an array. It is several times faster than the driver's own way with a list."""
    return f"{{{','.join(map(str, numbers))}}}"


def packed(expression: str) -> str:
    """SQL that gathers an integer column for `unpack`: four bytes a row, where a list would take forty."""
    return f"string_agg(int4send({expression}), '')"


def unpack(data: bytes | None) -> Numbers:
    """Sorted."""
    return np.sort(np.frombuffer(data or b"", ">i4").astype(np.int32))


def lock(db: Connection, name: str) -> None:
    """Wait for every other transaction that took this name."""
    execute(db, "SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))", name=f"pnrelabel {name}")


def copy(db: Connection, table: str, types: Mapping[str, str], rows: Iterable[Sequence[object]]) -> int:
    """Stream rows into the columns that `types` names. Returns how many."""
    with _driver(db).cursor() as cursor:
        with cursor.copy(f"COPY {table} ({', '.join(types)}) FROM STDIN (FORMAT binary)") as sink:
            sink.set_types(list(types.values()))
            for row in rows:
                sink.write_row(row)
        return cursor.rowcount


def copy_aside(db: Connection, table: str, types: Mapping[str, str], rows: Iterable[Sequence[object]]) -> int:
    """COPY into a table that lasts until the commit, for a merge that COPY itself cannot do."""
    columns = ", ".join(f"{name} {kind}" for name, kind in types.items())
    execute(db, f"CREATE TEMPORARY TABLE {table} ({columns}) WITH (toast_tuple_target = 8160) ON COMMIT DROP")
    for name in (name for name, kind in types.items() if kind == "bytea"):  # trying to compress arrays is slow
        execute(db, f"ALTER TABLE {table} ALTER {name} SET STORAGE EXTERNAL")
    return copy(db, table, types, rows)


def add_missing(db: Connection, table: str, types: Mapping[str, str], rows: Iterable[Sequence[object]]) -> int:
    """Insert the rows whose key, the first columns, is new. They are sorted, so that two writers cannot deadlock."""
    names = ", ".join(types)
    copy_aside(db, f"new_{table}", types, rows)
    query = f"INSERT INTO {table} ({names}) SELECT {names} FROM new_{table} ORDER BY {names} ON CONFLICT DO NOTHING"
    return execute(db, query).rowcount


def _driver(db: Connection) -> psycopg.Connection[Any]:
    return cast(psycopg.Connection[Any], db.connection.driver_connection)
