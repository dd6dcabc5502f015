"""Loads the TOML tables beside this file."""

import sys
from functools import cache
from importlib.resources import files
from typing import Any

from envtriage_parsers.versions import numbers

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


@cache
def load(name: str) -> dict[str, dict[str, Any]]:
    return tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


@cache
def by_version(name: str, table: str) -> tuple[tuple[str, Any], ...]:
    """The rows whose keys are versions, in the file's ascending order."""
    return tuple((key, value) for key, value in load(name)[table].items() if key[0].isdigit())


def from_version_on(name: str, table: str, version: tuple[int, ...]) -> Any:
    """The row in force at `version`, or None before the first."""
    return next((value for key, value in reversed(by_version(name, table)) if numbers(key) <= version), None)
