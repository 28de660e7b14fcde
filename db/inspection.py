"""Look at a database without changing it."""

from typing import Any, NamedTuple

from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from pnrelabel.db.connection import MIGRATIONS
from pnrelabel.db.sql import Connection, column, execute


class Schema(NamedTuple):
    current: str | None
    known: list[str]  # the newest first


def schema(db: Connection) -> Schema:
    known = [script.revision for script in ScriptDirectory(MIGRATIONS).walk_revisions()]
    return Schema(MigrationContext.configure(db).get_current_revision(), known)


def server(db: Connection) -> Any:
    query = """SELECT current_setting('server_version') AS version,
                      pg_size_pretty(pg_database_size(current_database())) AS size,
                      current_setting('transaction_read_only')::bool AS read_only"""
    return execute(db, query).one()


def file_names(db: Connection, folder: str) -> list[str]:
    return column(db, "SELECT DISTINCT name FROM folders WHERE key = :key", key=folder)
