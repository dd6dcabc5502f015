"""An installed version breaks a requirement, whether declared or shown by a well-known removal."""

import re
from collections.abc import Iterator

from envtriage.diagnosis import fixes, releases, tables
from envtriage.diagnosis.case import Case, Sign
from envtriage.diagnosis.findings import Confidence, Finding, Fix, quote
from envtriage.diagnosis.machine import FRAMEWORKS
from envtriage_parsers import Fact, Role
from envtriage_parsers.versions import numbers

_CAUSE = "pin-violation"
_MISSING_NAME = re.compile(
    r"No module named '([\w.]+)'|module '([\w.]+)' has no attribute '(\w+)'|cannot import name '(\w+)' from '([\w.]+)'"
)


def pin_violation(case: Case) -> Iterator[Finding]:
    machine = case.machine
    for component in machine.components:
        for required in machine.all(component, Role.REQUIRED):
            installed = machine.one(component, Role.INSTALLED)
            is_whole = installed and (installed.line == required.line or not machine.may_be_cut(installed))
            if installed and is_whole and not releases.satisfies(installed.version or "", required.version or ""):
                yield _broken(case, required, installed)
    yield from _removed_names(case)
    yield from _protobuf(case)
    if sign := case.first("numpy-refused-by-numba"):
        major, minor, *_ = (*numbers(sign.value("highest")), 0)
        summary = f"Your Numba accepts NumPy only up to {quote(sign.value('highest'))}."
        fix = Fix("Upgrade Numba, or hold NumPy back:", fixes.pip("install", f"numpy<{major}.{minor + 1}"))
        yield case.finding(_CAUSE, case.weigh(sign), summary, [sign, machine.fact_of("numpy")], fix)
    if sign := case.first("requirement-refused"):
        wanted = sign.value("requirement")
        summary = f"A package needs {quote(wanted)}, but you have {quote(sign.value('found'))}."
        fix = Fix("Install a version in that range:", fixes.pip("install", wanted.replace(" ", "")))
        yield case.finding(_CAUSE, case.weigh(sign), summary, [sign], fix)


def _broken(case: Case, required: Fact, installed: Fact) -> Finding:
    """Nearly every long-lived environment breaks some pin, so one counts only where it is about the failure."""
    name = required.component
    error = case.failure_naming(name)
    from_resolver = installed.line == required.line
    if name in (*FRAMEWORKS, "jaxlib") and from_resolver:
        confidence = case.weigh_fact("import", error)
    else:
        confidence = Confidence.LIKELY if error else Confidence.NOTE
    summary = (
        f"{quote(required.owner)} needs {quote(f'{name}{required.version}')}, but you have {quote(installed.version)}."
    )
    fix = Fix("Install a version that it accepts:", fixes.pip("install", f"{name}{required.version}"))
    return case.finding(_CAUSE, confidence, summary, [error, required, installed], fix)


def _removed_names(case: Case) -> Iterator[Finding]:
    for sign in case.shown("numpy-api-removed", "exception", "undefined-symbol"):
        name = _missing_name(sign)
        wanted = (
            "numpy<2"
            if "NumPy 2" in sign.symptom.text and sign.value("name")
            else tables.load("names")["needs"].get(name)
        )
        if wanted and name != "source":
            package = re.split("[<>]", wanted)[0]
            installed = case.machine.fact_of(package)
            if installed and releases.satisfies(installed.version or "", wanted.removeprefix(package)):
                continue
            summary = f"Some code uses {quote(name)}, which needs {quote(wanted)}."
            yield case.finding(_CAUSE, case.weigh(sign), summary, [sign, installed], _move_to(case, package, wanted))


def _move_to(case: Case, package: str, wanted: str) -> Fix:
    if "<" not in wanted:
        return Fix("Upgrade it:", fixes.pip("install", wanted))
    advice = "Upgrade or patch the package in the traceback"
    if package in ("torch", "torchvision"):
        return Fix(f"{advice}. Going back would take you to a far older torch.")
    if package == "numpy" and not releases.has_numpy_wheel(wanted[len(package) :], case.machine.version_of("python")):
        return Fix(f"{advice}. No NumPy that old has a wheel for your Python.")
    commands = (f'conda install "{wanted}"',) if package == "mkl" else fixes.pip("install", wanted)
    return Fix(f"{advice}, or hold this one back:", commands)


def _protobuf(case: Case) -> Iterator[Finding]:
    if sign := case.first("protobuf-too-new"):
        summary = "A package was generated for protobuf 3, but a later one is installed."
        fix = Fix("Upgrade the package in the traceback, or hold protobuf back:", fixes.pip("install", "protobuf<3.21"))
        yield case.finding(_CAUSE, case.weigh(sign), summary, [sign], fix)
    if sign := case.first("protobuf-too-old"):
        summary = "A package was generated for a newer protobuf than the one installed."
        fix = Fix("Upgrade protobuf:", fixes.pip("install --upgrade", "protobuf"))
        yield case.finding(_CAUSE, case.weigh(sign), summary, [sign], fix)


def _missing_name(sign: Sign) -> str:
    if found := _MISSING_NAME.match(sign.value("message")):
        return ".".join(filter(None, (found[1], found[2], found[3], found[5], found[4])))
    return sign.value("symbol") or f"numpy.{sign.value('name')}"
