"""The loaded cuDNN is not the one that the framework needs, or is not of one piece."""

import re
from collections.abc import Iterator

from envtriage.diagnosis import fixes, hardware
from envtriage.diagnosis.case import Case, Ground, Sign
from envtriage.diagnosis.findings import Confidence, Finding, Fix, Row, quote
from envtriage.diagnosis.machine import FRAMEWORKS, Machine
from envtriage.diagnosis.rules import loaded
from envtriage_parsers import Fact, Role
from envtriage_parsers.versions import cudnn_version, numbers

_MISMATCH, _MIXED = "cudnn-runtime-mismatch", "mixed-sublibraries"
_FRONTEND = "nvidia-cudnn-frontend"


def _breaks_rule(in_use: str | None, built: str | None) -> bool:
    """torch, TensorFlow and JAX want the same major and no older minor. The patch does not matter."""
    have, need = numbers(in_use)[:2], numbers(built)[:2]
    return len(have) == len(need) == 2 and (have[0] != need[0] or have < need)


def cudnn_runtime_mismatch(case: Case) -> Iterator[Finding]:
    machine = case.machine
    for sign in case.shown("cudnn-refused", "cudnn-older-than-paddle"):
        in_use, built = cudnn_version(sign.value("loaded")), cudnn_version(sign.value("built"))
        if _loads_well_since(machine, sign, built):
            continue
        if not (in_use and built):
            summary = "The framework refuses the cuDNN that is loaded."
            yield case.finding(_MISMATCH, case.weigh(sign), summary, [sign], _only_one_cudnn(case), "cuDNN")
        else:
            who = "torch" if "torch" in sign.symptom.text.lower() else "the framework"
            yield _mismatch(case, who, in_use, built, _weigh_refusal(case, sign, in_use, built), [sign])
    for owner in FRAMEWORKS:
        built_with = machine.one("cudnn", Role.BUILT_WITH, owner=owner)
        for fact in machine.all("cudnn", Role.LOADED, owner=owner):
            if built_with and _breaks_rule(fact.version, built_with.version):
                # Paddle and CuPy go on with an older minor.
                lenient = owner in ("paddlepaddle", "cupy")
                same_major = numbers(fact.version)[0] == numbers(built_with.version)[0]
                confidence = Confidence.CONFIRMED if not lenient else Confidence.LIKELY
                confidence = Confidence.NOTE if lenient and same_major else confidence
                yield _mismatch(case, owner, fact.version, built_with.version, confidence, [fact, built_with])
    yield from _frontend_differs(case)


def _loads_well_since(machine: Machine, sign: Sign, built: str | None) -> bool:
    later = [fact for fact in machine.all("cudnn", Role.LOADED) if fact.version and machine.sources[fact] > sign.source]
    needed = machine.one("cudnn", Role.BUILT_WITH)
    return bool(later) and not any(_breaks_rule(fact.version, needed.version if needed else built) for fact in later)


def _weigh_refusal(case: Case, sign: Sign, in_use: str, built: str) -> Confidence:
    if sign.kind == "cudnn-refused":
        return Confidence.CONFIRMED if _breaks_rule(in_use, built) else case.weigh(sign)
    if numbers(in_use)[0] != numbers(built)[0]:
        return case.weigh_fact("kernel")
    return Confidence.LIKELY if _breaks_rule(in_use, built) and case.failure("kernel") else Confidence.NOTE


def _mismatch(
    case: Case, who: str, in_use: str | None, built: str | None, confidence: Confidence, grounds: list[Ground]
) -> Finding:
    major, minor, *_ = (*numbers(built), 0)
    needs = f"{major}.{minor} or a later {major}.x" if numbers(in_use)[0] > major else f"{major}.{minor} or later"
    needs = needs if _breaks_rule(in_use, built) else f"exactly {quote(built)}"
    summary = f"cuDNN {quote(in_use)} is loaded, but {'your ' if ' ' not in who else ''}{who} needs {needs}."
    rows = [Row("Loaded", in_use, at_fault=True), Row("Built with", built)]
    pin = fixes.pin_on(case.machine, "cudnn")
    wheels = case.machine.wheels_of("cudnn")
    if any(not hardware.is_older(in_use, wheel.version) for wheel in wheels) or (pin and not wheels):
        fix = fixes.restore_library(case, "cudnn")
    elif who == "torch" and case.platform != "windows":
        text = "torch brings its own cuDNN, so another copy is probably found first. To test this, run once with:"
        fix = Fix(text, fixes.run_without(case, "LD_LIBRARY_PATH"))
    else:
        path = "PATH" if case.platform == "windows" else "LD_LIBRARY_PATH"
        fix = Fix(f"Install cuDNN {needs}, and remove any older copy from {path}, conda and the CUDA folder.")
    return case.finding(_MISMATCH, confidence, summary, [*grounds, *wheels, pin], fix, "cuDNN", rows)


