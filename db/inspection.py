"""Look at a database without changing it."""

from typing import Any

from pnrelabel.db.sql import Connection, column, execute


def server(db: Connection) -> Any:
    query = """SELECT current_setting('server_version') AS version,
                      pg_size_pretty(pg_database_size(current_database())) AS size,
                      current_setting('transaction_read_only')::bool AS read_only"""
    return execute(db, query).one()


def file_names(db: Connection, folder: str) -> list[str]:
    return column(db, "SELECT DISTINCT name FROM folders WHERE key = :key", key=folder)
