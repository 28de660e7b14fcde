"""Connect to PostgreSQL, and bring its schema up to date."""

import secrets
from pathlib import Path
from typing import Any

import psycopg
from sqlalchemy import Engine, create_engine, event, exc, make_url

from pnrelabel.db.sql import Connection, execute, lock, value
from pnrelabel.models.errors import PnrelabelError, UsageError

MIGRATIONS = Path(__file__).parent / "migrations"


def new_holder() -> int:
    """The number by which the ledger knows a process. A pid would not do, since those are used again."""
    return 1 + secrets.randbelow(2**31 - 1)


def open_engine(url: str, holder: int | None = None) -> Engine:
    try:
        parsed = make_url(url)
    except (exc.ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("postgresql", "postgres"):
        raise UsageError("PNRELABEL_DATABASE_URL must look like postgresql://user:password@host/database")
    engine = create_engine(
        parsed.set(drivername="postgresql+psycopg"),
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args={
            "prepare_threshold": None,  # the best plan depends on the descriptor, so none is kept
            "client_encoding": "utf8",
            "application_name": f"pnrelabel {holder or new_holder()}",
            "connect_timeout": 15,
            "keepalives_idle": 60,
        },
    )
    event.listen(engine, "connect", _end_with_the_process)
    return engine


def _end_with_the_process(connection: psycopg.Connection[Any], _: object) -> None:
    """Otherwise a killed process's last statement runs to its end, and keeps its locks until then."""
    connection.execute("SET client_connection_check_interval = '500ms'")
    connection.commit()


def is_passing(error: BaseException) -> bool:
    """Whether the connection was lost or the transaction deadlocked, as against a statement being wrong."""
    if isinstance(error, exc.DBAPIError):
        return error.connection_invalidated or (error.orig is not None and is_passing(error.orig))
    return isinstance(error, psycopg.OperationalError) and (error.sqlstate or "08").startswith(("08", "40", "57P"))


def migrate(engine: Engine) -> None:
    try:
        with engine.begin() as db:
            current, known = schema(db)
            if current == known[0]:
                return
            if current and current not in known:
                raise PnrelabelError(f"the database has schema {current}, from a newer pnrelabel or another program")
            _upgrade(db)
    except exc.OperationalError as error:
        raise PnrelabelError(f"cannot use the database {engine.url.database}: {error.orig}") from None


def schema(db: Connection) -> tuple[str | None, list[str]]:
    """The database's revision, and those that we know, the newest first. Alembic is too slow to import for this."""
    known = sorted((path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py")), reverse=True)
    exists = value(db, "SELECT to_regclass('alembic_version') IS NOT NULL")
    return value(db, "SELECT version_num FROM alembic_version") if exists else None, known


def _upgrade(db: Connection) -> None:
    from alembic import command, config

    lock(db, "migration")
    execute(db, "SET LOCAL lock_timeout = '60s'")
    settings = config.Config(attributes={"connection": db})
    settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(settings, "head")
