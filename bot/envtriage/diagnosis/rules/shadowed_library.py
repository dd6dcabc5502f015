"""A copy that is found earlier displaces the intended one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from envtriage.diagnosis.advice.goals.libraries import IntrudersOutOfReach, OneTorch
from envtriage.diagnosis.advice.goals.platforms import ONE_COPY_OF_EACH_DLL, WITHOUT_ONEAPI
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.faults import EVERY_VENDOR, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import Row, quote
from envtriage.diagnosis.knowledge import releases
from envtriage.diagnosis.knowledge.vocabulary import version_in
from envtriage.diagnosis.queries import absences, loaded, symbols
from envtriage_parsers import Fact, Role
from envtriage_parsers.details.binaries import is_linked_to_a_wheel_of_nvidias
from envtriage_parsers.libraries import library_in
from envtriage_parsers.versions import agree

_VARIABLES = ("LD_PRELOAD", "LD_LIBRARY_PATH", "PYTHONPATH", "PATH")


def find(case: Case) -> Iterator[Fault]:
    """torch's own libraries fit each other, unless one of them came from another install."""
    for sign in case.shown("undefined-symbol"):
        # In a checkout, they may be left from an earlier build.
        if (
            sign.has("from-torch-library")
            and sign.has("from-installed-package")
            and symbols.framework_of(sign) == "torch"
        ):
            yield fault_behind(sign, "One of torch's libraries is loaded from another torch install.", OneTorch())
    for sign in case.shown("dll-mismatch"):
        file = sign.value("library")
        if absences.loading_package(sign) == "torch" and not library_in(file):
            summary = (
                f"A DLL that torch's {quote(file)} needs is loaded in another version than the one that it came with."
            )
            yield fault_behind(sign, summary, ONE_COPY_OF_EACH_DLL)
    for sign in case.shown("library-version-not-found", "undefined-symbol"):
        if sign.has("from-intel-runtime"):
            yield fault_behind(sign, "Parts of Intel's runtime come from two oneAPI releases.", WITHOUT_ONEAPI)


def find_behind(case: Case, harms: Sequence[Fault]) -> Iterator[Fault]:
    """A copy from elsewhere is no fault by itself."""
    displaced = {family: found for family in loaded.families(case.machine) if (found := _intruders(case, family))}
    led_there = (fact for intruders in displaced.values() for fact in intruders if _variable_behind(case, fact))
    folders = list(dict.fromkeys(map(loaded.folder_of, led_there)))
    for family, intruders in displaced.items():
        for harm in (*(harm for harm in harms if harm.library == family), None):
            yield _displaced(case, family, intruders, harm, folders)


def _intruders(case: Case, family: str) -> list[Fact]:
    """The files from outside that stand in for a wheel's, and are not known to be the same release."""
    machine = case.machine
    files = [
        fact
        for component in machine.components
        if releases.family(component) == family
        for fact in machine.all(component, Role.LOADED) or machine.all(component, Role.WOULD_LOAD)
        if fact.path and not loaded.is_vendored(fact)
    ]
    own = [fact for fact in (*files, *machine.all(family, Role.ON_DISK)) if not _is_outside(fact)]
    from_wheels = _are_called_by_a_wheel(case, files)
    majors = {loaded.major_of(fact) for fact in own} - {None}
    outside = [fact for fact in files if _is_outside(fact) and (not majors or loaded.major_of(fact) in {None, *majors})]
    intended = [*machine.wheels_of(family)[:1], *(fact for fact in own if fact.version)][:1]
    differing = [fact for fact in outside if not any(loaded.are_one_release(machine, fact, one) for one in intended)]
    return differing if own or intended or from_wheels else []


def _is_outside(fact: Fact) -> bool:
    """Another environment's wheel is outside too, when a variable brought it in."""
    return not loaded.in_wheel(fact) or (fact.via == "PYTHONPATH" and fact.role is Role.LOADED)


