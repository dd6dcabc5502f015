"""The program, pip and the report do not belong to one Python."""

from collections.abc import Iterator, Sequence

from envtriage.diagnosis.advice.goals.pythons import OWN_PACKAGES, REPORT_OF_THE_PROGRAM, InstalledHere, OnePython
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.machine import FRAMEWORKS
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.case.views import Interpreter
from envtriage.diagnosis.faults import EVERY_VENDOR, Cause, Fault, Goal, fault_behind
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.queries import imports, modules
from envtriage_parsers import Fact, Role, State, paths
from envtriage_parsers.details.imports import packages_said_to_be_installed
from envtriage_parsers.details.installs import is_in_a_build, stopped_an_installer
from envtriage_parsers.errors.frames import frame_at
from envtriage_parsers.libraries import python_of_library
from envtriage_parsers.symbols import is_pythons
from envtriage_parsers.traits import Trait
from envtriage_parsers.versions import package_name

_OTHERS = {
    "pip": "the Python that `pip` belongs to",
    "nearby": "an environment that is not activated",
    "kernel": "the notebook's Python",
}


def find(case: Case) -> Iterator[Fault]:
    errors = case.errors
    absent = [sign for sign in errors if sign.absent_package and not stopped_an_installer(sign)]
    yield from _seen_in_another_python(case, absent)
    for sign in absent:
        yield from _listed_but_not_found(case, sign)
    yield from _report_of_another_python(case, errors)
    for sign in [*case.shown("built-for-another-python"), *_linked_to_another_python(case)]:
        yield fault_behind(sign, "A compiled module was made for another Python than the one that runs.", OWN_PACKAGES)
    for sign in errors:
        yield from _packages_of_two_releases(sign)


def _linked_to_another_python(case: Case) -> Iterator[Sign]:
    """A program that embeds Python lacks its symbols for other reasons, and shows no frames."""
    for sign in case.shown("undefined-symbol"):
        if is_pythons(sign.value("symbol")) and (sign.frames or sign.has("import-error")):
            yield sign
    for sign in case.shown("library-not-found"):
        wanted = python_of_library(sign.value("library"))
        running = next(filter(None, (frame.python_release for frame in sign.frames)), None)
        if wanted and running and wanted != running:
            yield sign


def _seen_in_another_python(case: Case, absent: Sequence[Sign]) -> Iterator[Fault]:
    """The collector looks there only for what a failure could not import, under whichever name it is installed."""
    machine = case.machine
    for other in machine.interpreters if absent else ():
        where = _OTHERS.get(other.which)
        has = filter(other.holds, machine.facts)
        lacking_here = (fact for fact in has if not machine.all(fact.component, Role.INSTALLED))
        if where and (package := next(lacking_here, None)):
            summary = f"{quote(package.component)} is installed only in {quote(other.path)}, {where}."
            goal: Goal = OnePython(other.path) if other.which == "nearby" else InstalledHere(package.component)
            yield Fault(summary, goal, absent, [package])
        elif other.which == "pip" and (pasted := [sign for sign in absent if _is_pasted_and_well_known(sign)]):
            summary = f"`pip` belongs to {quote(other.path)}, so this Python does not get what it installs."
            yield Fault(summary, InstalledHere(pasted[0].absent_package or ""), pasted, [other])


def _is_pasted_and_well_known(sign: Sign) -> bool:
    """A distribution need not hold a module of its name. For its own errors, the collector has looked everywhere."""
    return modules.is_well_known(sign.absent_module or "") and not sign.is_in_a_report


def _listed_but_not_found(case: Case, sign: Sign) -> Iterator[Fault]:
    machine, name = case.machine, sign.absent_package or ""
    distributions = imports.distributions_of(machine, name)
    listed = [fact for one in distributions for fact in machine.all(one, Role.INSTALLED, Role.LOADED)]
    # What is installed in a later text may be the answer to the error.
    listed = [fact for fact in listed if machine.source_of(fact) <= sign.source or _program_python(case)]
    if not listed:
        said = (one for one in case.shown("says-installed") if name in packages_said_to_be_installed(one))
        if (claim := next(said, None)) and _is_pasted_and_well_known(sign):
            summary = f"You have {quote(name)} installed, but not for the Python that runs the program."
            yield Fault(summary, OnePython(), [sign], [claim])
        return
    theirs = next(filter(None, map(_environment_of, listed)), None)
    ours = _environment_of_program(case, sign)
    if theirs and ours and modules.is_same_environment(theirs, ours):
        return
    if ours and (theirs or _program_python(case)):
        there = quote(theirs) if theirs else "the report's Python"
        summary = f"{quote(name)} is installed in {there}, but the program runs in {quote(ours)}."
    elif _is_pasted_and_well_known(sign):
        summary = f"{quote(name)} is installed, but not for the Python that runs the program."
    else:
        return
    yield Fault(summary, OnePython(), [sign], [listed[0], _program_python(case)])


