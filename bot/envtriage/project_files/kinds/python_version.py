""".python-version, as pyenv and uv write it."""

import re

from envtriage.project_files.statement import Statement

_MINOR = re.compile(r"(?<!\S)(?:(?:c?python|pypy)[-@]?)?3\.(\d{1,2})(?!\d)")


def read(text: str, statement: Statement) -> None:
    """It names the Pythons that the authors use, and their patch releases are no bound."""
    minors = {int(minor) for line in text.splitlines() for minor in _MINOR.findall(line.partition("#")[0])}
    if len(minors) == 1:
        statement.set_pythons(f"==3.{min(minors)}.*")
    elif minors:
        statement.set_pythons(f">=3.{min(minors)},<3.{max(minors) + 1}")
