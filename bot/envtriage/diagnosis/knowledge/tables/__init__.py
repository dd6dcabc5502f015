"""The TOML tables beside this file."""

from functools import cache
from typing import Any

from envtriage_parsers.tables import load_table
from envtriage_parsers.versions import numbers


def load(name: str) -> dict[str, dict[str, Any]]:
    return load_table(name, __name__)


@cache
def by_version(name: str, table: str) -> tuple[tuple[str, Any], ...]:
    """The rows whose keys are versions, in the file's ascending order."""
    return tuple((key, value) for key, value in load(name)[table].items() if key[0].isdigit())


def from_version_on(name: str, table: str, version: tuple[int, ...]) -> Any:
    """The row in force at `version`, or None before the first."""
    return next((value for key, value in reversed(by_version(name, table)) if numbers(key) <= version), None)
