"""Reads the package index beside the jobs, so that a slow one holds up no job, lane or judging process."""

import threading
import time
from concurrent.futures import Future, wait
from functools import partial
from queue import SimpleQueue
from typing import Any

import sqlalchemy as sa
import structlog

from envtriage.app import wheel_cache
from envtriage.app.job import Job
from envtriage.app.limited import SECONDS_A_JOB, LimitedProcess, WorkFailed
from envtriage.index.address import index_url
from envtriage.index.settling import has_questions, settled
from envtriage.index.shelf import Shelf
from envtriage.index.stores import Entry
from envtriage.triage.contain import Contain
from envtriage.triage.verdict import Verdict
from envtriage.wheels.questions import Question, Unknown

log = structlog.get_logger(__name__)

MOST_WAITS = 3
"""How often a job comes back for its answers, before it goes on without them."""
_SECONDS_IN_THE_LANE = 1
_MOST_WAITING = 64
_REMEMBERED_SECONDS = 60

_Key = tuple[int, int, tuple[Question[Any], ...]]


class StillReading(Exception):
    """The wheels for this issue are being read. The job is to come back shortly."""


class Lookups:
    """One limited process, which reads for one issue at a time."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine, self._lock = engine, threading.Lock()
        self._readings: dict[_Key, Future[Unknown | None]] = {}
        self._queue: SimpleQueue[tuple[_Key, Verdict, dict[str, Entry]]] = SimpleQueue()
        self._unreachable_until = 0.0
        threading.Thread(target=self._work, name="reading wheels", daemon=True).start()

    def settle(self, job: Job, contain: Contain, verdict: Verdict) -> Verdict:
        """The verdict with what the cache has, once the index has filled that or failed to. Raises StillReading."""
        if not has_questions(verdict):
            return verdict
        cached = wheel_cache.from_the_cache(self._engine, verdict, contain)
        if cached.is_complete:
            return cached.verdict
        reading = self._reading((job.repository_id, job.issue, verdict.diagnosis.questions), verdict, cached.entries)
        if reading and not wait([reading], _SECONDS_IN_THE_LANE).done and job.index_waits < MOST_WAITS:
            raise StillReading
        answered = wheel_cache.from_the_cache(self._engine, verdict, contain).verdict
        failure = reading.result() if reading and reading.done() else None
        return answered.unanswered_because(failure or Unknown.UNREACHABLE)

    def _reading(self, key: _Key, verdict: Verdict, entries: dict[str, Entry]) -> Future[Unknown | None] | None:
        """The reading that is under way or has just ended, or a new one. None where the line is too long."""
        with self._lock:
            if key not in self._readings and self._queue.qsize() < _MOST_WAITING:
                self._readings[key] = Future()
                self._queue.put((key, verdict, entries))
            return self._readings.get(key)

    def _work(self) -> None:
        process = LimitedProcess(SECONDS_A_JOB)
        while True:
            key, verdict, entries = self._queue.get()
            self._readings[key].set_result(self._read(process, verdict, entries))
            forgetting = threading.Timer(_REMEMBERED_SECONDS, self._readings.pop, [key])
            forgetting.daemon = True
            forgetting.start()

    def _read(self, process: LimitedProcess, verdict: Verdict, entries: dict[str, Entry]) -> Unknown | None:
        """Fills the cache, and returns why something has no answer."""
        if time.monotonic() < self._unreachable_until:
            return Unknown.UNREACHABLE
        try:
            fetched, unknown = process.run(partial(_fetch, verdict, entries))
            wheel_cache.save(self._engine, fetched)
        except (WorkFailed, sa.exc.SQLAlchemyError, OSError) as error:
            log.warning("reading wheels failed", reason=type(error).__name__)
            return Unknown.OVER_BUDGET
        if unknown is Unknown.UNREACHABLE:
            self._unreachable_until = time.monotonic() + _REMEMBERED_SECONDS
        return unknown


def _fetch(verdict: Verdict, entries: dict[str, Entry]) -> tuple[dict[str, Entry], Unknown | None]:
    store = dict(entries)
    unknown = settled(verdict, Shelf(store, index_url())).diagnosis.unknown
    return {key: entry for key, entry in store.items() if entry != entries.get(key)}, unknown
