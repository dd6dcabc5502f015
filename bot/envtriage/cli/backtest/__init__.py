"""`envtriage backtest`."""

import os
import re
import sys
from datetime import datetime
from pathlib import Path

import click

from envtriage.cli.inputs import FOLDER, OFFLINE

_INCOMPLETE, _INTERRUPTED = 2, 130
_REPOSITORY = re.compile(r"(?:https://github\.com/)?([\w-]+/(?!\.\.?/?$)[\w.-]+?)(?:\.git)?/?", re.ASCII)
_DAY = click.DateTime(["%Y-%m-%d"])


def _only_one(_context: click.Context, _option: click.Parameter, files: tuple[str, ...]) -> str | None:
    if len(files) > 1:
        raise click.BadParameter("give one file. For several: cat FILE... | envtriage backtest --from -")
    return files[0] if files else None


@click.command("backtest")
@click.argument("repository", metavar="[OWNER/REPO]", required=False)
@click.option(
    "--from",
    "export",
    metavar="FILE",
    multiple=True,
    callback=_only_one,
    help="Read issues that gh or the REST API exported. `-` is stdin.",
)
@click.option("--settings", metavar="FILE", help="Try these settings in place of the repository's.")
@click.option("--project", type=FOLDER, metavar="FOLDER", help="Read the project's requirements from this folder.")
@OFFLINE
@click.option("--releases", metavar="FILE", help="Read the releases that `project` goes by from gh's list of them.")
@click.option("--label", "labels", metavar="NAME", multiple=True, help="Only issues with this label. May be repeated.")
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="Only issues opened on or after this day.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="Only issues opened on or before this day.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the newest N issues.")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each issue, not the summary.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), help="Write a page with every verdict.")
@click.option("--bot-login", metavar="LOGIN", help="Who the running bot writes as, if not as a bot account.")
@click.option("--no-comments", is_flag=True, help="Read only titles and bodies, at one request for 100 issues.")
@click.option("--wait", is_flag=True, help="Wait out a rate limit of any length.")
@click.option("--api-url", envvar="GITHUB_API_URL", default="https://api.github.com", metavar="URL", show_envvar=True)
@click.option("--cache-dir", type=click.Path(file_okay=False, path_type=Path), help="Where to keep what was read.")
def command(
    repository: str | None,
    export: str | None,
    settings: str | None,
    project: Path | None,
    offline: bool,
    releases: str | None,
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
    from rich.console import Console
    from rich.progress import Progress

    from envtriage.backtest.selection import Selection
    from envtriage.cli.backtest.output import report
    from envtriage.cli.backtest.run import Run
    from envtriage.index.settling import UsersIndex

    if (repository is None) == (export is None):
        raise click.UsageError("Give either OWNER/REPO or --from FILE.")
    if since and until and since > until:
        raise click.UsageError("--since is after --until.")
    if html and not os.access(html if html.exists() else html.parent, os.W_OK):
        raise click.BadParameter(f"cannot write {str(html)!r}.", param_hint="--html")
    if html and export and html.resolve() == Path(export).resolve():
        raise click.BadParameter("this would overwrite the export.", param_hint="--html")
    selection = Selection(labels, since and since.date(), until and until.date(), limit)
    name = "standard input" if export == "-" else Path(export).name if export else _repository_name(repository)
    run = Run(name, settings, bot_login, as_json, releases, project, UsersIndex(offline, cache_dir))
    try:
        with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
            if export:
                from envtriage.cli.backtest.from_export import judge_export

                judge_export(run, export, selection, no_comments, progress)
            else:
                from envtriage.cli.backtest.from_github import judge_repository, noting_failure, open_repository

                with noting_failure(run), open_repository(run.source, api_url, cache_dir, wait, progress) as source:
                    judge_repository(run, source, selection, no_comments, progress)
    except KeyboardInterrupt:
        click.echo("Stopped." if export else "Stopped. Run the same command again to resume.", err=True)
        sys.exit(_INTERRUPTED)
    report(run, html)
    sys.exit(_INCOMPLETE if run.problems else 0)


def _repository_name(argument: str | None) -> str:
    if match := _REPOSITORY.fullmatch(argument or ""):
        return match[1]
    raise click.UsageError(f"{argument!r} is not of the form OWNER/REPO. A file goes after --from.")
