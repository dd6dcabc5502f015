"""The installer's isolated build lacks torch, or has another."""

from collections.abc import Iterator

from envtriage.diagnosis.advice.goals.extensions import BUILT_WITHOUT_ISOLATION
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.machine import FRAMEWORKS
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import BUILD, EVERY_VENDOR, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import quote
from envtriage_parsers import Role
from envtriage_parsers.details.installs import isolation_around, stopped_an_installer


def find(case: Case) -> Iterator[Fault]:
    for sign in case.errors:
        name = "torch" if sign.kind == "torch-wanted-first" else sign.absent_package
        if name and (stopped_an_installer(sign)):
            yield from _lacks_a_package(case, sign, name)
    for sign in case.shown("toolkit-refused", "toolkit-not-found"):
        if any(frame.is_in_isolated_build and frame.package == "torch" for frame in sign.frames):
            yield from _has_another_torch(case, sign)


def _lacks_a_package(case: Case, sign: Sign, name: str) -> Iterator[Fault]:
    """Without isolation, the package is simply not installed yet."""
    isolation = isolation_around(sign)
    installed = case.machine.fact_of(name)
    is_shown = any(frame.is_in_isolated_build for frame in sign.frames)
    is_implied = (installed or case.shown("says-installed") or isolation.has_its_steps) and not isolation.is_legacy
    is_turned_off = isolation.is_switched_off and not is_shown and not isolation.has_its_steps
    # A build that lacks anything else has only failed to declare it.
    if name in FRAMEWORKS and (is_shown or is_implied) and not is_turned_off:
        summary = f"The installer builds the package in an environment of its own, which has no {quote(name)}."
        yield fault_behind(sign, summary, BUILT_WITHOUT_ISOLATION, installed, area=BUILD)


def _has_another_torch(case: Case, sign: Sign) -> Iterator[Fault]:
    """The build gets the general index's newest torch, which on Windows has no CUDA and so looks for no toolkit."""
    machine = case.machine
    own = machine.version("cuda", Role.BUILT_WITH, owner="torch")
    if sign.kind == "toolkit-refused":
        theirs, nvcc = sign.version("torch"), sign.version("nvcc")
        is_another = bool(own and theirs and own.major != theirs.major and (not nvcc or nvcc.major == own.major))
    else:
        is_another = case.platform == "windows" or machine.accelerator in ("rocm", "xpu")
    if is_another:
        summary = "The installer builds the package against a torch that it fetched itself, and not against yours."
        yield fault_behind(sign, summary, BUILT_WITHOUT_ISOLATION, own)


CAUSE = Cause(
    id="build-isolation",
    meaning="the installer's isolated build lacks torch, or has another",
    why="pip and uv build a package in a fresh environment, which holds only what that package declares for its build.",
    raised="such a build cannot import the framework, or fails on a torch that is not the installed one.",
    silent="the build is not isolated, and the framework is simply not installed yet.",
    remedy="install the framework first, then the package with `--no-build-isolation`.",
    vendors=EVERY_VENDOR,
    find=find,
    absorbs=("missing-toolkit", "toolkit-mismatch"),
)
