"""A build or a run-time compile finds no toolkit, host compiler or headers."""

from collections.abc import Iterator
from dataclasses import replace

from envtriage.diagnosis.advice.goals import prerequisites
from envtriage.diagnosis.advice.goals.prerequisites import HOST_COMPILER, LIBDEVICE, PYTHON_HEADERS, TOOLKIT
from envtriage.diagnosis.advice.goals.toolkits import ToolkitOf
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import BUILD, EVERY_VENDOR, Cause, Fault, Goal, fault_behind
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge.vocabulary import Vendor
from envtriage_parsers import Role, State
from envtriage_parsers.details.installs import is_in_a_build
from envtriage_parsers.libraries import is_pythons_link_name, library_in, maker_of_library, owner_of_header

# Whose each header is, and what has to be installed.
_OTHER_HEADERS: dict[str | None, tuple[str, Goal]] = {
    "python": ("Python's", PYTHON_HEADERS),
    "c": ("the C library's", HOST_COMPILER),
    "c++": ("the C++ library's", prerequisites.CPP_HEADERS),
    "rocm": ("ROCm's", prerequisites.ROCM_HEADERS),
    "oneapi": ("oneAPI's", prerequisites.ONEAPI_INSTALLED),
}


def find(case: Case) -> Iterator[Fault]:
    if _could_use_cuda(case):
        yield from _no_cuda_toolkit(case)
    for sign in case.shown("rocm-not-found"):
        yield _fault(case, sign, "The build finds no ROCm installation.", prerequisites.ROCM_INSTALLED)
    for sign in case.shown("host-compiler-not-found"):
        yield _fault(case, sign, "Something has to be compiled, and no C++ compiler is found.", HOST_COMPILER)
    for sign in () if case.shown("header-not-found") else case.shown("stub-failed-in-embedded-python"):
        summary = "Triton cannot compile its helper. An embedded Python comes without the headers that this needs."
        yield _fault(case, sign, summary, prerequisites.EMBEDDED_HEADERS)
    for sign in case.shown("ninja-not-found"):
        yield _fault(case, sign, "An extension has to be compiled, and ninja is not found.", prerequisites.NINJA)
    for sign in case.shown("link-library-not-found"):
        if is_pythons_link_name(sign.value("library")):
            yield _fault(case, sign, "The linker does not find Python's own library.", PYTHON_HEADERS)
    for sign in case.shown("header-not-found"):
        header = sign.value("header")
        if known := _OTHER_HEADERS.get(owner_of_header(header)):
            whose, goal = known
            yield _fault(case, sign, f"The compiler does not find {whose} header {quote(header)}.", goal)


def _could_use_cuda(case: Case) -> bool:
    """With another maker's GPU no toolkit helps, and a torch without CUDA does not even look for one."""
    is_foreign = case.vendor is not Vendor.NVIDIA or (case.shown("other-hardware") and not case.gpu_vendor)
    return not (is_foreign or case.machine.all("cuda", Role.BUILT_WITH, state=State.ABSENT, owner="torch"))


def _no_cuda_toolkit(case: Case) -> Iterator[Fault]:
    built = case.machine.built_cuda("torch")
    looked_for = (
        one for one in case.shown("nvcc-not-on-path") if not (one.has("goes-on-without") or one.has("supposed-nvcc"))
    )
    for sign in [*case.shown("toolkit-not-found"), *looked_for]:
        if sign.has("toolkit-after-a-colon") and case.platform != "windows":
            summary = "`CUDA_HOME` is set like a search path, with a colon, so no nvcc is found under it."
            yield _fault(case, sign, summary, prerequisites.ONE_CUDA_HOME)
        else:
            summary = "CUDA code has to be compiled, and no toolkit is found. The driver and torch's wheels hold none."
            yield replace(_fault(case, sign, summary, ToolkitOf(built) if built else TOOLKIT), needs_gpu=True)
    for sign in case.shown("header-not-found"):
        if owner_of_header(header := sign.value("header")) == "cuda":
            yield _fault(case, sign, f"The compiler does not find {quote(header)}.", prerequisites.CUDA_HEADERS)
    for sign in case.shown("link-library-not-found"):
        library = library_in(f"lib{sign.value('library').removesuffix('_static')}.so")
        if library and maker_of_library(library.component) == Vendor.NVIDIA.value:
            goal = prerequisites.DRIVER_STUB if library.component == "libcuda" else prerequisites.CUDA_HEADERS
            yield _fault(case, sign, f"The linker does not find {quote('lib' + sign.value('library'))}.", goal)
    for sign in case.shown("development-files-not-found"):
        summary = f"CMake does not find the development files of {quote(sign.value('library'))}."
        yield _fault(case, sign, summary, prerequisites.CUDA_HEADERS)
    for sign in case.shown("libdevice-not-found"):
        yield fault_behind(sign, "XLA compiles for the GPU, and does not find the toolkit's libdevice.", LIBDEVICE)


def _failed_builds(case: Case) -> list[Sign]:
    """The errors of a build that give no reason of their own."""
    general = [sign for sign in case.errors if sign.kind == "exception" and is_in_a_build(sign)]
    return [
        *case.shown("compile-failed"),
        *(s for s in general if not s.is_failed_import),
    ]


def _fault(case: Case, sign: Sign, summary: str, goal: Goal) -> Fault:
    if sign.kind == "nvcc-not-on-path":
        # Scripts look for it on any machine, and a collector prints this line above its report.
        own = None if any(report.whole for report in sign.reading.reports) else sign
        return Fault(summary, goal, [own, *_failed_builds(case)], [sign], area=BUILD, is_routine=True)
    if sign.survived:
        return fault_behind(sign, summary, goal)
    return fault_behind(sign, summary, goal, also=_failed_builds(case), area=BUILD)


CAUSE = Cause(
    id="missing-toolkit",
    meaning="a build or a run-time compile finds no nvcc, `CUDA_HOME`, host compiler or headers",
    why=(
        "Wheels bring the libraries that run GPU code, but not the compilers and headers that make it. Triton, XLA and "
        "torch's extensions also compile while the program runs."
    ),
    raised="a build or a compile stops for want of one of them.",
    silent=(
        "nvcc is merely absent, the program goes on without an optional part, the header is the project's own, torch "
        "is a build without CUDA, or nvcc is wanted beside another maker's GPU."
    ),
    remedy="install what is missing, or use a prebuilt wheel or a `devel` image.",
    vendors=EVERY_VENDOR,
    find=find,
    absorbs=("toolkit-mismatch", "multiple-toolkits"),
)
