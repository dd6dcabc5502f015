"""Reads the files named on the command line."""

import os
from pathlib import Path

import click

from envtriage_parsers import MAX_INPUT_BYTES, decode

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
OFFLINE = click.option("--offline", is_flag=True, help="Read no package index. What is in the cache still counts.")


class UnreadableInput(click.ClickException):
    exit_code = 2


def read_input(name: str, limit: int = MAX_INPUT_BYTES) -> str:
    """Return the text of a file, or of standard input for `-`."""
    try:
        with click.open_file(name, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UnreadableInput(f"cannot read {name!r}: {os.strerror(error.errno or 0)}") from error
    if len(data) > limit:
        raise UnreadableInput(f"{name!r} is over the limit of {limit >> 20} MiB")
    return decode(data)
