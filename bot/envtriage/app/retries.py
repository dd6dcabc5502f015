"""What becomes of a job that did not get through."""

from dataclasses import dataclass

from envtriage.app.job import Job
from envtriage.app.pacing import Paused
from envtriage.github import NotFound, RateLimited, Refused
from envtriage.triage.config import ConfigError

_MOST_FAILURES = 15
"""The waits between them double from a second up, and come to four and a half hours."""
_MOST_NOT_FOUND = 3
_LONGEST_EXTRA_WAIT = 900
_OLDEST = 3 * 24 * 3600


@dataclass(frozen=True, slots=True)
class Retry:
    job: Job
    at: float


def plan_retry(job: Job, error: Exception, now: float) -> Retry | None:
    """None when the job is to be given up."""
    following = job.model_copy(update={"attempt": job.attempt + 1})
    if isinstance(error, Paused | RateLimited) and now - job.received_at > _OLDEST:
        return None
    if isinstance(error, Paused):
        return Retry(following, error.until)
    if isinstance(error, RateLimited):
        # GitHub asks for a longer wait each time that the limit is met again.
        extra = min(2**job.rate_limits - 1, _LONGEST_EXTRA_WAIT)
        return Retry(following.model_copy(update={"rate_limits": job.rate_limits + 1}), now + error.delay + extra)
    if job.failures + 1 >= _attempts_worth(error):
        return None
    return Retry(following.model_copy(update={"failures": job.failures + 1}), now + 2**job.failures)


def _attempts_worth(error: Exception) -> int:
    if isinstance(error, NotFound):
        # What we meant to edit may just have been deleted, and reading again settles that.
        return _MOST_NOT_FOUND
    if isinstance(error, ConfigError) or (isinstance(error, Refused) and error.status != 401):
        return 1
    return _MOST_FAILURES
