"""The project declares a package, and the program fails for lack of it."""

from collections.abc import Iterator

from envtriage.diagnosis.advice.goals.declared import Installed
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.project import CONSTRAINTS, Declared
from envtriage.diagnosis.faults import EVERY_VENDOR, Cause, Fault
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge import packages
from envtriage.diagnosis.queries import modules
from envtriage.diagnosis.queries.declared import declared_here
from envtriage_parsers import Role
from envtriage_parsers.details.imports import packages_said_to_be_installed
from envtriage_parsers.details.installs import is_in_a_build
from envtriage_parsers.versions import package_name


def find(case: Case) -> Iterator[Fault]:
    declared = declared_here(case)
    for sign in case.errors if declared else ():
        module = sign.absent_module if sign.absent_package else None
        if not module or module in case.project.modules or modules.is_standard(module) or is_in_a_build(sign):
            continue
        holders = packages.likely_holders_of(module)
        entry = min(
            (one for name in holders for one in declared.get(name, ()) if one.group != CONSTRAINTS),
            key=lambda one: bool(one.group),
            default=None,
        )
        if entry:
            names = {*holders, package_name(module)}
            listed = [
                fact for name in names for fact in case.machine.all(name, Role.INSTALLED, Role.LOADED, Role.STATED)
            ]
            said = [one for one in case.shown("says-installed") if names & packages_said_to_be_installed(one)]
            summary = f"The project declares {quote(entry.package)} {_where(entry)}, but your Python lacks it."
            yield Fault(summary, Installed(entry), [sign], contrary=[*listed, *said])


def _where(entry: Declared) -> str:
    is_its_own_group = entry.group == entry.file
    return f"in {quote(entry.file)}" + (f", under {quote(entry.group)}" if entry.group and not is_its_own_group else "")


CAUSE = Cause(
    id="missing-package",
    meaning="the project declares a package, and the program fails for lack of it",
    why="People skip the install step, miss an extra, or overlook that the installer stopped half-way.",
    raised="a module is not found, and [the project's files](project.md) declare its distribution for this machine.",
    silent=(
        "the project does not declare it, the module is the project's own, a build lacks it, or a report or the "
        "reporter says that it is installed."
    ),
    remedy="install it as the project declares it, with the Python that runs the program.",
    vendors=EVERY_VENDOR,
    find=find,
)
