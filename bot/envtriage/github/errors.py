"""How a call to GitHub fails. No message holds a reporter's text or a token."""


class GitHubError(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Retryable(GitHubError):
    """GitHub failed or did not answer. A write may have been stored all the same, so read before writing again."""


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