def _report_of_another_python(case: Case, errors: Sequence[Sign]) -> Iterator[Fault]:
    """Only where versions are in question: a plain bug is one in any Python."""
    machine = case.machine
    reported = machine.environment
    if not (reported and reported.prefix and machine.has_report_that(Trait.COMPLETE)):
        return
    for sign in errors:
        ours = _environment_of_program(case, sign)
        is_about_versions = sign.is_failed_import or sign.area in ("gpu", "kernel")
        if not (ours and is_about_versions) or sign.absent_package or is_in_a_build(sign):
            continue
        passed = [package_name(frame.package) for frame in sign.frames if frame.environment and frame.package]
        is_lacking = any(_lacks(case, package) for package in passed)
        if _program_python(case) or (is_lacking and not modules.is_same_environment(ours, reported.prefix)):
            summary = f"The program runs in {quote(ours)}, but the report describes {quote(reported.prefix)}."
            yield Fault(summary, REPORT_OF_THE_PROGRAM, [sign], [_program_python(case), reported])


def _lacks(case: Case, package: str) -> bool:
    """The report lists every framework that it has."""
    machine = case.machine
    names = {package, *imports.distributions_of(machine, package)}
    is_shown = any(machine.all(name) or machine.all(name, state=State.FAILED) for name in names)
    return package in FRAMEWORKS and not is_shown and not any(report.problem for report in machine.reports)


def _packages_of_two_releases(sign: Sign) -> Iterator[Fault]:
    """Pure Python often runs under another release, so only a compiled module that is not found counts."""
    wanted = sign.absent_module or ""
    releases = list(dict.fromkeys(filter(None, (frame.python_release for frame in sign.frames))))
    if len(releases) > 1 and "._" in wanted:
        summary = f"The program mixes packages that were installed for Python {' and '.join(map(quote, releases[:2]))}."
        yield Fault(summary, OWN_PACKAGES, [sign])


def _program_python(case: Case) -> Interpreter | None:
    """The collector names it only if it is not its own."""
    return next((one for one in case.machine.interpreters if one.ran_the_program), None)


def _environment_of_program(case: Case, sign: Sign) -> str | None:
    if (python := _program_python(case)) and python.path:
        return paths.environment_of_python(python.path)
    own = (frame.environment for frame in sign.frames if not frame.is_in_user_site)
    return next(filter(None, own), None) or _announced_environment(case)


def _announced_environment(case: Case) -> str | None:
    """An application's log may name its Python as it starts."""
    path = next((fact.path for fact in case.machine.all("python", Role.LOADED) if fact.path), None)
    return paths.environment_of_python(path) if path and not case.machine.whole else None


def _environment_of(fact: Fact) -> str | None:
    return frame_at(f"{fact.path}/_").environment if fact.path else None


CAUSE = Cause(
    id="wrong-interpreter",
    meaning="the program, pip and the report do not belong to one Python",
    why=(
        "A machine has several Pythons, each with packages of its own. `pip`, a notebook's kernel and a start-up "
        "script can each pick another."
    ),
    raised=(
        "a module is not found although another Python has it or a list shows it, a compiled module is for another "
        "release of Python, or the report describes another environment than the one that failed."
    ),
    silent=(
        "another Python merely exists, the module is the program's own, the package is installed nowhere, or an "
        "isolated build lacks it."
    ),
    remedy="activate the environment, and install with `python -m pip`.",
    vendors=EVERY_VENDOR,
    find=find,
    absorbs=("missing-library", "missing-package", "extension-abi-mismatch"),
)
