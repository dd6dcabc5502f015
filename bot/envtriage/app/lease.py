"""Tells living replicas from dead ones, so that a job is taken over but never runs twice at once.

A replica writes to GitHub only within `_WRITES_FOR` seconds of renewing its lease, and the others wait until
`_DEAD_AFTER` before they take its jobs. The ten seconds between are the longest that GitHub spends on a request.
"""

import math
import time
import uuid

import sqlalchemy as sa

RENEW_EVERY = 1
_WRITES_FOR = 5
_DEAD_AFTER = 15

_REPLICAS = sa.table("envtriage_replicas", sa.column("id"), sa.column("seen_at"))
# The database's clock, since the replicas' clocks may disagree.
_NOW = sa.extract("epoch", sa.func.now())


class Lease:
    def __init__(self, engine: sa.Engine) -> None:
        self.replica = uuid.uuid4().hex
        self._engine = engine
        self._writable_until = -math.inf
        with engine.begin() as db:
            db.execute(_REPLICAS.insert().values(id=self.replica, seen_at=_NOW))

    def renew(self) -> bool:
        """Renew the lease. Return False once this replica has been declared dead, which is final."""
        asked_at = time.monotonic()
        with self._engine.begin() as db:
            held = db.execute(_REPLICAS.update().where(_REPLICAS.c.id == self.replica).values(seen_at=_NOW)).rowcount
        if held:
            self._writable_until = asked_at + _WRITES_FOR
        return bool(held)

    def wait_until_held(self) -> None:
        while time.monotonic() > self._writable_until:
            time.sleep(0.1)

    def living_replicas(self) -> set[str]:
        """Declare the silent replicas dead, and return the rest."""
        with self._engine.begin() as db:
            silent = sa.and_(_REPLICAS.c.seen_at < _NOW - _DEAD_AFTER, _REPLICAS.c.id != self.replica)
            db.execute(_REPLICAS.delete().where(silent))
            return set(db.scalars(sa.select(_REPLICAS.c.id)))
