"""Keeps each installation within GitHub's limits. The count is in the database, so replicas share it."""

import json
import time

import sqlalchemy as sa

# GitHub allows 80 content-creating requests a minute and 500 an hour, and does not say which requests count.
# The windows are a little longer than GitHub's, since a request arrives after it is counted here.
_WRITES = (80, 62)
_COMMENTS = (500, 3602)

_LOCK = sa.text(
    "INSERT INTO envtriage_installations (id) VALUES (:id) "
    "ON CONFLICT (id) DO UPDATE SET id = excluded.id RETURNING paused_until, writes, comments"
)
_RECORD = sa.text("UPDATE envtriage_installations SET writes = :writes, comments = :comments WHERE id = :id")
_PAUSE = sa.text("UPDATE envtriage_installations SET paused_until = :until WHERE id = :id AND paused_until < :until")
_PAUSED_UNTIL = sa.text("SELECT paused_until FROM envtriage_installations WHERE id = :id")


class Paused(Exception):
    """The installation may not use GitHub before `until`."""

    def __init__(self, until: float) -> None:
        super().__init__("The installation has reached a rate limit.")
        self.until = until


def check(engine: sa.Engine, installation: int) -> None:
    with engine.connect() as db:
        until = db.scalar(_PAUSED_UNTIL, {"id": installation}) or 0
    if until > time.time():
        raise Paused(until)


def pause(engine: sa.Engine, installation: int, until: float) -> None:
    with engine.begin() as db:
        db.execute(_LOCK, {"id": installation})
        db.execute(_PAUSE, {"id": installation, "until": until})


def spend(engine: sa.Engine, installation: int, *, creates_comment: bool, now: float) -> None:
    """Count one write, or raise `Paused` if there is no room for it."""
    with engine.begin() as db:
        row = db.execute(_LOCK, {"id": installation}).one()
        writes, writes_resume = _recent(row.writes, *_WRITES, now)
        comments, comments_resume = _recent(row.comments, *_COMMENTS, now)
        until = max(row.paused_until, writes_resume, comments_resume if creates_comment else 0)
        if until <= now:
            comments += [now] if creates_comment else []
            times = {"writes": json.dumps([*writes, now]), "comments": json.dumps(comments)}
            db.execute(_RECORD, {"id": installation, **times})
            return
        db.execute(_PAUSE, {"id": installation, "until": until})
    raise Paused(until)


def _recent(stored: str, limit: int, window: int, now: float) -> tuple[list[float], float]:
    """The times still in the window and, if it is full, when to go on."""
    times = sorted(at for at in json.loads(stored) if at > now - window)
    # Going on with room for a single write would have every waiting job read its issue in vain.
    return times, times[limit // 4] + window if len(times) >= limit else 0
