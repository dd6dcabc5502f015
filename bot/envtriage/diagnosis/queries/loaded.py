"""Questions about loaded files that several rules ask."""

from collections import defaultdict

from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.machine import FRAMEWORKS, Machine
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.findings import Row, quote
from envtriage.diagnosis.knowledge import releases
from envtriage.diagnosis.knowledge.vocabulary import Requirement
from envtriage_parsers import Fact, Role, paths
from envtriage_parsers.libraries import library_in
from envtriage_parsers.model import NO_PACKAGE
from envtriage_parsers.versions import agree, numbers


def folder_of(fact: Fact) -> str:
    return paths.folder_of(fact.path or "")


def in_wheel(fact: Fact) -> bool:
    if fact.package:
        return fact.package != NO_PACKAGE
    return paths.is_installed(fact.path or "")


def is_vendored(fact: Fact) -> bool:
    """auditwheel gives a copy a name of its own, so that it displaces nothing."""
    return paths.is_renamed_copy(fact.path or "")


def major_of(fact: Fact) -> int | None:
    """The number that decides whether two files have one soname."""
    library = library_in(fact.path or "")
    if known := numbers(library and library.number) or numbers(fact.version):
        return known[0]
    return paths.cuda_major_in(fact.path or "") if fact.component in ("cudart", "cublas", "nvrtc") else None


def files_by_process(machine: Machine, family: str) -> list[list[Fact]]:
    """The files of one library that each process has loaded."""
    grouped: dict[str | None, list[Fact]] = defaultdict(list)
    for component in machine.components:
        if releases.family(component) == family:
            for fact in machine.all(component, Role.LOADED):
                if fact.path and fact.process:
                    grouped[fact.process].append(fact)
    return list(grouped.values())


def families(machine: Machine) -> list[str]:
    return list(dict.fromkeys(releases.family(name) for name in machine.components if releases.has_title(name)))


def row_of(label: str, fact: Fact, *, at_fault: bool = False) -> Row:
    through = f", through {quote(fact.via)}" if fact.via and fact.via.isupper() and "_" in fact.via else ""
    return Row(label, fact.version, quote(folder_of(fact)) + through if fact.path else "", at_fault)


def pin_on(machine: Machine, library: str) -> Requirement | None:
    """A framework's requirement on the wheel that holds this library."""
    if not releases.is_library(library):
        return None
    names = [name for name in machine.components if releases.is_wheel_of(library, name)]
    pins = [pin for name in names for pin in machine.requirements_on(name)]
    return min(pins, key=lambda pin: (pin.owner != "torch", pin.owner not in FRAMEWORKS), default=None)


def are_one_release(machine: Machine, one: Fact, other: Fact) -> bool:
    """Whether two copies of a library are the same release, for the same CUDA."""
    if not (one.version and other.version and agree(one.version, other.version) and len(numbers(one.version)) > 1):
        return False
    built = machine.all("cuda", Role.BUILT_WITH, owner=releases.family(one.component))
    torch = machine.built_cuda("torch")
    majors = {*(numbers(fact.version)[:1] for fact in built), *([torch.numbers[:1]] if torch and built else [])}
    folders = {paths.cuda_major_in(fact.path or "") for fact in (one, other)} - {None}
    # One release of cuDNN has the same file names for each CUDA, and its builds do not mix.
    is_cuda_known = bool(built) or releases.family(one.component) != "cudnn"
    return is_cuda_known and len(majors) < 2 and len(folders) < 2


def failure_in(case: Case, library: str) -> Sign | None:
    """A failure of GPU code that an unfit copy of this library may be behind."""
    # A collective fails for the network or the launch as often as for a version.
    signs = () if library in ("nccl", "rccl") else case.shown("library-failure")
    own = (sign for sign in signs if not sign.survived and not sign.has("gpu-at-work"))
    # cuDNN calls the others, and they call the runtime.
    unrelated = ("cublas", "cusolver", "cusparse", "cufft") if library == "cudnn" else ()
    return next((sign for sign in own if sign.part("library-at-fault").lower() not in unrelated), None)
