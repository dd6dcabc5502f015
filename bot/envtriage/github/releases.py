"""Reads a repository's own releases."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from envtriage.github import answers
from envtriage.github.client import Client, fit
from envtriage.github.errors import NotFound
from envtriage.triage.outdated import Release

# Three requests. A project that releases more than this within its period of grace has no outdated release.
_MOST_RELEASES = 300


def read_releases(client: Client, repository: str) -> tuple[Release, ...]:
    try:
        return published(islice(client.pages(f"/repos/{repository}/releases"), _MOST_RELEASES))
    except NotFound:
        return ()


def published(listed: Iterable[Any]) -> tuple[Release, ...]:
    """The releases that users are meant to install, from the API's list."""
    releases = (fit(answers.Release, item) for item in listed)
    return tuple(
        Release(one.tag_name, one.published_at)
        for one in releases
        if one.published_at and not (one.draft or one.prerelease)
    )
