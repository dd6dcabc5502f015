"""Keeps what was read from one repository, so that a run can be stopped at any moment and resumed."""

import hashlib
import json
import sqlite3
import time
from pathlib import Path
from typing import Any

# Part of the file's name: another layout is another file.
_VERSION = 1
_RESUMABLE_SECONDS = 7 * 24 * 3600


class Cache:
    """Saved answers from GitHub.

    An entry with a stamp lasts while its stamp is the same. One without lasts until a run is complete.
    """

    def __init__(self, folder: Path, api_url: str, repository: str) -> None:
        name = hashlib.sha256(f"{api_url} {repository}".lower().encode()).hexdigest()[:16]
        path = folder / f"backtest-v{_VERSION}-{name}.sqlite"
        folder.mkdir(parents=True, exist_ok=True)
        # The repository may be a private one.
        path.touch(mode=0o600)
        self._db = sqlite3.connect(path, isolation_level=None, timeout=30)
        self._db.execute("PRAGMA auto_vacuum = FULL")
        self._db.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, stamp TEXT, at REAL, value TEXT)")
        (oldest,) = self._db.execute("SELECT min(at) FROM entries WHERE stamp IS NULL").fetchone()
        if oldest and oldest < time.time() - _RESUMABLE_SECONDS:
            self.complete_run()

    def get(self, key: str, stamp: str | None = None) -> Any:
        query = "SELECT value FROM entries WHERE key = ? AND (stamp IS NULL OR stamp = ?)"
        found = self._db.execute(query, (key, stamp)).fetchone()
        return json.loads(found[0]) if found else None

    def put(self, key: str, value: object, stamp: str | None = None) -> None:
        self._db.execute("REPLACE INTO entries VALUES (?, ?, ?, ?)", (key, stamp, time.time(), json.dumps(value)))

    def complete_run(self) -> None:
        self._db.execute("DELETE FROM entries WHERE stamp IS NULL")

    def close(self) -> None:
        self._db.close()
