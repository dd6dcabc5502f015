"""CUDA's libraries are loaded twice, or do not fit each other."""

import re
from collections.abc import Iterator
from itertools import combinations

from envtriage.diagnosis import fixes, releases
from envtriage.diagnosis.case import Case, Sign
from envtriage.diagnosis.findings import Confidence, Finding, Fix, quote
from envtriage.diagnosis.rules import loaded
from envtriage_parsers import Fact, Role
from envtriage_parsers.libraries import library_in
from envtriage_parsers.versions import numbers

_COPIES, _SKEW = "multiple-copies-loaded", "cuda-library-skew"
_SYMBOLS = {
    "nvjitlink": r"_*nvJitLink",
    "nccl": r"p?nccl[A-Z]",
    "cublas": r"cublas|(?:free|init)_gemm_select",
    "cusparse": r"cusparse",
    "cusolver": r"cusolver",
    "cufft": r"cufft",
    "cupti": r"cupti",
    "nvrtc": r"nvrtc",
    "cudart": r"_*cuda[A-Z]",
    "cudnn": r"cudnn[A-Z]",
}


def multiple_copies_loaded(case: Case) -> Iterator[Finding]:
    for family in loaded.families(case.machine):
        for files in loaded.files_by_process(case.machine, family):
            for one, other in combinations(files[:40], 2):
                if one.component == other.component and one.path != other.path:
                    yield _two_copies(case, one, other)
    if sign := case.first("several-runtimes"):
        summary = f"One process has loaded both {quote(sign.value('first'))} and {quote(sign.value('second'))}."
        fix = Fix("Install every package for one CUDA major, and take the other major's toolkit off the library path.")
        yield case.finding(_COPIES, case.weigh(sign), summary, [sign], fix)


def _two_copies(case: Case, one: Fact, other: Fact) -> Finding:
    majors = {loaded.major_of(one), loaded.major_of(other)}
    if loaded.is_vendored(one) or loaded.is_vendored(other) or len(majors - {None}) > 1:
        confidence = Confidence.NOTE
    else:
        # With only the folders known, these may be two majors. Unlike the runtime's, two of cuDNN are rare.
        confidence = Confidence.CONFIRMED if None not in majors or one.component == "cudnn" else Confidence.NOTE
    title = releases.library_title(one.component)
    rows = [loaded.row_of("Loaded", fact, at_fault=not loaded.in_wheel(fact)) for fact in (one, other)]
    fix = Fix("Remove one of the two, or take its folder off the library path.")
    summary = f"One process has loaded two copies of {title}."
    return case.finding(_COPIES, confidence, summary, [one, other], fix, title, rows)


def outdated_libraries(case: Case) -> Iterator[tuple[str, Sign]]:
    """The libraries that an error shows to be older than their caller needs."""
    for sign in case.shown("undefined-symbol"):
        family = next((name for name, prefix in _SYMBOLS.items() if re.match(prefix, sign.value("symbol"))), None)
        if family and not re.search(r"libcudnn_\w+\.so", sign.line) and _was_linked(sign):
            yield family, sign
    for sign in case.shown("library-version-not-found"):
        if (library := library_in(sign.value("version"))) and releases.is_library(library.component):
            yield releases.family(library.component), sign
    for sign in case.shown("library-outdated"):
        name = {"cuda": "cudart"}.get(sign.value("name").lower(), sign.value("name").lower())
        if releases.is_library(name) and name != "cudnn":
            yield name, sign


def _was_linked(sign: Sign) -> bool:
    """A home-made extension also lacks a symbol when it was not linked, or when the function is its own."""
    caller = sign.line.partition("undefined symbol")[0]
    is_extension = re.search(r"\.so\b", caller) and not re.search(r"\blib[\w-]+\.so|/jaxlib/|/tensorflow/", caller)
    return not is_extension or "version lib" in sign.line or sign.value("symbol").startswith(("_", "nccl"))


def cuda_library_skew(case: Case) -> Iterator[Finding]:
    for family, sign in outdated_libraries(case):
        title = releases.library_title(family)
        summary = f"The copy of {title} that is loaded is older than its caller needs."
        if case.machine.all(family, Role.LOADED) or case.platform == "windows":
            fix = fixes.restore_library(case, family)
        else:
            text = (
                "Either its wheel was replaced, which `pip check` shows, or a system copy is found before it."
                " To test the latter, run once with:"
            )
            fix = Fix(text, fixes.run_without(case, "LD_LIBRARY_PATH"))
        yield case.finding(_SKEW, case.weigh(sign), summary, [sign, *case.machine.wheels_of(family)], fix, title)
    yield from _halves_of_cublas(case)


def _halves_of_cublas(case: Case) -> Iterator[Finding]:
    for files in loaded.files_by_process(case.machine, "cublas"):
        for one, other in combinations(files[:10], 2):
            halves = one.component != other.component and loaded.major_of(one) == loaded.major_of(other)
            if halves and one.version and other.version and numbers(one.version)[:2] != numbers(other.version)[:2]:
                summary = "cuBLAS and cuBLASLt come from different releases."
                rows = [loaded.row_of(fact.component, fact) for fact in (one, other)]
                fix = fixes.restore_library(case, "cublas")
                yield case.finding(_SKEW, case.weigh_fact("kernel"), summary, [one, other], fix, "cuBLAS", rows)
