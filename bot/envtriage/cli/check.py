"""`envtriage check`."""

import json
import sys

import click

from envtriage.cli.config import read_settings
from envtriage.cli.inputs import UnreadableInput, read_input

_FOUND, _UNREADABLE = 1, 2


@click.command("check")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each input.")
@click.option("--comment", "as_comment", is_flag=True, help="Print the labels and the comment that an issue would get.")
@click.option("--settings", metavar="FILE", help="Judge with a repository's settings in place of the defaults.")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
def command(files: tuple[str, ...], as_json: bool, as_comment: bool, settings: str | None) -> None:
    """Diagnose issue texts or bare reports. `-` is standard input.

    Exits 0 with no suspected cause, 1 with one, and 2 if an input cannot be read.
    """
    from envtriage.triage.config import Config
    from envtriage.triage.verdict import judge

    config = read_settings(settings) if settings else Config()
    status = 0
    for name in files:
        try:
            verdict = judge(read_input(name), config)
        except UnreadableInput as error:
            error.show()
            if as_json:
                click.echo(json.dumps({"schema": 1, "input": name, "error": error.message}))
            status = _UNREADABLE
            continue
        status = max(status, _FOUND if verdict.suspected else 0)
        if as_json:
            click.echo(json.dumps(verdict.to_json(name)))
        elif as_comment:
            click.echo(f"Labels: {', '.join(verdict.labels) or 'none'}\n\n{verdict.comment or 'No comment.'}")
        else:
            from envtriage.cli.terminal import open_console, show_verdict

            show_verdict(open_console(), name, verdict)
    sys.exit(status)
