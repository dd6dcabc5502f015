"""A machine's facts as a few lines: what is in order, what looks odd and what fails."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import islice

from envtriage.collector.catalog import MODULES
from envtriage.diagnosis.case.machine import FRAMEWORKS, Machine
from envtriage.diagnosis.case.views import Damage, FailedLoad
from envtriage.diagnosis.knowledge.vocabulary import Requirement
from envtriage_parsers import Fact, Role, State
from envtriage_parsers.model import NO_PACKAGE
from envtriage_parsers.traits import Trait

_MOST_OF_A_KIND = 3
_OTHER_PYTHONS = {
    "run": "The program ran with another Python: {}",
    "kernel": "The notebook's kernel is another Python: {}",
    "pip": "`pip` installs into another Python: {}",
    "nearby": "An environment nearby is not activated: {}",
    "user-site": "Packages also come from the user site: {}",
}
_DAMAGE = {
    Damage.MISSING: "has lost",
    Damage.WRONG_SIZE: "has a file of the wrong size:",
    Damage.HALF_REMOVED: "is half removed:",
}
_BUILDS = {"cuda": "CUDA", "rocm": "ROCm", "xpu": "XPU"}


class Status(str, Enum):
    OK = "ok"
    FACT = "-"
    ODD = "odd"
    FAILED = "FAIL"


@dataclass(frozen=True)
class Check:
    status: Status
    text: str
    """The line to show. It may hold the reporter's text, unescaped."""


def checklist(machine: Machine, program_error: str | None = None) -> list[Check]:
    """The checklist's lines for a machine.

    Only the collector tries things, so what other reports say is listed as a fact and not as in order.
    """
    fine = Status.OK if machine.has_report_that(Trait.COMPLETE) else Status.FACT
    return [
        *_pythons(machine, fine),
        *_gpus(machine, fine),
        *_imports(machine, fine),
        *(_requirements(machine) if fine is Status.OK else ()),
        *_damage(machine),
        *_program(machine, program_error),
    ]


def _pythons(machine: Machine, fine: Status) -> Iterator[Check]:
    if version := machine.version_of("python"):
        own = machine.environment
        yield Check(fine, f"Python {version}" + (f" in {own.prefix} ({own.conda_tool or own.owner})" if own else ""))
    # uv's environments are meant to have no pip of their own.
    is_uvs = machine.environment and machine.environment.owner.startswith("uv-")
    telling = _OTHER_PYTHONS.keys() - {"pip" if is_uvs else ""}
    others = (one for one in machine.interpreters if one.which in telling)
    for other in islice(others, len(_OTHER_PYTHONS)):
        yield Check(Status.ODD, _OTHER_PYTHONS[other.which].format(other.path))


def _gpus(machine: Machine, fine: Status) -> Iterator[Check]:
    names = Counter(gpu.name for gpu in machine.gpus if gpu.name).most_common(_MOST_OF_A_KIND)
    parts = [f"{count} x {name}" if count > 1 else name for name, count in names]
    if driver := machine.version_of("driver"):
        parts.append(f"driver {driver}" + (f" for CUDA up to {machine.highest_cuda}" if machine.highest_cuda else ""))
    refusals = [one for one in machine.failed_loads if one.component == "libcuda"]
    if parts:
        yield Check(Status.FACT if refusals else fine, ", ".join(parts))
    elif machine.has_report_that(Trait.LOOKS_FOR_GPUS):
        yield Check(Status.FACT, "No GPU was found")
    if refusals:
        yield Check(Status.ODD, f"The driver does not start: {refusals[0].error}")


def _imports(machine: Machine, fine: Status) -> Iterator[Check]:
    for name in dict.fromkeys([*FRAMEWORKS, *(name for name, _ in MODULES.values())]):
        imported, version = machine.all(name, Role.LOADED), machine.version_of(name)
        text = ", ".join([f"{name} {version}", *_traits(machine, name)])
        if imported and imported[0].package == NO_PACKAGE:
            yield Check(Status.ODD, f"{name} is imported from {imported[0].path}, which no package installed")
        elif version and imported:
            is_blind = machine.gpus and machine.all("gpu-access", state=State.ABSENT, owner=name)
            yield Check(Status.ODD if is_blind else fine, text)
        elif version and name in FRAMEWORKS and not machine.all(name, Role.LOADED, state=State.FAILED):
            yield Check(Status.FACT, text)
    for failed in _failed_imports(machine)[: len(MODULES)]:
        reason = (failed.error or "no reason given").rstrip(":")
        yield Check(Status.FAILED, f"{failed.component} does not import: {reason}")


def _failed_imports(machine: Machine) -> list[FailedLoad]:
    return [one for one in machine.failed_loads if not one.fact.process and one.component not in ("libcuda", "driver")]


def _traits(machine: Machine, framework: str) -> Iterator[str]:
    for component, title in _BUILDS.items():
        if built := machine.one(component, Role.BUILT_WITH, owner=framework):
            yield f"built for {title} {built.version}"
    if machine.all("gpu-access", owner=framework):
        yield "sees the GPU"
    elif machine.all("gpu-access", state=State.ABSENT, owner=framework):
        yield "sees no GPU"


def _requirements(machine: Machine) -> Iterator[Check]:
    required = [fact for fact in machine.facts if fact.role is Role.REQUIRED]
    unmet = list(filter(None, (_unmet(machine, fact) for fact in required)))
    yield from (Check(Status.ODD, text) for text in unmet[:_MOST_OF_A_KIND])
    if len(unmet) > _MOST_OF_A_KIND:
        yield Check(Status.ODD, f"Other requirements that are not met: {len(unmet) - _MOST_OF_A_KIND}")
    elif required and not unmet:
        yield Check(Status.OK, "The packages' requirements are met")


def _unmet(machine: Machine, fact: Fact) -> str | None:
    requirement = Requirement(fact.component, fact.version or "")
    if machine.all(fact.component, Role.INSTALLED, state=State.ABSENT):
        return f"{fact.owner} requires {requirement}, which is not installed"
    installed = machine.version(fact.component, Role.INSTALLED, Role.LOADED)
    if installed and re.match("[<>=!~]", requirement.specifier) and not requirement.accepts(installed):
        return f"{fact.owner} requires {requirement}, and has {installed}"
    return None


def _damage(machine: Machine) -> Iterator[Check]:
    first_of_each = {one.package: one for one in reversed(machine.damaged_files)}
    for one in islice(reversed(first_of_each.values()), _MOST_OF_A_KIND):
        yield Check(Status.ODD, f"{one.package} {_DAMAGE[one.damage]} {one.fact.path}")


def _program(machine: Machine, error: str | None) -> Iterator[Check]:
    if not (program := machine.program):
        return
    if program.succeeded:
        yield Check(Status.OK, f"The program {program.ending}")
    else:
        is_repeat = error in (failed.error for failed in _failed_imports(machine))
        reason = ", with the same error" if is_repeat else f": {error}"
        yield Check(Status.FAILED, f"The program {program.ending}{reason if error else ''}")
