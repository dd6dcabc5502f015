"""Reads what the user's project declares, so that no fix breaks it."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from packaging import requirements
from packaging.utils import canonicalize_name

from envtriage.diagnosis.case.project import Project
from envtriage.diagnosis.knowledge.vocabulary import Requirement

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def project_in(folder: Path) -> Project:
    """The project that a folder's pyproject.toml and uv.lock declare. What cannot be read is passed over."""
    lock = _table(folder / "uv.lock")
    with suppress(AttributeError, TypeError):
        locked = frozenset(package.get("name", "") for package in lock.get("package", ())) if lock else None
        pyproject = _table(folder / "pyproject.toml")
        sourced = frozenset(map(canonicalize_name, pyproject.get("tool", {}).get("uv", {}).get("sources", ())))
        return Project(requirements=tuple(_requirements(pyproject)), locked=locked, sourced=sourced)
    return Project()


def _requirements(pyproject: dict[str, Any]) -> Iterator[Requirement]:
    project = pyproject.get("project", {})
    groups = (*project.get("optional-dependencies", {}).values(), *pyproject.get("dependency-groups", {}).values())
    for line in (line for lines in (project.get("dependencies", ()), *groups) for line in lines):
        with suppress(requirements.InvalidRequirement, TypeError):
            wanted = requirements.Requirement(line)
            # The examined Python may be of another release than this one, and is on the same system.
            applies = not wanted.marker or ("python" not in str(wanted.marker) and wanted.marker.evaluate())
            if wanted.specifier and applies:
                yield Requirement(canonicalize_name(wanted.name), str(wanted.specifier))


def _table(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}
