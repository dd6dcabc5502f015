"""GitHub's REST API, through PyGithub's requester.

PyGithub's objects are not used: they fetch behind the caller's back and take a redirected write for a stored one.
"""

import json
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from github import Auth, Github
from pydantic import BaseModel, ValidationError
from urllib3 import Retry

from envtriage.github.errors import GitHubError, NoAnswerInTime, NotFound, RateLimited, ReadOnly, Refused, Retryable
from envtriage.project import __version__

Shape = TypeVar("Shape", bound=BaseModel)

_TIMEOUT = 15
_MOST_REDIRECTS = 3
_UNSTATED_DELAY = 60
_READ_ONLY = re.compile(r"is locked|was archived|commenting is disabled", re.IGNORECASE)
# Only reads are repeated here. PyGithub's default repeats a POST too, and so comments twice.
_RETRY = Retry(
    total=2,
    backoff_factor=0.5,
    allowed_methods={"GET"},
    status_forcelist=(500, 502, 503, 504),
    raise_on_status=False,
    respect_retry_after_header=False,
)


class Client:
    """One identity on one server. Not thread-safe: give each thread its own."""

    def __init__(self, api_url: str, auth: str | Auth.Auth | None, *, only_reads: bool = False) -> None:
        self._permission = f"issues: {'read' if only_reads else 'write'}"
        self.api_url = api_url.rstrip("/")
        self._github = Github(
            auth=Auth.Token(auth) if isinstance(auth, str) else auth,
            base_url=self.api_url,
            user_agent=f"envtriage/{__version__}",
            api_version="2022-11-28",
            timeout=_TIMEOUT,
            retry=_RETRY,
            seconds_between_requests=None,
            seconds_between_writes=None,
        )

    @property
    def server_url(self) -> str:
        """The address of the web pages that belong to this API."""
        parts = urlsplit(self.api_url)
        return f"{parts.scheme}://{parts.netloc if parts.path else parts.netloc.removeprefix('api.')}"

    def close(self) -> None:
        self._github.close()

    def request(self, method: str, path: str, body: object = None, **query: str | int) -> Any:
        return self.exchange(method, path, body, query)[0]

    def read(self, shape: type[Shape], path: str, **query: str) -> Shape:
        return fit(shape, self.request("GET", path, **query))

    def read_all(self, shape: type[Shape], path: str, **query: str | int) -> Iterator[Shape]:
        return (fit(shape, item) for item in self.pages(path, **query))

    def pages(self, path: str, **query: str | int) -> Iterator[Any]:
        """Every item of a paged list."""
        url: str | None = path
        query = {"per_page": 100, **query}
        while url:
            items, url = self.exchange("GET", url, None, query)
            if not isinstance(items, list):
                raise Retryable(f"GitHub's answer to GET {path} is not a list.")
            yield from items
            query = {}

    def exchange(self, method: str, url: str, body: object, query: Mapping[str, str | int]) -> tuple[Any, str | None]:
        """The answer's JSON, and the address of its next page."""
        what = f"{method} {urlsplit(url).path}"
        for _ in range(_MOST_REDIRECTS + 1):
            try:
                # Of a whole address PyGithub keeps only the path, so the token never goes to another host.
                status, headers, text = self._github.requester.requestJson(method, url, dict(query), input=body)
            except requests.RequestException as error:
                kind = NoAnswerInTime if isinstance(error, requests.ReadTimeout) else Retryable
                raise kind(f"GitHub did not answer {what} ({type(error).__name__}).") from error
            except RuntimeError as error:
                raise Refused(f"GitHub redirected {what} in a way that cannot be followed.", 301) from error
            if status not in (302, 307, 308) or "location" not in headers:
                break
            url = headers["location"]
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            data = None
        if status >= 300:
            raise _failure(what, status, headers, data, self._permission)
        if status in (200, 201) and not isinstance(data, dict | list):
            raise Retryable(f"GitHub's answer to {what} is not JSON, or is empty.", status)
        links = requests.utils.parse_header_links(headers.get("link", ""))
        return data, next((link["url"] for link in links if link.get("rel") == "next"), None)


def fit(shape: type[Shape], data: object) -> Shape:
    try:
        return shape.model_validate(data)
    except ValidationError:
        # The error quotes the answer, which may hold a token or a reporter's text.
        raise Retryable(f"GitHub's answer does not have the expected form ({shape.__name__}).") from None


def _failure(what: str, status: int, headers: Mapping[str, str], data: object, on_issues: str) -> GitHubError:
    details = data if isinstance(data, dict) else {}
    said = str(details.get("message", ""))[:200]
    errors = details["errors"] if isinstance(details.get("errors"), list) else []
    codes = [str(error.get("code")) for error in errors if isinstance(error, dict)]
    # GitHub also throttles with a 422 whose code is `abuse`: octokit/plugin-throttling.js#775.
    is_throttled = (
        status == 429 or (status == 422 and "abuse" in codes) or (status == 403 and "rate limit" in said.lower())
    )
    if (is_throttled or status == 403) and (delay := _stated_delay(headers)) is not None:
        return RateLimited(delay, status)
    if is_throttled:
        return RateLimited(_UNSTATED_DELAY, status)
    message = " ".join(filter(None, [f"GitHub answered {what} with {status}", said and f"({said})", *codes[:3]])) + "."
    if status >= 500:
        return Retryable(message, status)
    if status in (404, 410):
        return NotFound(message, status)
    if status == 403 and _READ_ONLY.search(said):
        return ReadOnly(message, status)
    # The App's own calls are refused for other reasons, such as a suspended installation.
    if status == 403 and re.search(r"/repos(itories)?/", what):
        permission = "contents: read" if re.search("/contents/|/releases$", what) else on_issues
        message += f" The token needs the permission `{permission}`."
    return Refused(message, status)


def _stated_delay(headers: Mapping[str, str]) -> float | None:
    if (after := headers.get("retry-after", "")).isdecimal():
        return float(after)
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    return None
