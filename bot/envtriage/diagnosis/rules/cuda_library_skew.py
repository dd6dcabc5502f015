"""CUDA's libraries do not fit each other or the framework."""

from collections.abc import Iterator
from itertools import combinations

from envtriage.diagnosis.advice.goals.libraries import NewEnoughLibrary, PinnedWheel
from envtriage.diagnosis.advice.goals.platforms import ONE_COPY_OF_EACH_DLL, PROVIDER_LIBRARIES
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import NVIDIA, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge import releases
from envtriage.diagnosis.queries import loaded, symbols
from envtriage_parsers.details.binaries import is_from_an_extension
from envtriage_parsers.libraries import library_in
from envtriage_parsers.symbols import library_of
from envtriage_parsers.versions import numbers


def find(case: Case) -> Iterator[Fault]:
    for family, sign in _outdated(case):
        summary = f"The copy of {releases.library_title(family)} that is loaded is older than its caller needs."
        if sign.kind == "undefined-symbol" and (release := symbols.first_release_with(sign.value("symbol"))):
            summary += f" The symbol came with {release}."
        yield fault_behind(sign, summary, NewEnoughLibrary(family), *case.machine.wheels_of(family), library=family)
    yield from _halves_of_cublas(case)
    for sign in case.shown("dll-mismatch"):
        file = sign.value("library")
        is_provider = file.lower() == "onnxruntime_providers_cuda.dll"
        if is_provider or library_in(file):
            summary = f"A library that {quote(file)} needs is found in a version that lacks one of its functions."
            yield fault_behind(sign, summary, PROVIDER_LIBRARIES if is_provider else ONE_COPY_OF_EACH_DLL)


def _outdated(case: Case) -> Iterator[tuple[str, Sign]]:
    """The libraries that an error shows to be older than their caller needs."""
    for sign in case.shown("undefined-symbol"):
        family = library_of(sign.value("symbol"))
        if family and not sign.has("from-cudnn-part") and _was_linked(sign):
            yield family, sign
    for sign in case.shown("library-version-not-found"):
        if (library := library_in(sign.value("version"))) and releases.is_library(library.component):
            yield releases.family(library.component), sign
    for sign in case.shown("library-outdated"):
        name = sign.value("name").lower()
        name = "cudart" if name == "cuda" else name
        if releases.is_library(name) and name != "cudnn":
            yield name, sign


def _was_linked(sign: Sign) -> bool:
    """A home-made extension also lacks a symbol when it was not linked, or when the function is its own."""
    is_versioned = sign.has("versioned-symbol")
    return not is_from_an_extension(sign) or is_versioned or sign.value("symbol").startswith(("_", "nccl"))


def _halves_of_cublas(case: Case) -> Iterator[Fault]:
    for files in loaded.files_by_process(case.machine, "cublas"):
        for one, other in combinations(files[:10], 2):
            halves = one.component != other.component and loaded.major_of(one) == loaded.major_of(other)
            if halves and one.version and other.version and numbers(one.version)[:2] != numbers(other.version)[:2]:
                yield Fault(
                    "cuBLAS and cuBLASLt come from different releases.",
                    PinnedWheel("cublas"),
                    explains=[loaded.failure_in(case, "cublas")],
                    evidence=[one, other],
                    is_shown=True,
                    library="cublas",
                    subject="cuBLAS",
                    rows=[loaded.row_of(fact.component, fact) for fact in (one, other)],
                )


CAUSE = Cause(
    id="cuda-library-skew",
    meaning="CUDA's libraries do not fit each other or the framework",
    why="Within a major, a newer cuSPARSE needs a newer nvJitLink, and a newer torch a newer NCCL.",
    raised=(
        "a symbol of nvJitLink, NCCL, cuBLAS or their like is undefined, Windows gives error 127 for one, JAX calls "
        "one outdated, or cuBLAS and cuBLASLt differ."
    ),
    silent="the wheels' numbers merely differ. Each library has its own, and clean installs mix minors.",
    remedy="run without the system's CUDA on the library path, or reinstall the wheel that the framework pins.",
    vendors=NVIDIA,
    find=find,
    absorbs=("pin-violation",),
)
