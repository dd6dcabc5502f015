"""Connects to SQLite or PostgreSQL and keeps the tables' layout up to date."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from dbos import DBOS
from dbos import error as dbos_error

from envtriage.app.migrations import MIGRATIONS
from envtriage.app.settings import CannotStart

_PATIENCE = 15
"""Seconds to wait at start for a database that is starting too."""
_IDLE_TRANSACTION = "10s"
_LOCKED_SECONDS = 5


def connect(url: str, *, durable: bool = True) -> sa.Engine:
    """An engine that fails within seconds. Unless it is `durable`, a power cut may undo its last commits."""
    if url.startswith("sqlite"):
        arguments = {"timeout": _LOCKED_SECONDS, "isolation_level": "IMMEDIATE"}
        engine = sa.create_engine(url, connect_args=arguments, pool_size=20)
        pragmas = f"PRAGMA foreign_keys = ON; PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}"
        sa.event.listen(engine, "connect", lambda connection, _entry: connection.executescript(pragmas))
        return engine
    options = {"connect_timeout": 3, "tcp_user_timeout": 10_000}
    engine = sa.create_engine(url, connect_args=options, pool_size=10, pool_timeout=5, pool_pre_ping=True)
    sa.event.listen(engine, "connect", _limit_idle_transactions)
    return engine


def _limit_idle_transactions(connection: Any, _entry: object) -> None:
    """Have PostgreSQL end idle transactions, so that a frozen replica does not keep the others from its rows."""
    connection.execute(f"SET idle_in_transaction_session_timeout = '{_IDLE_TRANSACTION}'")
    connection.commit()


@contextmanager
def writing(engine: sa.Engine, *, urgent: bool = False) -> Iterator[sa.Connection]:
    with engine.begin() as db:
        if engine.dialect.name == "sqlite":
            # The driver would begin only at the first change of a row, and leave savepoints and tables outside.
            if urgent:
                _begin_at_the_first_gap(db)
            else:
                db.exec_driver_sql("BEGIN IMMEDIATE")
        yield db


def _begin_at_the_first_gap(db: sa.Connection) -> None:
    """Begin a write as soon as the lock is free, by trying every millisecond.

    SQLite's waiting writers try ever more rarely, so busy jobs would shut a delivery out for seconds.
    """
    deadline = time.monotonic() + _LOCKED_SECONDS
    db.exec_driver_sql("PRAGMA busy_timeout = 1")
    try:
        while True:
            try:
                db.exec_driver_sql("BEGIN IMMEDIATE")
                return
            except sa.exc.OperationalError as error:
                if "locked" not in reason(error) or time.monotonic() > deadline:
                    raise
    finally:
        db.exec_driver_sql(f"PRAGMA busy_timeout = {_LOCKED_SECONDS * 1000}")


def try_a_write(db: sa.Connection) -> None:
    """Write a row and delete it.

    This fails, now or at the commit, if the database is read-only or cannot reach its disk.
    """
    row = {"id": uuid.uuid4().hex}
    db.execute(sa.text("INSERT INTO envtriage_replicas VALUES (:id, 0)"), row)
    db.execute(sa.text("DELETE FROM envtriage_replicas WHERE id = :id"), row)


def prepare(url: str) -> None:
    """Create or upgrade the tables. A replica that loses the race to do so tries again and finds them made."""
    deadline = time.monotonic() + _PATIENCE
    engine = connect(url)
    while True:
        try:
            if engine.dialect.name == "sqlite":
                with engine.connect() as db:
                    db.exec_driver_sql("PRAGMA journal_mode = WAL")
            DBOS.migrate(url)
            _migrate(engine)
            return
        except (sa.exc.DBAPIError, dbos_error.DBOSException) as error:
            if time.monotonic() > deadline:
                raise CannotStart(f"ENVTRIAGE_DATABASE_URL: cannot use the database: {reason(error)}") from None
            time.sleep(0.5)
        finally:
            engine.dispose()


def reason(error: Exception) -> str:
    """The driver's own words, without the statement and its values."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


def _migrate(engine: sa.Engine) -> None:
    with writing(engine) as db:
        db.exec_driver_sql("CREATE TABLE IF NOT EXISTS envtriage_layout (version INTEGER PRIMARY KEY)")
        found = db.scalar(sa.text("SELECT max(version) FROM envtriage_layout")) or 0
        if found > len(MIGRATIONS):
            raise CannotStart(
                f"ENVTRIAGE_DATABASE_URL: the database has layout {found}, from a newer envtriage; "
                f"this one knows layout {len(MIGRATIONS)}"
            )
        for version, migrate in enumerate(MIGRATIONS[found:], found + 1):
            db.execute(sa.text("INSERT INTO envtriage_layout VALUES (:version)"), {"version": version})
            migrate(db)
        try_a_write(db)
