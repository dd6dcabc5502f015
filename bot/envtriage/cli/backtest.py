"""`envtriage backtest`."""

import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from time import sleep
from typing import TYPE_CHECKING

import click

from envtriage.cli.config import own_settings, read_settings
from envtriage.cli.inputs import UnreadableInput, read_input

if TYPE_CHECKING:
    from rich.progress import Progress

    from envtriage.backtest.repository import Repository
    from envtriage.backtest.rows import Bench, Row
    from envtriage.backtest.selection import Selection
    from envtriage.backtest.summary import Summary
    from envtriage.github import GitHubError
    from envtriage.triage.config import Config

_INCOMPLETE, _INTERRUPTED = 2, 130
_MOST_WAIT = 65
_MOST_PROBLEMS, _MOST_EXAMPLES = 10, 5
_REPOSITORY = re.compile(r"(?:https://github\.com/)?([\w-]+/(?!\.\.?/?$)[\w.-]+?)(?:\.git)?/?", re.ASCII)
_DAY = click.DateTime(["%Y-%m-%d"])
_MODES = {
    "labels": "The mode is `labels`, so the bot would not comment.",
    "dry-run": "The mode is `dry-run`. This is what the bot would do once it may write.",
}


@dataclass
class _Run:
    source: str
    settings: str | None
    bot_login: str | None
    with_json: bool
    rows: list["Row"] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def bench(self, config: "Config", origin: str) -> "Bench":
        from envtriage.backtest.rows import Bench

        self.remarks += filter(None, [f"Settings: {origin}.", _MODES.get(config.mode)])
        return Bench(config, self.bot_login, self.with_json)


@click.command("backtest")
@click.argument("repository", metavar="[OWNER/REPO]", required=False)
@click.option("--from", "export", metavar="FILE", help="Read issues that gh or the REST API exported. `-` is stdin.")
@click.option("--settings", metavar="FILE", help="Try these settings in place of the repository's.")
@click.option("--label", "labels", metavar="NAME", multiple=True, help="Only issues with this label. May be repeated.")
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="Only issues opened on or after this day.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="Only issues opened on or before this day.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the newest N issues.")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each issue, not the summary.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a page with every comment.")
@click.option("--bot-login", metavar="LOGIN", help="Who the running bot writes as, if not as a bot account.")
@click.option("--no-comments", is_flag=True, help="Read only titles and bodies, at one request for 100 issues.")
@click.option("--wait", is_flag=True, help="Wait out a rate limit of any length.")
@click.option("--api-url", envvar="GITHUB_API_URL", default="https://api.github.com", metavar="URL", show_envvar=True)
@click.option("--cache-dir", type=click.Path(file_okay=False, path_type=Path), help="Where to keep what was read.")
def command(
    repository: str | None,
    export: str | None,
    settings: str | None,
    labels: tuple[str, ...],
    since: datetime | None,
    until: datetime | None,
    limit: int | None,
    as_json: bool,
    html: Path | None,
    bot_login: str | None,
    no_comments: bool,
    wait: bool,
    api_url: str,
    cache_dir: Path | None,
) -> None:
    """Show what the bot would have said on past issues. Writes nothing to GitHub.

    The token is GITHUB_TOKEN or GH_TOKEN; a public repository needs none. Exits 2 if not everything could be read.
    """
    from envtriage.backtest.selection import Selection

    if (repository is None) == (export is None):
        raise click.UsageError("Give either OWNER/REPO or --from FILE.")
    if since and until and since > until:
        raise click.UsageError("--since is after --until.")
    if html and not os.access(html if html.exists() else html.parent, os.W_OK):
        raise click.BadParameter(f"cannot write {str(html)!r}.", param_hint="--html")
    if html and export and html.resolve() == Path(export).resolve():
        raise click.BadParameter("this would overwrite the export.", param_hint="--html")
    selection = Selection(labels, since and since.date(), until and until.date(), limit)
    run = _Run(Path(export).name if export else _repository_name(repository), settings, bot_login, as_json)
    try:
        with _progress_bar() as progress:
            if export:
                _judge_export(run, export, selection, no_comments, progress)
            else:
                with _noting_failure(run), _open_repository(run.source, api_url, cache_dir, wait, progress) as source:
                    _judge_repository(run, source, selection, no_comments, progress)
    except KeyboardInterrupt:
        click.echo("Stopped." if export else "Stopped. Run the same command again to resume.", err=True)
        sys.exit(_INTERRUPTED)
    _report(run, html)
    sys.exit(_INCOMPLETE if run.problems else 0)