def _frontend_differs(case: Case) -> Iterator[Finding]:
    torch, frontend = (case.machine.one("cudnn", Role.LOADED, owner=owner) for owner in ("torch", _FRONTEND))
    if torch and frontend and numbers(torch.version)[:3] != numbers(frontend.version)[:3]:
        summary = f"torch uses cuDNN {quote(torch.version)}, but the cuDNN frontend uses {quote(frontend.version)}."
        same_major = numbers(torch.version)[0] == numbers(frontend.version)[0]
        confidence = case.weigh_fact("kernel") if same_major else Confidence.NOTE
        text = "The frontend searches LD_LIBRARY_PATH first. To test this, run once with:"
        fix = Fix(text, fixes.run_without(case, "LD_LIBRARY_PATH"))
        rows = [
            loaded.row_of("Loaded by the frontend", frontend, at_fault=True),
            loaded.row_of("Loaded by torch", torch),
        ]
        yield case.finding(_MISMATCH, confidence, summary, [frontend, torch], fix, "cuDNN", rows)


def parts_error(case: Case) -> Sign | None:
    symbols = (sign for sign in case.shown("undefined-symbol") if re.search(r"libcudnn_\w+\.so", sign.line))
    return case.first("cudnn-parts-differ") or next(symbols, None)


def mixed_sublibraries(case: Case) -> Iterator[Finding]:
    sign = parts_error(case)
    seen_whole = False
    for files in loaded.files_by_process(case.machine, "cudnn"):
        main = next((fact for fact in files if fact.component in ("cudnn", "cudnn_graph")), files[0])
        parts = [fact for fact in files if fact.component != "cudnn" and loaded.major_of(fact) == loaded.major_of(main)]
        odd = [fact for fact in parts if not loaded.is_vendored(fact) and _is_foreign_part(fact, main)]
        seen_whole |= bool(parts) and not odd and bool(sign and case.machine.sources[main] > sign.source)
        if odd:
            apart = loaded.folder_of(odd[0]) != loaded.folder_of(main)
            where = "two folders" if apart else "different releases or builds, mixed in one folder"
            rows = [
                loaded.row_of(main.component, main),
                *(loaded.row_of(f.component, f, at_fault=True) for f in odd[:3]),
            ]
            fix = _only_one_cudnn(case) if apart else fixes.restore_library(case, "cudnn")
            grounds: list[Ground] = [*odd[:2], main, sign]
            yield case.finding(
                _MIXED, Confidence.CONFIRMED, f"cuDNN's parts come from {where}.", grounds, fix, "cuDNN", rows
            )
    if sign and not seen_whole:
        summary = "cuDNN's parts come from different releases."
        yield case.finding(_MIXED, case.weigh(sign), summary, [sign], _only_one_cudnn(case), "cuDNN")


def _is_foreign_part(part: Fact, main: Fact) -> bool:
    if loaded.folder_of(part) != loaded.folder_of(main) or part.altered != main.altered:
        return True
    if part.package and main.package and part.package != main.package:
        # The two builds of one release share an identical libcudnn.so, so its owner tells nothing.
        return part.version != main.version or not part.version
    return bool(part.version and main.version) and numbers(part.version)[:3] != numbers(main.version)[:3]


def _only_one_cudnn(case: Case) -> Fix:
    if case.platform == "windows":
        return Fix("Keep only one cuDNN on PATH, and remove any that was copied into the CUDA folder.")
    text = "Keep one cuDNN in reach: remove the system's copy, or match its version. To test the path, run once with:"
    return Fix(text, fixes.run_without(case, "LD_LIBRARY_PATH"))
