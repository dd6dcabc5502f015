"""Puts jobs into the queue, and merges those that would do the same."""

import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

import sqlalchemy as sa
from dbos import DBOSClient, EnqueueOptions
from dbos import error as dbos_error

from envtriage.app import database
from envtriage.app.job import APPLICATION, QUEUE, SERIALIZER, Job

_PATIENCE = 8
"""Seconds to wait for a commit. GitHub hangs up after ten."""
_POLL_SECONDS = 0.1
_STATES = {"ENQUEUED": "waiting", "DELAYED": "delayed", "PENDING": "running"}


class Store:
    """The queue of jobs in the database. Its methods raise SQLAlchemyError when the database fails."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._client = DBOSClient(
            system_database_engine=engine,
            serializer=SERIALIZER,
            application_name=APPLICATION,
            lazy=True,
            retry_connection_errors=False,
        )
        self._waiting: deque[tuple[Job | None, Future[None]]] = deque()
        self._writer = ThreadPoolExecutor(1)
        self._last_unstored: Job | None = None

    def open_queue(self, jobs_at_once: int) -> None:
        self._client.register_queue(
            QUEUE, worker_concurrency=jobs_at_once, partition_concurrency=1, polling_interval_sec=_POLL_SECONDS
        )

    def add(self, job: Job) -> None:
        """Store the job, unless its delivery is known already or a waiting job will do the same."""
        self._commit(job)

    def add_for_later(self, job: Job, at: float, *, merge: bool = True) -> None:
        with database.writing(self._engine) as db:
            self._enqueue(db, job, job.options(delay=max(at - time.time(), 0)), merge=merge)

    def check(self) -> None:
        """Make a write. A full disk may have room for a small one, so a job that did not fit is tried instead."""
        self._commit(self._last_unstored)

    def unfinished(self) -> dict[str, int]:
        jobs = self._client.list_workflows(status=list(_STATES), load_input=False, load_output=False)
        return {state: sum(job.status == status for job in jobs) for status, state in _STATES.items()}

    def _commit(self, job: Job | None) -> None:
        committed: Future[None] = Future()
        self._waiting.append((job, committed))
        self._writer.submit(self._commit_waiting)
        if not wait([committed], _PATIENCE).done:
            raise sa.exc.TimeoutError(f"no answer within {_PATIENCE} seconds")
        committed.result()

    def _commit_waiting(self) -> None:
        """Store all waiting jobs in one commit, so that a slow disk does not limit the rate."""
        if not (batch := [self._waiting.popleft() for _ in range(len(self._waiting))]):
            return
        # In one order, or two replicas that got events for the same issues could deadlock.
        jobs = sorted((job for job, _ in batch if job), key=lambda job: (job.subject, job.delivery))
        try:
            with database.writing(self._engine, urgent=True) as db:
                for job in jobs:
                    self._enqueue(db, job, job.options(), merge=True)
                if not jobs:
                    database.try_a_write(db)
        except Exception as error:
            self._last_unstored = jobs[-1] if jobs else self._last_unstored
            for _, committed in batch:
                committed.set_exception(error)
        else:
            self._last_unstored = None
            for _, committed in batch:
                committed.set_result(None)

    def _enqueue(self, db: sa.Connection, job: Job, options: EnqueueOptions, *, merge: bool) -> None:
        """Queue the job under one of its subject's two deduplication ids, which it holds until it ends.

        An issue has one job running at most. So if both ids are taken, one of their jobs has yet to read the issue,
        and will see what this one would.
        """
        for place in (1, 2):
            if merge:
                options["deduplication_id"] = f"{job.subject}/{place}"
            with suppress(dbos_error.DBOSQueueDeduplicatedError), db.begin_nested():
                self._client.enqueue_in_transaction(db, options, job.model_dump())
                return
