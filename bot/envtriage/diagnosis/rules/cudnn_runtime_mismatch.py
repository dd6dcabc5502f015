"""The loaded cuDNN is not one that the framework accepts."""

from collections.abc import Iterator
from dataclasses import replace

from envtriage.diagnosis.advice.goals.libraries import AcceptedCudnn, FrontendSharesCudnn, OneCudnn
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.machine import FRAMEWORKS, Machine
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import ALL_GPU_WORK, NOTHING, NVIDIA, Breaks, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import Row, quote
from envtriage.diagnosis.knowledge.vocabulary import Version, version_in
from envtriage.diagnosis.queries import loaded
from envtriage_parsers import Fact, Role
from envtriage_parsers.versions import cudnn_version, numbers

_FRONTEND = "nvidia-cudnn-frontend"
# These go on with an older minor.
_LENIENT = ("paddlepaddle", "cupy")


def find(case: Case) -> Iterator[Fault]:
    for sign in case.shown("cudnn-refused", "cudnn-older-than-paddle"):
        if fault := _refusal(case, sign):
            yield fault
    for owner in FRAMEWORKS:
        built = case.machine.version("cudnn", Role.BUILT_WITH, owner=owner)
        for fact in case.machine.all("cudnn", Role.LOADED, owner=owner):
            in_use = Version(fact.version or "", fact)
            if built and _is_refused(in_use, built):
                is_fatal = owner not in _LENIENT or in_use.major != built.major
                fault = _mismatch(case, owner, in_use, built)
                explains, breaks = [loaded.failure_in(case, "cudnn")], ALL_GPU_WORK
                yield replace(fault, explains=explains, breaks=breaks, is_shown=True) if is_fatal else fault
    yield from _frontend_differs(case)


def _is_refused(in_use: Version, built: Version) -> bool:
    """torch, TensorFlow and JAX want the same major and no older minor. The patch does not matter."""
    is_known = len(in_use.series) == len(built.series) == 2
    return is_known and (in_use.major != built.major or in_use.series < built.series)


def _refusal(case: Case, sign: Sign) -> Fault | None:
    in_use, built = (version_in(cudnn_version(sign.value(capture))) for capture in ("loaded", "built"))
    cleared_by = _accepted_copies(case.machine, built)
    if not (in_use and built):
        summary = "The framework refuses the cuDNN that is loaded."
        return fault_behind(sign, summary, OneCudnn(), cleared_by=cleared_by, library="cudnn")
    fault = _mismatch(case, "torch" if sign.has("names-torch") else None, in_use, built)
    if sign.kind == "cudnn-refused":
        return replace(
            fault,
            explains=[sign],
            breaks=Breaks(gpu_work=True),
            is_shown=_is_refused(in_use, built),
            cleared_by=cleared_by,
        )
    # Paddle warns of any difference, and goes on. So there may be no error by which the judge could date the fault.
    if any(case.machine.source_of(fact) > sign.source for fact in cleared_by):
        return None
    failure = case.failure("kernel") if _is_refused(in_use, built) else None
    breaks = ALL_GPU_WORK if in_use.major != built.major else NOTHING
    return replace(fault, explains=[failure], evidence=[sign, *fault.evidence], breaks=breaks)


def _accepted_copies(machine: Machine, built: Version | None) -> list[Fact]:
    copies = [fact for fact in machine.all("cudnn", Role.LOADED) if fact.version]
    needed = machine.version("cudnn", Role.BUILT_WITH) or built
    return [] if needed and any(_is_refused(Version(fact.version or ""), needed) for fact in copies) else copies


def _mismatch(case: Case, framework: str | None, in_use: Version, built: Version) -> Fault:
    major, minor, *_ = (*built.numbers, 0)
    if not _is_refused(in_use, built):
        needs = f"exactly {quote(built)}"
    else:
        needs = f"{major}.{minor} or a later {major}.x" if in_use.major > major else f"{major}.{minor} or later"
    return Fault(
        f"cuDNN {quote(in_use)} is loaded, but {f'your {framework}' if framework else 'the framework'} needs {needs}.",
        AcceptedCudnn(framework, in_use, needs),
        evidence=[in_use, built, *case.machine.wheels_of("cudnn"), loaded.pin_on(case.machine, "cudnn")],
        library="cudnn",
        refused=in_use,
        subject="cuDNN",
        rows=[Row("Loaded", in_use.text, at_fault=True), Row("Built with", built.text)],
    )


def _frontend_differs(case: Case) -> Iterator[Fault]:
    torch, frontend = (case.machine.one("cudnn", Role.LOADED, owner=owner) for owner in ("torch", _FRONTEND))
    if torch and frontend and numbers(torch.version)[:3] != numbers(frontend.version)[:3]:
        # The files of two majors have different names, and do not get in each other's way.
        same_major = numbers(torch.version)[0] == numbers(frontend.version)[0]
        yield Fault(
            f"torch uses cuDNN {quote(torch.version)}, but the cuDNN frontend uses {quote(frontend.version)}.",
            FrontendSharesCudnn(),
            explains=[loaded.failure_in(case, "cudnn") if same_major else None],
            evidence=[frontend, torch],
            is_shown=same_major,
            library="cudnn",
            refused=version_in(frontend.version),
            subject="cuDNN",
            rows=[
                loaded.row_of("Loaded by the frontend", frontend, at_fault=True),
                loaded.row_of("Loaded by torch", torch),
            ],
        )


CAUSE = Cause(
    id="cudnn-runtime-mismatch",
    meaning="the loaded cuDNN is not one that the framework accepts",
    why=(
        "torch, TensorFlow and JAX need the major that they were built with, and no older minor. What counts is the "
        "copy in the process, not the one that `collect_env` finds on disk."
    ),
    raised=(
        "the framework refuses its cuDNN, a report shows a loaded version that breaks the rule, or torch and the "
        "cuDNN frontend use different ones."
    ),
    silent="the loaded minor is newer, only the patch differs, or another cuDNN merely lies on disk.",
    remedy="reinstall the cuDNN wheel that the framework pins, and keep older copies off the library path.",
    vendors=NVIDIA,
    find=find,
    absorbs=("mixed-sublibraries", "multiple-copies-loaded", "pin-violation"),
)
