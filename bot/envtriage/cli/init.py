"""`envtriage init`."""

import os
import re
from importlib.resources import files
from pathlib import Path

import click

from envtriage.cli.config import checkout_root, read_settings
from envtriage.cli.inputs import UnreadableInput
from envtriage.project import REPOSITORY

_WORKFLOW = ".github/workflows/envtriage.yml"
_FORM = ".github/ISSUE_TEMPLATE/gpu-bug-report.yml"
# The workflow's last line is the step that takes this input.
_DRY_RUN_INPUT = "        with:\n          mode: dry-run\n"


def _copy_of_envtriage(_context: click.Context, _option: click.Parameter, action: str | None) -> str | None:
    if action and not re.fullmatch(r"[\w-]+/[\w.-]+@[\w./-]+", action, re.ASCII):
        raise click.BadParameter("write it as OWNER/REPO@REF.")
    return action


@click.command("init")
@click.option("--action", metavar="OWNER/REPO@REF", callback=_copy_of_envtriage, help="The copy of envtriage to use.")
@click.option("--dry-run-mode", is_flag=True, help="Set the bot up to report in job summaries, and write nothing.")
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
def command(folder: Path | None, action: str | None, dry_run_mode: bool) -> None:
    """Write the workflow, the settings and a bug-report form into FOLDER, or into this checkout.

    Overwrites nothing, and asks nothing.
    """
    from envtriage.triage.config import SETTINGS_PATH, Config
    from envtriage.triage.links import GITHUB, Links

    root = folder or checkout_root()
    settings, workflow = root / SETTINGS_PATH, root / _WORKFLOW
    config = read_settings(os.path.relpath(settings)) if settings.exists() else Config()
    # The mode goes in one place, so that one edit ends the dry run.
    dry_in = settings if config.mode == "dry-run" else None
    if dry_run_mode and not dry_in:
        dry_in = next((path for path in (settings, workflow) if not _present(path)), None)
        if not dry_in:
            raise UnreadableInput(f"the bot is set up already. For a dry run, put `mode: dry-run` in {SETTINGS_PATH}.")
    copy, _, ref = (action or "").partition("@")
    links, steps = Links(copy, ref) if action else Links(), _read("workflow.yml")
    if (origin := links.origin) and origin.server == GITHUB:
        action = f"{origin.repository}@{origin.ref}"
        steps = re.sub(r"(?<=uses: )\S+", action, steps)
    commands = config.collector_command.splitlines() if config.collector_command else links.collector_commands(None)

    _create(settings, _render("settings.yml.j2", links=links, mode="dry-run" if dry_in else "comment"))
    _create(workflow, steps + (_DRY_RUN_INPUT if dry_in == workflow else ""))
    _create(root / _FORM, _render("bug-report.yml.j2", commands=commands, links=links, config=config))

    if not action:
        click.echo("\nenvtriage has no public address yet, so the workflow holds a placeholder that cannot resolve.")
        click.echo(f"Replace {REPOSITORY} in it with your copy of envtriage,")
        click.echo("or delete these files and run this again with --action OWNER/REPO@REF.")
    click.echo("\nNext:")
    click.echo("  1. See what the bot would have said:  envtriage backtest OWNER/REPO --limit 500 --html backtest.html")
    click.echo("  2. Commit these files and push them to the default branch.")
    if dry_in:
        click.echo(f"  3. Read the job summaries. To let the bot write, delete `mode: dry-run` in {_shown(dry_in)}.")


def _present(path: Path) -> Path | None:
    """GitHub reads workflows and forms under either ending, and a second workflow would do everything twice."""
    twins = (path,) if path.parent.name == ".github" else (path, path.with_suffix(".yaml"))
    return next(filter(os.path.lexists, twins), None)


def _create(path: Path, text: str) -> None:
    if present := _present(path):
        click.echo(f"Kept     {_shown(present)}, which exists already")
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except OSError as error:
        raise UnreadableInput(f"cannot write {_shown(path)}: {error.strerror}") from None
    click.echo(f"Created  {_shown(path)}")


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _read(template: str) -> str:
    return (files("envtriage") / "templates" / template).read_text(encoding="utf-8")


def _render(template: str, **values: object) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    return environment.from_string(_read(template)).render(values)
