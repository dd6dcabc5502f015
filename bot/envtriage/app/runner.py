"""Runs the jobs on DBOS, and the chores around them."""

import os
import sys
import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import Any

import sqlalchemy as sa
import structlog
from dbos import DBOS

from envtriage.app import database, wheel_cache
from envtriage.app.attempt import Attempts
from envtriage.app.job import APPLICATION, SERIALIZER, VERSION, WORKFLOW, Job
from envtriage.app.lease import RENEW_EVERY, Lease
from envtriage.app.limited import Pool
from envtriage.app.lookups import Lookups
from envtriage.app.pulse import Pulse
from envtriage.app.redelivery import Redelivery
from envtriage.app.retries import Retry
from envtriage.app.settings import Settings
from envtriage.app.store import Store
from envtriage.github import GitHubError, RateLimited
from envtriage.github.app_api import GitHubApp
from envtriage.triage.links import Links

log = structlog.get_logger(__name__)

_JOBS_AT_ONCE = 16
_STUCK_AFTER = 60
"""Seconds after which the worker counts as stuck, if every thread has a job and none has ended."""
_MOST_CRASHES = 20
"""A job whose process died under it this often is taken to be the reason."""
_KEPT_FOR = timedelta(days=7)
"""How long finished jobs are kept.

A delivery can be repeated for three days on github.com, and seven on Enterprise Server.
"""
_FINISHED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


def run(settings: Settings, pulse: Pulse, seconds_to_finish: int) -> None:
    """Run jobs and chores until a signal raises SystemExit."""
    url = settings.database_url.get_secret_value()
    # This waits for the database, where the worker is a replacement that starts during an outage.
    database.prepare(url)
    # A commit that is lost here only makes a job run again.
    engine = database.connect(url, durable=False)
    # A thread inside a transaction must get the interpreter back quickly: the webhook may be waiting for it.
    sys.setswitchinterval(0.001)
    lease = Lease(engine)
    # Not stopped with the other chores: the lease must last as long as any job does.
    _repeat("renewing the lease", lambda: _renew(lease), RENEW_EVERY, threading.Event())
    app = GitHubApp(settings.github_api_url, settings.app_id, settings.private_key.get_secret_value())
    attempts = Attempts(app, engine, lease, Links(collector=settings.collector_url), Pool(), Lookups(engine))
    _launch(attempts, Store(engine))
    stopping = threading.Event()
    _repeat("taking over jobs", lambda: _take_over(lease), 2 * RENEW_EVERY, stopping)
    _repeat("asking for failed deliveries", Redelivery(app).ask, 60, stopping)
    _repeat("pruning", _prune, 3600, stopping)
    _repeat("pruning the wheels' cache", partial(wheel_cache.prune, engine), 24 * 3600, stopping)
    try:
        pulse.beat()
        log.info("running jobs", replica=lease.replica)
        while True:
            time.sleep(RENEW_EVERY / 2)
            if not _is_stuck(list(attempts.started_at.values())):
                pulse.beat()
    finally:
        stopping.set()
        DBOS.destroy(workflow_completion_timeout_sec=seconds_to_finish)


def _is_stuck(started_at: list[float]) -> bool:
    return len(started_at) >= _JOBS_AT_ONCE and time.monotonic() - max(started_at) > _STUCK_AFTER


def _launch(attempts: Attempts, store: Store) -> None:
    @DBOS.step(name="attempt")
    def attempt(stored: dict[str, Any]) -> dict[str, Any] | None:
        retry = attempts.make(Job.model_validate(stored))
        return retry.model_dump() if retry else None

    # Tried for as long as the database is away.
    @DBOS.step(name="schedule", retries_allowed=True, max_attempts=sys.maxsize, backoff_rate=1)
    def schedule(retry: Retry) -> None:
        store.add_for_later(retry.job, retry.at)
        if retry.second_look_at:
            # An earlier job cannot stand in for this one.
            store.add_for_later(retry.job.second_look(), retry.second_look_at, merge=False)

    @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=_MOST_CRASHES)
    def work(stored: dict[str, Any]) -> None:
        # A retry is a new, delayed job. Sleeping here would hold a thread and the lane.
        if retry := attempt(stored):
            schedule(Retry.model_validate(retry))

    # Before the launch, or DBOS would take a second to notice it.
    store.open_queue(_JOBS_AT_ONCE)
    DBOS(
        config={
            "name": APPLICATION,
            "system_database_engine": attempts.engine,
            "application_version": VERSION,
            "executor_id": attempts.lease.replica,
            "serializer": SERIALIZER,
            "run_migrations": False,
            "log_level": "WARNING",
        }
    )
    DBOS.launch()


def _repeat(name: str, chore: Callable[[], None], seconds: float, stopping: threading.Event) -> None:
    def loop() -> None:
        while not stopping.is_set():
            wait = seconds
            try:
                chore()
            except (GitHubError, sa.exc.SQLAlchemyError) as error:
                log.warning(f"{name} failed", reason=database.reason(error))
                wait += error.delay if isinstance(error, RateLimited) else 0
            except Exception:
                log.exception(f"{name} failed")
            stopping.wait(wait)

    threading.Thread(target=loop, name=name, daemon=True).start()


def _renew(lease: Lease) -> None:
    if not lease.renew():
        log.error("another replica has taken over this one's jobs; the worker restarts", replica=lease.replica)
        # Threads cannot be stopped in the middle of a job, but the process can.
        os._exit(1)


def _take_over(lease: Lease) -> None:
    # In this order, a replica that starts in between is not taken for dead.
    busy = {job.executor_id for job in DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)}
    if dead := sorted(filter(None, busy - lease.living_replicas())):
        log.info("jobs taken over", replicas=dead, jobs=len(DBOS.recover_workflows(dead)))


def _prune() -> None:
    before = (datetime.now(timezone.utc) - _KEPT_FOR).isoformat()
    while old := DBOS.list_workflows(status=_FINISHED, end_time=before, limit=500, load_input=False, load_output=False):
        DBOS.delete_workflows([job.workflow_id for job in old])
