"""The toolkit that compiles does not fit the framework or the host compiler."""

from collections.abc import Iterator

from envtriage.diagnosis.advice.goals import prerequisites
from envtriage.diagnosis.advice.goals.toolkits import AssemblerOfTheToolkit, HostCompilerUpTo, ToolkitOf
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import NVIDIA, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge import hardware
from envtriage.diagnosis.knowledge.vocabulary import Version
from envtriage_parsers import Role

_FIRST_COMPATIBLE_MAJOR = 11


def find(case: Case) -> Iterator[Fault]:
    machine = case.machine
    toolkit, built = machine.toolkit(), machine.built_cuda("torch")
    for sign in case.shown("toolkit-refused"):
        yield _differs(sign, sign.version("nvcc") or toolkit, sign.version("torch") or built)
    torch = machine.version("torch")
    # Whoever builds torch itself has no released torch to fit.
    if toolkit and built and toolkit.major != built.major and torch and torch.release and not case.shown("out-of-room"):
        yield from (_differs(sign, toolkit, built) for sign in case.shown("nvcc-failed"))
    for sign in case.shown("host-compiler-refused"):
        nvcc = sign.version("nvcc") or toolkit
        highest = int(sign.value("highest") or 0) or (hardware.highest_gcc(nvcc.text) if nvcc else None)
        summary = "The host compiler is too new for this CUDA toolkit."
        yield fault_behind(sign, summary, HostCompilerUpTo(highest), toolkit, *machine.all("gcc")[:1])
    for sign in case.shown("host-headers-refused"):
        gcc = int(sign.value("gcc") or 0)
        summary = "The host compiler's headers are too new for this CUDA toolkit."
        yield fault_behind(sign, summary, HostCompilerUpTo(gcc - 1 if gcc else None), toolkit)
    for sign in case.shown("libc-headers-refused"):
        summary = "The system's C library is too new for this CUDA toolkit."
        yield fault_behind(sign, summary, prerequisites.TOOLKIT_FOR_THIS_SYSTEM, toolkit, also=_failed_builds(case))
    for sign in case.shown("host-compiler-too-old"):
        summary = f"torch's headers need GCC {quote(sign.value('lowest'))} or later, but the build uses an older one."
        yield fault_behind(sign, summary, prerequisites.NEWER_HOST_COMPILER, also=_failed_builds(case))
    yield from _not_in_the_toolkit(case, toolkit, built)
    yield from _compiled_with_another_minor(case)
    for sign in () if case.shown("ptx-too-new") else case.shown("assembler-too-old"):
        summary = "The ptxas that runs belongs to an older CUDA toolkit than the compiler that feeds it."
        yield fault_behind(sign, summary, AssemblerOfTheToolkit())
    for sign in case.shown("toolkit-too-old"):
        needed = Version(sign.value("needed"))
        summary = f"The build needs CUDA {quote(needed)} or later, but finds an older nvcc."
        goal = ToolkitOf(built if built and not built.is_older_than(needed) else needed)
        yield fault_behind(sign, summary, goal, toolkit)


def _failed_builds(case: Case) -> list[Sign]:
    return case.shown("nvcc-failed", "compile-failed")


def _not_in_the_toolkit(case: Case, toolkit: Version | None, built: Version | None) -> Iterator[Fault]:
    is_behind_torch = toolkit and built and toolkit.is_older_than(built)
    for sign in case.shown("option-not-in-toolkit"):
        summary = "The nvcc that the build finds is too old for the options that it is given."
        goal = ToolkitOf(built) if is_behind_torch else prerequisites.NEWER_TOOLKIT
        yield fault_behind(sign, summary, goal, toolkit, also=_failed_builds(case))
    for sign in case.shown("name-not-in-toolkit"):
        summary = f"The code uses {quote(sign.value('name'))}, which the CUDA headers that the build finds do not have."
        goal = ToolkitOf(built) if is_behind_torch else prerequisites.TOOLKIT_OF_THE_PROJECT
        yield fault_behind(sign, summary, goal, toolkit, also=_failed_builds(case))


def _compiled_with_another_minor(case: Case) -> Iterator[Fault]:
    """Before CUDA 11, each minor had a runtime of its own, and one's kernels are unknown to the other."""
    machine = case.machine
    torch = machine.built_cuda("torch")
    for fact in machine.all("cuda", Role.BUILT_WITH):
        nvcc = Version(fact.version or "", fact)
        if (
            torch
            and fact.version
            and nvcc.major == torch.major < _FIRST_COMPATIBLE_MAJOR
            and nvcc.series != torch.series
        ):
            summary = f"{quote(fact.owner)} was compiled with CUDA {quote(nvcc)}, but torch with {quote(torch)}."
            yield Fault(summary, ToolkitOf(torch), case.shown("kernel-hint"), [nvcc, torch])


def _differs(sign: Sign, nvcc: Version | None, torch: Version | None) -> Fault:
    used = f"the nvcc of CUDA {quote(nvcc)}" if nvcc else "another toolkit's nvcc"
    summary = f"The build uses {used}, but your torch is built with {f'CUDA {quote(torch)}' if torch else 'another'}."
    return fault_behind(sign, summary, ToolkitOf(torch), nvcc, torch)


CAUSE = Cause(
    id="toolkit-mismatch",
    meaning="the toolkit that compiles does not fit the framework or the host compiler",
    why="An extension must be compiled with the CUDA major that torch was built with, and each nvcc has a highest GCC.",
    raised=(
        "a build refuses its nvcc or host compiler, uses an option or a name that this toolkit lacks, or fails with "
        "an nvcc of another major than torch's."
    ),
    silent="nothing is being compiled. In half of all working environments, nvcc differs from torch's CUDA.",
    remedy="point `CUDA_HOME` and `PATH` at the toolkit that matches.",
    vendors=NVIDIA,
    find=find,
    absorbs=("multiple-toolkits", "unsupported-gpu-arch"),
)
