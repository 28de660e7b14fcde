"""Look at a database without changing it."""

from typing import NamedTuple

from pnrelabel.db.sql import Connection, records


class Server(NamedTuple):
    version: str
    size: str  # of the database, with its unit
    read_only: bool


def server(db: Connection) -> Server:
    query = """SELECT current_setting('server_version') AS version,
                      pg_size_pretty(pg_database_size(current_database())) AS size,
                      current_setting('transaction_read_only')::bool AS read_only"""
    return records(db, Server, query)[0]