def _repository_name(argument: str | None) -> str:
    if match := _REPOSITORY.fullmatch(argument or ""):
        return match[1]
    raise click.UsageError(f"{argument!r} is not of the form OWNER/REPO. A file goes after --from.")


def _progress_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def _judge_export(run: _Run, name: str, selection: "Selection", no_comments: bool, progress: "Progress") -> None:
    from envtriage.backtest.export import HOW_TO_EXPORT, MAX_EXPORT_BYTES, read_export
    from envtriage.backtest.selection import CannotSelect
    from envtriage.triage.config import Config

    settings = run.settings or own_settings()
    bench = run.bench(read_settings(settings) if settings else Config(), settings or "the defaults")
    task = progress.add_task("Judging", total=None)
    export = read_export(read_input(name, MAX_EXPORT_BYTES))
    run.problems += (f"{name}: {problem}" for problem in export.problems)
    if export.problems and not export.records:
        run.problems[0] += f". To make an export: {HOW_TO_EXPORT}"
    try:
        records = selection.among(export.records)
    except CannotSelect as error:
        raise UnreadableInput(f"{name}: {error}") from None
    for record in records if no_comments else ():
        record.comments = []
    if not any(record.comments and record.user.name for record in records):
        run.remarks.append("Only titles and bodies were read. The bot also reads the author's comments and files.")
    else:
        run.remarks.append("Attached files, which the bot reads too, are not in an export.")
    run.rows += progress.track(bench.rows(records), len(records), task_id=task)


@contextmanager
def _open_repository(
    name: str, api_url: str, cache_dir: Path | None, wait: bool, progress: "Progress"
) -> Iterator["Repository"]:
    import sqlite3

    from platformdirs import user_cache_path

    from envtriage.backtest.cache import Cache
    from envtriage.backtest.repository import Repository
    from envtriage.github import Client

    def pause(seconds: float) -> None:
        progress.console.print(f"Waiting {seconds:.0f} s for GitHub's rate limit.")
        sleep(seconds)

    if not re.fullmatch(r"https?://([\w.-]+|\[[\w:]+\])(:\d{1,5})?(/\S*)?", api_url):
        raise click.BadParameter("write an address such as https://HOST/api/v3.", param_hint="--api-url")
    folder = cache_dir or user_cache_path("envtriage")
    try:
        with closing(Client(api_url, _token())) as client, closing(Cache(folder, client.api_url, name)) as cache:
            yield Repository(client, name, cache, math.inf if wait else _MOST_WAIT, pause)
    except (OSError, sqlite3.Error) as error:
        raise UnreadableInput(f"cannot use the cache in {folder}: {error}. Delete it, or give --cache-dir.") from None


def _token() -> str | None:
    return os.environ.get("GITHUB_TOKEN", "").strip() or os.environ.get("GH_TOKEN", "").strip() or None


@contextmanager
def _noting_failure(run: _Run) -> Iterator[None]:
    """What was judged before a failure is still reported."""
    from envtriage.github import GitHubError
    from envtriage.triage.config import ConfigError

    try:
        yield
    except ConfigError as error:
        run.problems.append(str(error))
    except GitHubError as error:
        run.problems.append(f"{error} {_advice(error, bool(_token()))}")


def _advice(error: "GitHubError", has_token: bool) -> str:
    from envtriage.github import NotFound, RateLimited, Retryable

    if isinstance(error, RateLimited):
        savings = "--no-comments needs far fewer requests" + ("." if has_token else ", and GITHUB_TOKEN allows more.")
        return f"What was read is kept: run the same command again to resume, or add --wait. {savings}"
    if isinstance(error, Retryable):
        return "What was read is kept: run the same command again to resume."
    if isinstance(error, NotFound):
        return "Check the name. A private repository needs a token that can read it, in GITHUB_TOKEN."
    return "Check the token in GITHUB_TOKEN or GH_TOKEN." if has_token else "Put a token in GITHUB_TOKEN."


