"""What was imported, beside what is installed."""

from collections.abc import Iterator

from envtriage.diagnosis.case.machine import Machine
from envtriage.diagnosis.findings import Row, quote
from envtriage.diagnosis.knowledge import releases
from envtriage_parsers import Fact, Role
from envtriage_parsers.modules import WITH_RIVALS, framework_of_rival
from envtriage_parsers.versions import agree, numbers

_NO_PACKAGES = ("libcuda", "libstdc++", "python", "driver", "cuda", "interpreter", "run")


def distributions_of(machine: Machine, name: str) -> list[str]:
    """Those on this machine that install this import name."""
    if name not in WITH_RIVALS:
        return [name]
    return [other for other in machine.components if other.startswith(name) and framework_of_rival(other) == name]


def with_metadata(machine: Machine) -> Iterator[tuple[Fact, Fact | None]]:
    """Each package that was imported, or failed to be, beside its metadata."""
    for attempt in machine.load_attempts:
        name = attempt.component
        if not releases.is_library(name) and name not in _NO_PACKAGES and name[0] != "$":
            installed = (machine.one(other, Role.INSTALLED) for other in distributions_of(machine, name))
            yield attempt, next(filter(None, installed), None)


def differ(machine: Machine, imported: Fact, installed: Fact | None) -> bool:
    if not (installed and imported.version and installed.version) or agree(imported.version, installed.version):
        return False
    cut = machine.may_be_cut(installed) and imported.version.startswith(installed.version)
    return numbers(imported.version)[:3] != numbers(installed.version)[:3] and not cut


def rows(imported: Fact, installed: Fact | None) -> list[Row]:
    if not installed:
        return []
    return [
        Row("Imported", imported.version, quote(imported.path) if imported.path else "", at_fault=True),
        Row("Installed", installed.version, quote(installed.path) if installed.path else ""),
    ]
