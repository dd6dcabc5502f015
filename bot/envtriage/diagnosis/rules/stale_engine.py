"""A TensorRT engine comes from another release."""

from collections.abc import Iterator

from envtriage.diagnosis.advice.goals.framework_builds import ENGINE_REBUILT
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import NVIDIA, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import quote

# Releases and the numbers of their formats are far below this. Other bytes read as a larger number, or as 0.
_ABSURD = 1000


def find(case: Case) -> Iterator[Fault]:
    for sign in case.shown("engine-of-another-release"):
        engine, running = sign.version("engine"), sign.version("running")
        if engine and not 0 < engine.major < _ABSURD:
            continue
        summary = "The engine was built with another release of TensorRT than the one that loads it."
        if engine and running and len(engine.numbers) > 1:
            summary = f"The engine was built with TensorRT {quote(engine)}, but {quote(running)} loads it."
        yield fault_behind(sign, summary, ENGINE_REBUILT, also=_failures_after(case, sign))
    for sign in case.shown("engine-of-another-machine"):
        summary = "The engine was built for another kind of GPU or system than this one."
        yield fault_behind(sign, summary, ENGINE_REBUILT, also=_failures_after(case, sign))


def _failures_after(case: Case, sign: Sign) -> list[Sign]:
    """TensorRT logs the reason and returns no engine, so the program fails at its next step."""
    later = (one for one in case.errors if one.source == sign.source and one.symptom.line > sign.symptom.line)
    return [one for one in later if one.kind == "exception" and one.has("follows-an-engine")]


CAUSE = Cause(
    id="stale-engine",
    meaning="a TensorRT engine comes from another release",
    why="An engine holds kernels for one release of TensorRT and one kind of GPU, so an upgrade or a copy outdates it.",
    raised="TensorRT refuses an engine's version, GPU or platform.",
    silent="the engine's version reads as 0 or as nonsense, or its magic tag is wrong. Then the file is damaged.",
    remedy="build the engine again where it runs.",
    vendors=NVIDIA,
    find=find,
)