def _are_called_by_a_wheel(case: Case, files: list[Fact]) -> bool:
    """Whether a trace of the loader or an error shows that one of NVIDIA's wheels asks for these files."""
    machine = case.machine
    is_traced = any(is_linked_to_a_wheel_of_nvidias(machine.readings[machine.source_of(f)], f.line) for f in files[:3])
    return is_traced or bool(files and any(sign.has("from-nvidia-wheel") for sign in case.shown("undefined-symbol")))


def _displaced(case: Case, family: str, intruders: list[Fact], harm: Fault | None, folders: list[str]) -> Fault:
    machine, title = case.machine, releases.library_title(family)
    # A copy that a variable brought in takes its missing parts from wherever the loader finds them.
    intruders = [fact for fact in intruders if _variable_behind(case, fact)] or intruders
    intruder = next((fact for fact in intruders if fact.version), intruders[0])
    variable, folder = _variable_behind(case, intruder), quote(loaded.folder_of(intruder))
    refused = harm.refused if harm else None
    version = version_in(intruder.version) or refused
    is_the_refused = refused and version and agree(refused.text, version.text)
    wheel = next(iter(machine.wheels_of(family)), None)
    own = next((f for f in machine.all(family, Role.LOADED, Role.ON_DISK) if f.path and not _is_outside(f)), None)

    through = f", through {quote(variable)}" if variable else ""
    rows = [Row("Loaded", version.text if version else None, folder + through, at_fault=True)]
    if wheel or own:
        rows.append(Row("Installed", wheel.version if wheel else None, quote(loaded.folder_of(own)) if own else ""))
    what = f"Part of {title}" if intruder.component.startswith("cudnn_") else f"A copy of {title}"
    summary = (
        harm.summary if harm and is_the_refused else f"{what} in {folder} displaces the one that your packages brought."
    )
    goal = IntrudersOutOfReach(intruders, variable, folders, own)
    evidence = [intruder, own or wheel, machine.variable(variable or "")]
    if harm:
        return replace(harm, summary=summary, goal=goal, evidence=evidence, subject=title, rows=rows)
    failure = case.first("wheel-library-not-found", "cudnn-not-found") or loaded.failure_in(case, family)
    return Fault(summary, goal, [failure], evidence, is_shown=True, needs_gpu=True, subject=title, rows=rows)


def _variable_behind(case: Case, fact: Fact) -> str | None:
    if fact.via:
        return fact.via if fact.via in _VARIABLES else None
    picked = (other for other in case.machine.all(fact.component, Role.WOULD_LOAD) if other.via in _VARIABLES)
    on_path = loaded.folder_of(fact) in (entry.rstrip("/") for entry in case.entries_of("LD_LIBRARY_PATH"))
    return "LD_LIBRARY_PATH" if on_path or any(loaded.folder_of(o) == loaded.folder_of(fact) for o in picked) else None


CAUSE = Cause(
    id="shadowed-library",
    meaning="a copy that is found earlier displaces the intended one",
    why=(
        "`LD_PRELOAD`, `LD_LIBRARY_PATH` and the system's folders can all win over the libraries that came with a "
        "framework's wheels."
    ),
    raised=(
        "a file from elsewhere is loaded in place of a wheel's, and is refused or is behind the failure; it is "
        "another release, in a report that stands alone and shows no successful run; or Windows gives error 127 for "
        "one of torch's own DLLs."
    ),
    silent=(
        "the variable is merely set, the other copy is the same release for the same CUDA, the program works, or "
        "its error is of another kind."
    ),
    remedy="take that folder off the variable. Keep its other entries: clusters find their driver through them.",
    vendors=EVERY_VENDOR,
    find=find,
    find_behind=find_behind,
    absorbs=(
        "cudnn-runtime-mismatch",
        "mixed-sublibraries",
        "multiple-copies-loaded",
        "cuda-library-skew",
        "missing-library",
        "extension-abi-mismatch",
    ),
)
