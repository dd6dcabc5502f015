"""A job as it is stored: which issue to look at, and nothing that the issue says.

Stored jobs outlive releases. The names below stay as they are, and a new field needs a default.
"""

import threading
from collections import deque
from concurrent.futures import Future

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from pydantic import BaseModel, ConfigDict

APPLICATION = "envtriage"
QUEUE = "issues"
WORKFLOW = "triage_issue"
# DBOS runs only jobs of its own application version, and by default derives that from our source code.
VERSION = "1"

SERIALIZER = DBOSPortableJSONSerializer()


class Job(BaseModel):
    model_config = ConfigDict(frozen=True)

    delivery: str
    installation: int
    repository: str
    repository_id: int
    issue: int
    received_at: float
    attempt: int = 0
    failures: int = 0
    rate_limits: int = 0

    def options(self) -> EnqueueOptions:
        return {
            "workflow_name": WORKFLOW,
            "queue_name": QUEUE,
            "app_version": VERSION,
            "workflow_id": f"{self.delivery}/{self.attempt}",
            "queue_partition_key": f"{self.repository_id}#{self.issue}",
        }


class Store:
    """The web worker's side of the queue."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._client = DBOSClient(
            system_database_engine=engine, serializer=SERIALIZER, application_name=APPLICATION, lazy=True
        )
        self._waiting: deque[tuple[Job, Future[None]]] = deque()
        self._writing = threading.Lock()
        schema = None if engine.dialect.name == "sqlite" else "dbos"
        self._jobs = sa.table("workflow_status", sa.column("status"), sa.column("queue_name"), schema=schema)

    def add(self, job: Job) -> None:
        """Store the job unless its delivery is known already."""
        stored: Future[None] = Future()
        self._waiting.append((job, stored))
        with self._writing:
            if not stored.done():
                self._write([self._waiting.popleft() for _ in range(len(self._waiting))])
        stored.result()

    def _write(self, batch: list[tuple[Job, Future[None]]]) -> None:
        """All that arrived during the last commit share the next, so a slow disk does not limit the rate."""
        try:
            # In a transaction of ours, DBOS raises a database error instead of retrying past GitHub's patience.
            with self._engine.begin() as db:
                # In one order, or two replicas that got the same repeats could deadlock.
                for job, _ in sorted(batch, key=lambda waiting: waiting[0].delivery):
                    self._client.enqueue_in_transaction(db, job.options(), job.model_dump())
        except Exception as error:
            for _, stored in batch:
                stored.set_exception(error)
        else:
            for _, stored in batch:
                stored.set_result(None)

    def reachable(self) -> bool:
        try:
            with self._engine.connect() as db:
                db.execute(sa.select(self._jobs.c.status).limit(1))
        except sa.exc.SQLAlchemyError:
            return False
        return True

    def unfinished(self) -> dict[str, int]:
        states = {"ENQUEUED": "waiting", "DELAYED": "delayed", "PENDING": "running"}
        status = self._jobs.c.status
        query = sa.select(status, sa.func.count()).where(status.in_(states)).group_by(status)
        with self._engine.connect() as db:
            counts = {row[0]: row[1] for row in db.execute(query)}
        return {state: counts.get(stored, 0) for stored, state in states.items()}