def _judge_repository(
    run: _Run, source: "Repository", selection: "Selection", no_comments: bool, progress: "Progress"
) -> None:
    from envtriage.triage.config import Config

    task = progress.add_task("Reading", total=None)
    config = read_settings(run.settings) if run.settings else source.config()
    bench = run.bench(config, run.settings or ("the defaults" if config == Config() else "the repository's"))
    if no_comments:
        run.remarks.append("The authors' comments, which the bot reads too, were left out.")
    for row in source.rows(bench, selection, with_comments=not no_comments):
        run.rows.append(row)
        # GitHub does not say how many issues there are, but their numbers count down to 1.
        done = max(1 - row.number / run.rows[0].number, len(run.rows) / (selection.limit or math.inf))
        progress.update(task, description=f"Reading ({len(run.rows):,} issues)", total=1, completed=done)


def _report(run: _Run, html: Path | None) -> None:
    from envtriage.backtest.summary import summarise
    from envtriage.cli.terminal import plain

    if run.rows or not run.problems:
        incomplete = ["This is incomplete: not everything could be read."] if run.problems else []
        summary = summarise(run.source, run.rows, [*incomplete, *run.remarks])
        # The page comes first, since the reader of a pipe may leave early.
        if html:
            _write_page(html, summary, run.rows)
        if run.with_json:
            sys.stdout.writelines(f"{row.json}\n" for row in run.rows)
        else:
            _show_summary(summary, suggest_page=not html)
    for problem in run.problems[:_MOST_PROBLEMS]:
        click.echo(f"Error: {plain(problem)}", err=True)
    if len(run.problems) > _MOST_PROBLEMS:
        click.echo(f"There are {len(run.problems) - _MOST_PROBLEMS:,} more errors.", err=True)


def _write_page(path: Path, summary: "Summary", rows: Sequence["Row"]) -> None:
    from envtriage.backtest.page import render_page

    try:
        path.write_bytes(render_page(summary, rows))
    except OSError as error:
        raise UnreadableInput(f"cannot write {str(path)!r}: {error.strerror}") from None
    click.echo(f"Wrote {path}", err=True)


def _show_summary(summary: "Summary", suggest_page: bool) -> None:
    from envtriage.cli.terminal import open_console, plain, table

    console = open_console()
    period = f", opened {summary.period}" if summary.period else ""
    console.print(plain(f"{summary.source}: {summary.issues:,} issue{'s' * (summary.issues != 1)}{period}", "bold"))
    counts = [
        ("Readable report", summary.with_report),
        ("Would get a comment", summary.commented),
        ("Suspected cause", summary.diagnosed),
        ("Report requested", summary.asked),
        *((f"Left alone: {reason}", count) for reason, count in summary.left_alone.items()),
    ]
    causes = [
        (cause, f"{len(numbers):,}", " ".join(f"#{number}" for number in numbers[:_MOST_EXAMPLES]))
        for cause, numbers in summary.causes.items()
    ]
    reception = [
        (
            r.cause,
            f"{r.said:,}",
            "unknown" if r.label_removed is None else f"{r.label_removed:,}",
            f"{r.thumbed_down:,}",
        )
        for r in summary.reception
    ]
    for headings, lines in (
        (("", "Issues", "Share"), [(what, f"{count:,}", summary.share(count)) for what, count in counts]),
        (("Lead cause", "Issues", "For example"), causes),
        (("The running bot said", "Issues", "Label removed", "Thumbs-down"), reception),
    ):
        if lines:
            result = table(*headings)
            for line in lines:
                result.add_row(*map(plain, line))
            console.print("", result)
    hints = ["Add --html FILE to read each comment beside its evidence."] if suggest_page and summary.commented else []
    console.print()
    for remark in (*summary.remarks, *hints):
        console.print(plain(remark, "dim"))
