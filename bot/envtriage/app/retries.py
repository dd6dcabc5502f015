"""What becomes of a job that did not get through."""

from pydantic import BaseModel

from envtriage.app.job import Job
from envtriage.app.limited import OverLimit
from envtriage.app.lookups import StillReading
from envtriage.app.pacing import Paused
from envtriage.github import CommentInDoubt, NotFound, RateLimited, Refused
from envtriage.triage.config import ConfigError

_FIRST_WAIT = 1
_MOST_FAILURES = 15
"""How many failures end a job. The waits between them double, and come to four and a half hours."""
_MOST_NOT_FOUND = 3
_LONGEST_EXTRA_WAIT = 900
_FIRST_LOOK = 3
_FIRST_WAIT_FOR_THE_INDEX = 90
_MOST_INDEX_FAILURES = 4
_OLDEST = 3 * 24 * 3600


class Retry(BaseModel):
    """A job's next attempt, and its time. It is stored like a job, so a new field needs a default."""

    job: Job
    at: float
    second_look_at: float | None = None
    """When to look for a comment that has appeared late."""


def plan_retry(job: Job, error: Exception, now: float) -> Retry | None:
    """The next attempt at a job that failed with this error. None when the job is to be given up."""
    if isinstance(error, Paused | RateLimited) and now - job.received_at > _OLDEST:
        return None
    if isinstance(error, StillReading):
        return Retry(job=job.next_attempt(index_waits=job.index_waits + 1), at=now + _FIRST_LOOK * 2**job.index_waits)
    if isinstance(error, Paused):
        return Retry(job=job.next_attempt(), at=error.until)
    if isinstance(error, RateLimited):
        # GitHub asks for a longer wait each time that the limit is met again.
        extra = min(2**job.rate_limits - 1, _LONGEST_EXTRA_WAIT)
        return Retry(job=job.next_attempt(rate_limits=job.rate_limits + 1), at=now + error.delay + extra)
    if job.failures + 1 >= _attempts_worth(error):
        return None
    following, wait = job.next_attempt(failures=job.failures + 1), _FIRST_WAIT * 2**job.failures
    if isinstance(error, CommentInDoubt):
        at = now + max(wait, error.least_wait)
        return Retry(job=following, at=at, second_look_at=at + error.SECONDS_TO_SETTLE)
    return Retry(job=following, at=now + wait)


def plan_another_reading(job: Job, now: float) -> Retry | None:
    """The next attempt at a job that went on without the package index."""
    if job.index_failures >= _MOST_INDEX_FAILURES:
        return None
    following = job.next_attempt(index_waits=0, index_failures=job.index_failures + 1)
    return Retry(job=following, at=now + _FIRST_WAIT_FOR_THE_INDEX * 4**job.index_failures)


def _attempts_worth(error: Exception) -> int:
    if isinstance(error, NotFound):
        # What we meant to edit may just have been deleted, and reading again settles that.
        return _MOST_NOT_FOUND
    if isinstance(error, ConfigError | OverLimit) or (isinstance(error, Refused) and error.status != 401):
        return 1
    return _MOST_FAILURES
