"""How a call to GitHub fails. No message holds a reporter's text or a token."""


class GitHubError(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Retryable(GitHubError):
    """GitHub failed or did not answer. A write may have been stored all the same, so read before writing again."""


class NoAnswerInTime(Retryable):
    """GitHub may still be at work on the request."""


class CommentInDoubt(Retryable):
    """A new comment was not confirmed. It may yet appear, even after the thread has been read again."""

    SECONDS_TO_SETTLE = 30

    def __init__(self, failure: Retryable) -> None:
        super().__init__(str(failure), failure.status)
        self.least_wait = self.SECONDS_TO_SETTLE if isinstance(failure, NoAnswerInTime) else 0
        """Seconds before it is worth posting again."""


class AttachmentUnavailable(Retryable):
    def __init__(self) -> None:
        super().__init__("An attached file could not be fetched, and the answer may rest on it.")


class RateLimited(Retryable):
    def __init__(self, delay: float, status: int | None = None) -> None:
        super().__init__(f"GitHub's rate limit is reached for another {delay:.0f} seconds.", status)
        self.delay = delay


class Refused(GitHubError):
    """Trying again will not help: a bad token, a missing permission or an invalid request."""


class NotFound(Refused):
    """404 or 410."""


class ReadOnly(Refused):
    """The issue is locked or full, or its repository is archived."""
