"""Two distributions own the same files."""

import re
from collections.abc import Iterator
from dataclasses import replace

from envtriage.diagnosis import fixes, releases, tables
from envtriage.diagnosis.case import Case, Ground
from envtriage.diagnosis.findings import Confidence, Finding, Fix, quote
from envtriage.diagnosis.machine import Machine
from envtriage.diagnosis.rules import copies, cudnn
from envtriage_parsers import Role, State
from envtriage_parsers.versions import numbers, package_name

# The distributions that install one import name.
_RIVALS = {
    "onnxruntime": r"onnxruntime(?:-(?:gpu|directml|openvino|training))?",
    "paddlepaddle": r"paddlepaddle(?:-gpu)?",
    "cupy": r"cupy(?:-cuda\d+x?)?",
    "tensorflow": r"tensorflow(?:-cpu)?",
}


def distributions_of(machine: Machine, name: str) -> list[str]:
    """Those on this machine that install this import name."""
    if name not in _RIVALS:
        return [name]
    return [other for other in machine.components if other.startswith(name) and re.fullmatch(_RIVALS[name], other)]


def duplicate_install(case: Case) -> Iterator[Finding]:
    machine = case.machine
    if sign := case.first("several-cupy"):
        names = [package_name(name) for name in sign.symptom.values.values()]
        confidence = case.weigh(sign, case.failure_naming("cupy"))
        if names:
            yield _duplicate(case, names, max(names, key=len), confidence, [sign])
        else:
            summary = "Several CuPy packages are installed, and overwrite each other's files."
            yield case.finding("duplicate-install", confidence, summary, [sign], Fix("Remove all, then install one."))
    for framework in _RIVALS:
        facts = [fact for name in distributions_of(machine, framework) if (fact := machine.fact_of(name))]
        facts = [fact for fact in facts if machine.all(fact.component, Role.INSTALLED, Role.STATED)]
        if len(facts) > 1:
            about_it = (s for s in case.shown("import-fails") if re.search(f"{framework[:6]}|导入", s.line.lower()))
            error = case.first("provider-unavailable", "paddle-without-cuda", "gpu-unused") or next(about_it, None)
            is_cpu = machine.all("cuda", Role.BUILT_WITH, state=State.ABSENT, owner=framework)
            typed_apart = any(fact.role is Role.STATED for fact in facts) and abs(facts[0].line - facts[1].line) != 1
            counts = (error or (is_cpu and case.weigh_fact("gpu") is Confidence.LIKELY)) and not typed_apart
            keep = max(
                facts,
                key=lambda fact: ("gpu" in fact.component or "cuda" in fact.component, "cpu" not in fact.component),
            )
            confidence = Confidence.LIKELY if counts else Confidence.NOTE
            yield _duplicate(case, [fact.component for fact in facts], keep.component, confidence, [*facts, error])
    for stem in tables.load("sonames")["suffixed"]["wheels"]:
        yield from _overwritten_wheel(case, stem.removeprefix("nvidia-").replace("nvshmem", "nvshmem_host"))


def _overwritten_wheel(case: Case, library: str) -> Iterator[Finding]:
    """The wheels for two CUDA majors install the same files, and the later install wins."""
    machine = case.machine
    wheels = machine.wheels_of(library)
    if len(wheels) < 2 or (library == "cudnn" and len({numbers(wheel.version)[:1] for wheel in wheels}) == len(wheels)):
        return
    rules = (cudnn.cudnn_runtime_mismatch, cudnn.mixed_sublibraries, copies.cuda_library_skew)
    harms = (finding for rule in rules for finding in rule(case))
    harm = next((f for f in harms if f.suspected and f.subject == releases.library_title(library)), None)
    pin, cuda = fixes.pin_on(machine, library), machine.fact_of("cuda")
    wanted = pin.component if pin else releases.wheel_for(library, numbers(cuda.version)[0]) if cuda else None
    keep = next((wheel for wheel in wheels if wheel.component == wanted), wheels[-1])
    requirement = f"{pin.component}{pin.version}" if pin else f"{keep.component}=={keep.version}"
    confidence = Confidence.LIKELY if harm else Confidence.NOTE
    finding = _duplicate(case, [wheel.component for wheel in wheels], requirement, confidence, [*wheels])
    yield replace(finding, evidence=(*(harm.evidence[:1] if harm else ()), *finding.evidence))


def _duplicate(case: Case, names: list[str], keep: str, confidence: Confidence, grounds: list[Ground]) -> Finding:
    summary = f"{quote(names[0])} and {quote(names[1])} are both installed, and overwrite each other's files."
    fix = Fix(
        "Remove both, then install one:", (*fixes.pip("uninstall -y", *names), *fixes.pip("install --no-deps", keep))
    )
    return case.finding("duplicate-install", confidence, summary, grounds, fix)
