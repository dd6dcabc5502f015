"""Where answers are kept. Keys are hashes, and values come from the index, so no store holds a reporter's text."""

import sqlite3
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from platformdirs import user_cache_path

KEPT_SECONDS = 90 * 24 * 3600


class Entry(NamedTuple):
    value: str
    at: float
    """When the index gave it."""


class Store(Protocol):
    def get(self, key: str, /) -> Entry | None: ...

    def __setitem__(self, key: str, entry: Entry, /) -> None: ...


class FolderStore:
    """A file in the user's cache folder. Where that cannot be used, answers last as long as the process."""

    def __init__(self, folder: Path | None = None) -> None:
        self._path = (folder or user_cache_path("envtriage")) / "wheels.sqlite"

    def get(self, key: str) -> Entry | None:
        with suppress(sqlite3.Error):
            row = self._database.execute("SELECT value, at FROM answers WHERE key = ?", [key]).fetchone()
            return Entry(*row) if row else None
        return None

    def __setitem__(self, key: str, entry: Entry) -> None:
        with suppress(sqlite3.Error):
            self._database.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", [key, *entry])

    @cached_property
    def _database(self) -> sqlite3.Connection:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            return _connect(str(self._path))
        except (OSError, sqlite3.Error):
            return _connect(":memory:")


def _connect(name: str) -> sqlite3.Connection:
    database = sqlite3.connect(name, timeout=2, isolation_level=None)
    database.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        "CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, value TEXT NOT NULL, at REAL NOT NULL);"
        "CREATE INDEX IF NOT EXISTS answers_by_age ON answers (at);"
    )
    database.execute("DELETE FROM answers WHERE at < ?", [time.time() - KEPT_SECONDS])
    return database
