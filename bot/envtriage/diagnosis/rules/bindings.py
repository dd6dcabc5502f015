"""cuda-python's major does not fit the driver, the framework or its caller."""

import re
from collections.abc import Iterator

from envtriage.diagnosis import fixes
from envtriage.diagnosis.case import Case, Sign
from envtriage.diagnosis.findings import Confidence, Finding, Fix, quote
from envtriage_parsers import Fact, Role
from envtriage_parsers.versions import numbers

_CAUSE = "bindings-mismatch"


def bindings_mismatch(case: Case) -> Iterator[Finding]:
    machine = case.machine
    bindings = machine.fact_of("cuda-bindings") or machine.fact_of("cuda-python")
    if sign := case.first("old-bindings-layout"):
        limit = "cuda-python<12.6.1" if sign.value("module") else "cuda-python<13"
        summary = "The program uses modules that your cuda-python has moved to cuda.bindings."
        fix = Fix(
            "Update the package in the traceback, or go back to a cuda-python that has them:",
            fixes.pip("install", limit),
        )
        yield case.finding(_CAUSE, case.weigh(sign), summary, [sign, bindings], fix)
    if (sign := case.first("bindings-too-old")) and bindings and numbers(bindings.version) < (12, 6, 1):
        summary = f"The program uses cuda.bindings, which cuda-python {quote(bindings.version)} does not have yet."
        fix = Fix("Upgrade it:", fixes.pip("install", "cuda-python>=12.6.1,<13"))
        yield case.finding(_CAUSE, case.weigh(sign), summary, [sign, bindings], fix)
    if not bindings:
        return
    major, error = numbers(bindings.version)[0], _error_in_bindings(case)
    driver = machine.one("cuda", Role.DRIVER_MAX) or machine.fact_of("driver")
    # Newer bindings ask too much of a driver; an older major than torch's is merely against its pin.
    others = (("the driver supports", machine.highest_cuda, driver), ("torch is built with", *_torch_cuda(case)))
    for who, cuda, fact in others:
        if cuda and (numbers(cuda)[0] < major or (fact is not driver and numbers(cuda)[0] != major)):
            summary = (
                f"{bindings.component} {quote(bindings.version)} is for CUDA {major}, but {who} CUDA {quote(cuda)}."
            )
            command = fixes.pip("install", f"{bindings.component}=={numbers(cuda)[0]}.*")
            confidence = Confidence.LIKELY if error else Confidence.NOTE
            yield case.finding(
                _CAUSE, confidence, summary, [error, bindings, fact], Fix("Install the matching major:", command)
            )


def _torch_cuda(case: Case) -> tuple[str | None, Fact | None]:
    built = case.machine.built_cuda("torch")
    return built.version if built else None, built


def _error_in_bindings(case: Case) -> Sign | None:
    for sign in case.shown("signature-differs", "exception", "driver-insufficient", "library-not-found"):
        from_inside = any(re.search(r"cuda/(?:bindings|core)/", frame) for frame in sign.frames()[-2:])
        if from_inside or re.match(r"(?:cu|cuda|nvrtc)[A-Z]", sign.value("function")):
            return sign
    return None
