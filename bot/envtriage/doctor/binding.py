"""Chooses the project's requirements that no fix may break."""

from dataclasses import replace

from packaging.markers import Marker

from envtriage.diagnosis.case.project import Project
from envtriage.diagnosis.knowledge.vocabulary import Requirement


def with_requirements(project: Project) -> Project:
    """Those that every install needs, and all in pyproject.toml, since uv locks its extras and groups together."""
    binding = (
        Requirement(one.package, one.specifier)
        for one in project.declared
        if one.specifier and (not one.group or one.file == "pyproject.toml") and _holds(one.marker)
    )
    return replace(project, requirements=tuple(binding))


def _holds(marker: str) -> bool:
    # The examined Python may be of another release than this one, and is on the same system.
    try:
        return not marker or ("python" not in marker and Marker(marker).evaluate())
    except (ValueError, KeyError):
        return False
