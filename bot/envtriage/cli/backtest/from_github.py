"""Runs the back-test on a repository."""

import math
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from time import sleep

import click
from platformdirs import user_cache_path
from rich.progress import Progress

from envtriage.backtest.cache import Cache
from envtriage.backtest.repository import Repository
from envtriage.backtest.selection import Selection
from envtriage.cli.backtest.run import Run
from envtriage.cli.config import read_settings
from envtriage.cli.inputs import UnreadableInput
from envtriage.github import Client, GitHubError, NotFound, RateLimited, Retryable
from envtriage.triage.config import Config, ConfigError

_MOST_WAIT = 65


@contextmanager
def open_repository(
    name: str, api_url: str, cache_dir: Path | None, wait: bool, progress: Progress
) -> Iterator[Repository]:
    def pause(seconds: float) -> None:
        progress.console.print(f"Waiting {seconds:.0f} s for GitHub's rate limit.")
        sleep(seconds)

    if not re.fullmatch(r"https?://([\w.-]+|\[[\w:]+\])(:\d{1,5})?(/\S*)?", api_url):
        raise click.BadParameter("write an address such as https://HOST/api/v3.", param_hint="--api-url")
    folder = cache_dir or user_cache_path("envtriage")
    try:
        with (
            closing(Client(api_url, _token(), only_reads=True)) as client,
            closing(Cache(folder, client.api_url, name)) as cache,
        ):
            yield Repository(client, name, cache, math.inf if wait else _MOST_WAIT, pause)
    except (OSError, sqlite3.Error) as error:
        raise UnreadableInput(f"cannot use the cache in {folder}: {error}. Delete it, or give --cache-dir.") from None


def _token() -> str | None:
    return os.environ.get("GITHUB_TOKEN", "").strip() or os.environ.get("GH_TOKEN", "").strip() or None


@contextmanager
def noting_failure(run: Run) -> Iterator[None]:
    """What was judged before a failure is still reported."""
    try:
        yield
    except ConfigError as error:
        run.problems.append(str(error))
    except GitHubError as error:
        run.problems.append(f"{error} {_advice(error, bool(_token()))}")


def _advice(error: GitHubError, has_token: bool) -> str:
    if isinstance(error, RateLimited):
        savings = "--no-comments needs far fewer requests" + ("." if has_token else ", and GITHUB_TOKEN allows more.")
        return f"What was read is kept: run the same command again to resume, or add --wait. {savings}"
    if isinstance(error, Retryable):
        return "What was read is kept: run the same command again to resume."
    if isinstance(error, NotFound):
        return "Check the name. A private repository needs a token that can read it, in GITHUB_TOKEN."
    return "Check the token in GITHUB_TOKEN or GH_TOKEN." if has_token else "Put a token in GITHUB_TOKEN."


def judge_repository(run: Run, source: Repository, selection: Selection, no_comments: bool, progress: Progress) -> None:
    task = progress.add_task("Reading", total=None)
    config = read_settings(run.settings) if run.settings else source.config()
    origin = run.settings or ("the defaults" if config == Config() else "the repository's")
    bench = run.bench(config, origin, source.releases, source.project)
    if no_comments:
        run.remarks.append("The authors' comments, which the bot reads too, were left out.")
    for row in source.rows(bench, selection, with_comments=not no_comments):
        run.rows.append(row)
        # GitHub does not say how many issues there are, but their numbers count down to 1.
        done = max(1 - row.number / run.rows[0].number, len(run.rows) / (selection.limit or math.inf))
        progress.update(task, description=f"Reading ({len(run.rows):,} issues)", total=1, completed=done)
