"""An installed version breaks a requirement, whether declared or shown by a well-known removal."""

import re
from collections.abc import Iterator

from envtriage.diagnosis import fixes, releases
from envtriage.diagnosis.case import Case
from envtriage.diagnosis.findings import Confidence, Finding, Fix, quote
from envtriage.diagnosis.machine import FRAMEWORKS
from envtriage_parsers import Fact, Role

_CAUSE = "pin-violation"
# The NumPy release that removed each name.
_NUMPY_REMOVALS = {
    **dict.fromkeys(("bool", "int", "float", "complex", "object", "str", "long", "unicode", "typeDict"), "1.24"),
    **dict.fromkeys(("bool8", "float_", "complex_", "string_", "unicode_", "NaN", "Inf", "product", "round_"), "2"),
    "asscalar": "1.23",
}


def pin_violation(case: Case) -> Iterator[Finding]:
    machine = case.machine
    for component in machine.components:
        for required in machine.all(component, Role.REQUIRED):
            installed = machine.one(component, Role.INSTALLED)
            if installed and not machine.may_be_cut(installed) or installed and installed.line == required.line:
                if not releases.satisfies(installed.version or "", required.version or ""):
                    yield _broken(case, required, installed)
    yield from _removed_names(case)
    if sign := case.first("requirement-refused"):
        wanted = sign.value("requirement")
        summary = f"A package needs {quote(wanted)}, but you have {quote(sign.value('found'))}."
        fix = Fix("Install a version in that range:", fixes.pip("install", wanted))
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
    summary = f"{quote(required.owner)} needs {quote(f'{name}{required.version}')}, but you have {quote(installed.version)}."
    fix = Fix("Install a version that it accepts:", fixes.pip("install", f"{name}{required.version}"))
    return case.finding(_CAUSE, confidence, summary, [error, required, installed], fix)


def _removed_names(case: Case) -> Iterator[Finding]:
    numpy = case.machine.fact_of("numpy")
    for sign in case.shown("numpy-api-removed"):
        name = sign.value("name")
        if removed := "2" if re.search(r"NumPy\s2", sign.symptom.text) else _NUMPY_REMOVALS.get(name):
            summary = f"Some code uses {quote(f'numpy.{name}')}, which NumPy {removed} removed."
            fix = Fix("Upgrade the package in the traceback, or hold NumPy back:", fixes.pip("install", f"numpy<{removed}"))
            yield case.finding(_CAUSE, case.weigh(sign), summary, [sign, numpy], fix)
    if sign := case.first("protobuf-too-new"):
        summary = "A package was generated for protobuf 3, but a later one is installed."
        fix = Fix("Upgrade the package in the traceback, or hold protobuf back:", fixes.pip("install", "protobuf<3.21"))
        yield case.finding(_CAUSE, case.weigh(sign), summary, [sign], fix)
    if sign := case.first("protobuf-too-old"):
        summary = "A package was generated for a newer protobuf than the one installed."
        fix = Fix("Upgrade protobuf:", fixes.pip("install --upgrade", "protobuf"))
        yield case.finding(_CAUSE, case.weigh(sign), summary, [sign], fix)
