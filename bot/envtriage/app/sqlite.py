"""An SQLite engine on which processes take turns to write.

SQLite's waiting writers poll for the lock, ever more rarely, so a busy job worker would shut the webhook out for
seconds. Waiters on a file lock are woken at once. The turns are a courtesy: correctness rests on SQLite's own lock.
"""

import fcntl
import threading
from contextlib import ExitStack
from typing import Any

import sqlalchemy as sa
from sqlalchemy.pool import ConnectionPoolEntry

_WRITES = ("INSERT", "UPDATE", "DELETE", "BEGIN")


def create_engine(url: str, *, seconds: int, durable: bool) -> sa.Engine:
    engine = sa.create_engine(url, connect_args={"timeout": seconds, "isolation_level": "IMMEDIATE"}, pool_size=20)
    # With one thread of each process in line, the webhook waits for one transaction at most.
    in_line = threading.Lock()

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _entry: ConnectionPoolEntry) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")

    @sa.event.listens_for(engine, "before_cursor_execute")
    def take_turn(connection: sa.Connection, _cursor: object, statement: str, *_: object) -> None:
        notes = connection.connection.record_info
        if notes is None or "turn" in notes or not statement.lstrip().startswith(_WRITES):
            return
        turn = notes["turn"] = ExitStack()
        if in_line.acquire(timeout=seconds):
            turn.callback(in_line.release)
            fcntl.flock(turn.enter_context(open(f"{engine.url.database}-turn", "a")), fcntl.LOCK_EX)  # noqa: SIM115

    @sa.event.listens_for(engine, "checkin")
    def end_turn(_connection: object, entry: ConnectionPoolEntry) -> None:
        if entry.record_info and "turn" in entry.record_info:
            entry.record_info.pop("turn").close()

    return engine
