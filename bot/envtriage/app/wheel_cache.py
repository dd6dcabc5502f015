"""What has been read from the package index, in the App's database."""

import time
from collections.abc import Mapping
from typing import NamedTuple

import sqlalchemy as sa

from envtriage.app import database
from envtriage.index.address import index_url
from envtriage.index.settling import settled
from envtriage.index.shelf import Shelf
from envtriage.index.stores import KEPT_SECONDS, Entry
from envtriage.triage.contain import Contain
from envtriage.triage.verdict import Verdict

_SELECT = sa.text("SELECT value, at FROM envtriage_wheels WHERE key = :key")
_UPSERT = sa.text(
    "INSERT INTO envtriage_wheels VALUES (:key, :value, :at) "
    "ON CONFLICT (key) DO UPDATE SET value = excluded.value, at = excluded.at"
)


class FromTheCache(NamedTuple):
    verdict: Verdict
    is_complete: bool
    """Whether every question had a fresh answer."""
    entries: dict[str, Entry]
    """Those that were used."""


class _Recording(dict[str, Entry]):
    """A store that holds what it has read from the database."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def get(self, key: str) -> Entry | None:  # type: ignore[override]  # A store has no default.
        if key not in self:
            with self._engine.connect() as db:
                if row := db.execute(_SELECT, {"key": key}).first():
                    self[key] = Entry(*row)
        return super().get(key)


def from_the_cache(engine: sa.Engine, verdict: Verdict, contain: Contain) -> FromTheCache:
    """The verdict with the answers that are stored. This reads no wheel, and makes no request."""
    store = _Recording(engine)
    shelf = Shelf(store, index_url(), may_fetch=False)
    verdict = settled(verdict, shelf, contain)
    return FromTheCache(verdict, not (verdict.diagnosis.unknown or shelf.has_used_stale), dict(store))


def save(engine: sa.Engine, entries: Mapping[str, Entry]) -> None:
    if entries:
        with database.writing(engine) as db:
            # In one order, so that two replicas cannot lock each other out.
            db.execute(_UPSERT, [{"key": key, **entries[key]._asdict()} for key in sorted(entries)])


def prune(engine: sa.Engine) -> None:
    with database.writing(engine) as db:
        db.execute(sa.text("DELETE FROM envtriage_wheels WHERE at < :oldest"), {"oldest": time.time() - KEPT_SECONDS})
