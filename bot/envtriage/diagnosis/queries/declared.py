"""What the project's own files require on this machine."""

from packaging.markers import InvalidMarker, Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version as Release

from envtriage import atlas
from envtriage.diagnosis.case.case import Case, once_for_each_case
from envtriage.diagnosis.case.project import CONSTRAINTS, Declared
from envtriage.diagnosis.knowledge import releases
from envtriage.diagnosis.knowledge.vocabulary import Requirement
from envtriage.diagnosis.queries.wheels.places import python_series
from envtriage_parsers.versions import without_labels

_SYSTEMS = (atlas.Platform.LINUX_X86_64, atlas.Platform.WINDOWS_X86_64, atlas.Platform.MACOS_ARM64)


@once_for_each_case
def declared_here(case: Case) -> dict[str, list[Declared]]:
    """The project's requirements by package, without those whose marker does not hold here or may not."""
    python = python_series(case)
    pythons = [python] if "." in python else pythons_of_the_project(case)
    systems = [case.wheel_platform] if case.wheel_platform else _SYSTEMS
    machines = [(one, platform) for one in pythons for platform in systems]
    found: dict[str, list[Declared]] = {}
    for one in case.project.declared:
        if not one.marker or all(_holds(one.marker, *machine) for machine in machines):
            found.setdefault(one.package, []).append(one)
    return found


def pythons_of_the_project(case: Case) -> tuple[str, ...]:
    return tuple(one for one in releases.PYTHONS if runs_on(case, one)) or releases.PYTHONS


def runs_on(case: Case, python: str) -> bool:
    """Whether the project admits some patch of this series of Python."""
    specifier = case.project.pythons
    named = (clause.lstrip("<>=!~ ").removesuffix(".*") for clause in specifier.split(","))
    patches = (f"{python}.0", f"{python}.99", *(one for one in named if one.startswith(f"{python}.")))
    return any(releases.satisfies(one, specifier) for one in patches)


@once_for_each_case
def project_requirements(case: Case) -> dict[str, Requirement]:
    """What the project's files and the settings' `supported` entries require of each package, where they bound it.

    Side files and extras are often alternatives. So they count only where they agree and the machine does not show that
    it was set up without them. Main files that contradict each other bound nothing.
    """
    declared = declared_here(case)
    unused = {one.group for entries in declared.values() for one in entries if _is_broken(case, one)}
    bounds: dict[str, list[str]] = {}
    for package, entries in declared.items():
        main = [one for one in entries if _is_main(case, one)]
        binding = main or [one for one in entries if one.group not in unused]
        specifiers = list(dict.fromkeys(without_labels(one.specifier) for one in binding if one.specifier))
        agree = releases.overlap(",".join(specifiers), "") if main else len(specifiers) == 1
        bounds[package] = specifiers if agree else []
    for one in case.project.supported:
        bounds.setdefault(one.package, []).append(one.specifier)
    joined = {name: ",".join(dict.fromkeys(map(without_labels, filter(None, own)))) for name, own in bounds.items()}
    return {name: Requirement(name, specifier) for name, specifier in joined.items() if specifier}


def _is_main(case: Case, declared: Declared) -> bool:
    """Whether it holds in every install. uv locks a project's extras and groups together with its dependencies."""
    return declared.group in ("", CONSTRAINTS) or (
        case.project.locked is not None and declared.file == "pyproject.toml"
    )


def _is_broken(case: Case, declared: Declared) -> bool:
    installed = case.machine.version(declared.package)
    return bool(installed and not Requirement(declared.package, declared.specifier).accepts(installed))


def pinned_release(case: Case, package: str) -> Release | None:
    """The one release that the project asks for."""
    required = project_requirements(case).get(package)
    try:
        exact = [one.version for one in SpecifierSet(required.specifier if required else "") if one.operator == "=="]
    except InvalidSpecifier:
        return None
    return atlas.public_version(exact[0]) if exact else None


def missing_bound(case: Case, bound: Requirement | None) -> str | None:
    """The bound as a line for the project's requirements, unless those keep to it already."""
    if not (bound and bound.specifier) or bound.package == case.project.name:
        return None
    declared = project_requirements(case).get(bound.package)
    return None if declared and releases.admits_only(declared.specifier, bound.specifier) else str(bound)


def _holds(marker: str, python: str, platform: atlas.Platform) -> bool:
    try:
        return Marker(marker).evaluate({**atlas.markers(python, platform), "extra": ""})
    except (InvalidMarker, UndefinedComparison, UndefinedEnvironmentName, ValueError):
        return False
