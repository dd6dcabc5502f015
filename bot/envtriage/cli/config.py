"""`envtriage config`, and how the other commands find and read a settings file."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from envtriage.cli.inputs import UnreadableInput, read_input

if TYPE_CHECKING:
    from envtriage.diagnosis.case.project import Project
    from envtriage.triage.config import Config


class InvalidSettings(UnreadableInput):
    pass


def checkout_root() -> Path:
    """The top of the git checkout that we are in, or else the current folder."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def own_settings() -> str | None:
    """The path of this checkout's settings, if it has any."""
    from envtriage.triage.config import SETTINGS_PATH

    path = checkout_root() / SETTINGS_PATH
    return os.path.relpath(path) if path.exists() else None


def read_settings(name: str) -> "Config":
    from envtriage.cli.terminal import plain
    from envtriage.triage.config import ConfigError, load_config

    try:
        return load_config(read_input(name))
    except ConfigError as error:
        raise InvalidSettings(f"{name}: {plain(str(error))}") from None


def _project_beside(settings: str) -> "Project":
    """The project in the folder that holds the settings' `.github`, or else in the working folder."""
    from envtriage.project_files import read_folder

    folder = Path(os.path.abspath(settings)).parent
    return read_folder(folder.parent if folder.name == ".github" else Path.cwd())


@click.group("config")
def command() -> None:
    """Work with a repository's settings."""


@command.command("check")
@click.argument("file", required=False)
def check(file: str | None) -> None:
    """Validate FILE, or this checkout's .github/envtriage.yml.

    Exits 0 if the bot can use the settings, even with warnings, 1 if not, and 2 if the file cannot be read.
    """
    from envtriage.triage.config import SETTINGS_PATH
    from envtriage.triage.config_warnings import warnings_about

    if name := file or own_settings():
        try:
            config = read_settings(name)
        except InvalidSettings as error:
            raise click.ClickException(error.message) from None
        for warning in warnings_about(config, _project_beside(name)):
            click.echo(f"Warning: {warning}", err=True)
        click.echo(f"{name} is valid. The mode is {config.mode}.")
    elif (misnamed := (checkout_root() / SETTINGS_PATH).with_suffix(".yaml")).exists():
        raise click.ClickException(f"{os.path.relpath(misnamed)} is not read. Rename it to {SETTINGS_PATH}.")
    else:
        click.echo(f"There is no {SETTINGS_PATH}, so the defaults apply.")
