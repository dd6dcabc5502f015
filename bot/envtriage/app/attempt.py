"""One attempt at a job: the same pass that the Action makes, within the installation's limits."""

import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial

import sqlalchemy as sa
import structlog

from envtriage.app import database, metrics, pacing
from envtriage.app.job import Job
from envtriage.app.lease import Lease
from envtriage.app.limited import Pool, WorkFailed
from envtriage.app.lookups import Lookups, StillReading
from envtriage.app.retries import Retry, plan_another_reading, plan_retry
from envtriage.github import GitHubError, Options, RateLimited, triage_issue
from envtriage.github.app_api import GitHubApp
from envtriage.triage.config import ConfigError
from envtriage.triage.links import Links
from envtriage.triage.writes.outcome import Outcome
from envtriage.wheels.questions import Unknown

log = structlog.get_logger(__name__)


@dataclass
class Attempts:
    app: GitHubApp
    engine: sa.Engine
    lease: Lease
    links: Links
    pool: Pool
    lookups: Lookups
    started_at: dict[Job, float] = field(default_factory=dict)
    """When each attempt that is under way started."""

    def make(self, job: Job) -> Retry | None:
        """Make one attempt at the job, and return its retry if it needs one.

        This never raises: DBOS would store the exception, and with it whatever text it quotes.
        """
        with structlog.contextvars.bound_contextvars(
            delivery=job.delivery, repository=job.repository, issue=job.issue, attempt=job.attempt
        ):
            self.started_at[job] = time.monotonic()
            try:
                outcome = self._triage(job)
            except Exception as error:
                return self._after_failure(job, error)
            finally:
                self.started_at.pop(job, None)
            metrics.JOBS.labels("done").inc()
            metrics.JOB_SECONDS.observe(time.time() - job.received_at)
            writes = {"would_write" if outcome.mode == "dry-run" else "writes": len(outcome.writes)}
            log.info("job done", result=outcome.headline, mode=outcome.mode, **writes)
            unknown = outcome.verdict.diagnosis.unknown if outcome.verdict else None
            return None if unknown in (None, Unknown.OFFLINE) else plan_another_reading(job, time.time())

    def _triage(self, job: Job) -> Outcome:
        def before_write(creates_comment: bool) -> None:
            self.lease.wait_until_held()
            pacing.spend(self.engine, job.installation, creates_comment=creates_comment, now=time.time())
            # Counting waits for the database, and may have outlasted the lease.
            self.lease.wait_until_held()

        pacing.check(self.engine, job.installation)
        contain = partial(self.pool.run, job.installation)
        options = Options(
            links=self.links,
            owner_settings=True,
            most_wait=0,
            attempts=1,
            before_write=before_write,
            contain=contain,
            settle=partial(self.lookups.settle, job, contain),
        )
        with closing(self.app.client_for(job.installation)) as client:
            return triage_issue(client, job.repository, job.issue, self.app.login(), options)

    def _after_failure(self, job: Job, error: Exception) -> Retry | None:
        if isinstance(error, GitHubError) and error.status == 401:
            self.app.forget_token(job.installation)
        now = time.time()
        retry = plan_retry(job, error, now)
        if retry is None:
            metrics.JOBS.labels("given_up").inc()
            log.error("job given up", **_explain(error))
            return None
        if isinstance(error, StillReading):
            log.info("job waits for wheels", seconds=round(retry.at - now))
            return retry
        if isinstance(error, RateLimited):
            with suppress(sa.exc.SQLAlchemyError):
                pacing.pause(self.engine, job.installation, retry.at)
        limited = isinstance(error, pacing.Paused | RateLimited)
        metrics.JOBS.labels("rate_limited" if limited else "failed").inc()
        (log.info if limited else log.warning)("job delayed", seconds=round(retry.at - now), **_explain(error))
        return retry


def _explain(error: Exception) -> dict[str, object]:
    if isinstance(error, GitHubError | ConfigError | WorkFailed | pacing.Paused):
        return {"reason": str(error)}
    if isinstance(error, sa.exc.SQLAlchemyError):
        return {"reason": database.reason(error)}
    return {"reason": f"an unexpected {type(error).__name__}", "exc_info": error}
