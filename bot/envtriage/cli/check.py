"""`envtriage check`."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from envtriage.cli.config import read_settings
from envtriage.cli.inputs import FOLDER, OFFLINE, UnreadableInput, read_input

if TYPE_CHECKING:
    from envtriage.triage.verdict import Verdict

_FOUND, _UNREADABLE = 1, 2


class _Output(NamedTuple):
    as_json: bool
    as_comment: bool
    with_facts: bool
    is_headed: bool


@click.command("check")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each input.")
@click.option("--comment", "as_comment", is_flag=True, help="Print the labels and the comment that an issue would get.")
@click.option("--facts", is_flag=True, help="Also print the facts that were read from each report.")
@click.option("--settings", metavar="FILE", help="Judge with a repository's settings in place of the defaults.")
@click.option("--project", type=FOLDER, metavar="FOLDER", help="Read the project's requirements from this folder.")
@OFFLINE
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
def command(
    files: tuple[str, ...],
    as_json: bool,
    as_comment: bool,
    facts: bool,
    settings: str | None,
    project: Path | None,
    offline: bool,
) -> None:
    """Diagnose issue texts or bare reports. `-` is standard input.

    Exits 0 with no suspected cause, 1 with one, and 2 if an input cannot be read or judged.
    """
    from envtriage.index.settling import UsersIndex
    from envtriage.triage.config import Config
    from envtriage.triage.verdict import judge

    judging = partial(judge, config=read_settings(settings) if settings else Config())
    if project:
        from envtriage.project_files import read_folder

        judging = partial(judging, project=read_folder(project))
    output = _Output(as_json, as_comment, facts, is_headed=len(files) > 1)
    index, status = UsersIndex(offline), 0
    for name in files:
        try:
            status = max(status, _check(name, lambda text: index.settle(judging(text)), output))
        except UnreadableInput as error:
            error.show()
            if as_json:
                click.echo(json.dumps({"schema": 1, "input": name, "error": error.message}))
            status = _UNREADABLE
    sys.exit(status)


def _check(name: str, judging: Callable[[str], "Verdict"], output: _Output) -> int:
    with suppress(MemoryError, RecursionError):
        return _show(name, judging(read_input(name)), output)
    raise UnreadableInput(f"cannot judge {name!r}: out of memory")


def _show(name: str, verdict: "Verdict", output: _Output) -> int:
    if output.as_json:
        click.echo(json.dumps(verdict.to_json(name)))
    elif output.as_comment:
        click.echo(f"Labels: {', '.join(verdict.labels) or 'none'}\n\n{verdict.comment or 'No comment.'}")
    else:
        from envtriage.cli.show_verdict import show_issue
        from envtriage.cli.terminal import open_console

        show_issue(open_console(), verdict, name if output.is_headed else None, with_facts=output.with_facts)
    return _FOUND if verdict.suspected else 0
