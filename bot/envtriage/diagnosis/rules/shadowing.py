"""A copy that is found earlier displaces the one that the framework came with."""

from collections.abc import Iterator
from dataclasses import replace

from envtriage.diagnosis import fixes, releases
from envtriage.diagnosis.case import Case, Ground
from envtriage.diagnosis.findings import Confidence, Finding, Fix, Row, quote
from envtriage.diagnosis.rules import copies, cudnn, loaded
from envtriage.diagnosis.rules.abi import TORCH_SYMBOL, is_torch_itself
from envtriage_parsers import Fact, Role
from envtriage_parsers.versions import numbers

_CAUSE = "shadowed-library"
_VARIABLES = ("LD_PRELOAD", "LD_LIBRARY_PATH", "PYTHONPATH", "PATH")


def shadowed_library(case: Case) -> Iterator[Finding]:
    """A copy from elsewhere is no fault by itself, so this needs the harm that another rule has found."""
    displaced = [(family, found) for family in loaded.families(case.machine) if (found := _intruders(case, family))]
    rules = (
        cudnn.cudnn_runtime_mismatch,
        cudnn.mixed_sublibraries,
        copies.cuda_library_skew,
        copies.multiple_copies_loaded,
    )
    harms = [finding for rule in rules for finding in rule(case) if finding.suspected] if displaced else []
    folders = [loaded.folder_of(fact) for _, intruders in displaced for fact in intruders]
    for family, intruders in displaced:
        harm = next((finding for finding in harms if finding.subject == releases.library_title(family)), None)
        yield _displaced(case, family, intruders, harm, folders)
    yield from _another_torch(case)


def _intruders(case: Case, family: str) -> list[Fact]:
    """Files from outside that stand in for a wheel's."""
    machine = case.machine
    files = [
        fact
        for component in machine.components
        if releases.family(component) == family
        for fact in machine.all(component, Role.LOADED) or machine.all(component, Role.WOULD_LOAD)
        if fact.path and not loaded.is_vendored(fact)
    ]
    own = [fact for fact in (*files, *machine.all(family, Role.ON_DISK)) if not _is_outside(fact)]
    wheels = machine.wheels_of(family)
    from_wheels = any("-packages/" in line and "/nvidia/" in line for line in _trace_lines(case, files))
    majors = {loaded.major_of(fact) for fact in own} - {None}
    outside = [fact for fact in files if _is_outside(fact) and (not majors or loaded.major_of(fact) in {None, *majors})]
    return outside if own or wheels or from_wheels else []


def _is_outside(fact: Fact) -> bool:
    """Another environment's wheel is outside too, when a variable brought it in."""
    return not loaded.in_wheel(fact) or (fact.via == "PYTHONPATH" and fact.role is Role.LOADED)


def _trace_lines(case: Case, files: list[Fact]) -> list[str]:
    """In a pasted loader trace, the caller is named a few lines above the file."""
    return [
        line
        for fact in files[:3]
        for line in case.machine.readings[case.machine.sources[fact]].lines[max(fact.line - 12, 0) : fact.line]
        if line.startswith(("ldd ", "$ ldd ")) or "needed by" in line
    ] + [sign.line for sign in case.shown("undefined-symbol") if files]


def _displaced(case: Case, family: str, intruders: list[Fact], harm: Finding | None, folders: list[str]) -> Finding:
    machine, title = case.machine, releases.library_title(family)
    intruder = next((fact for fact in intruders if fact.version), intruders[0])
    variable = _variable_behind(case, intruder)
    reported = (fact.version for fact in machine.all(family, Role.LOADED) if not fact.path)
    version = intruder.version or (next(reported, None) if harm and harm.cause == "cudnn-runtime-mismatch" else None)
    wheel = next(iter(machine.wheels_of(family)), None)
    own = next((f for f in machine.all(family, Role.LOADED, Role.ON_DISK) if f.path and not _is_outside(f)), None)

    is_older = wheel and version and numbers(version)[:2] < numbers(wheel.version)[:2]
    failure = case.first("wheel-library-not-found", "library-failure", "cudnn-not-found")
    if harm:
        confidence = harm.confidence
    elif failure or (is_older and family != "cudart"):
        confidence = case.weigh_fact("kernel", failure)
    else:
        confidence = Confidence.NOTE
    if harm and harm.cause == "cudnn-runtime-mismatch":
        summary = harm.summary
    else:
        what = f"Part of {title}" if intruder.component.startswith("cudnn_") else f"A copy of {title}"
        summary = f"{what} in {quote(loaded.folder_of(intruder))} displaces the one that your packages brought."

    through = f", through {quote(variable)}" if variable else ""
    rows = [Row("Loaded", version, quote(loaded.folder_of(intruder)) + through, at_fault=True)]
    if wheel or own:
        rows.append(Row("Installed", wheel.version if wheel else None, quote(loaded.folder_of(own)) if own else ""))
    grounds: list[Ground] = [intruder, own or wheel, machine.variable(variable or ""), None if harm else failure]
    finding = case.finding(_CAUSE, confidence, summary, grounds, _fix(case, intruders, variable, folders), title, rows)
    evidence = (*(harm.evidence[:1] if harm else ()), *finding.evidence)
    return replace(finding, evidence=tuple({(item.source, item.line): item for item in evidence}.values()))


def _variable_behind(case: Case, fact: Fact) -> str | None:
    if fact.via:
        return fact.via if fact.via in _VARIABLES else None
    picked = (other for other in case.machine.all(fact.component, Role.WOULD_LOAD) if other.via in _VARIABLES)
    on_path = loaded.folder_of(fact) in (entry.rstrip("/") for entry in fixes.entries_of(case, "LD_LIBRARY_PATH"))
    return "LD_LIBRARY_PATH" if on_path or any(loaded.folder_of(o) == loaded.folder_of(fact) for o in picked) else None


def _fix(case: Case, intruders: list[Fact], variable: str | None, folders: list[str]) -> Fix:
    if variable == "LD_PRELOAD":
        commands = fixes.run_without(case, variable, *(fact.path or "" for fact in intruders))
        return Fix("To test this, run your program once without preloading it:", commands)
    if variable:
        if variable == "PYTHONPATH":
            folders = [folder.rpartition("/nvidia/")[0] for folder in folders]
        text = "To test this, run your program once without that folder on the path:"
        return Fix(text, fixes.run_without(case, variable, *folders))
    where = quote(loaded.folder_of(intruders[0]))
    return Fix(f"Take {where} off the loader's search path, or update its copy to what your packages brought.")


def _another_torch(case: Case) -> Iterator[Finding]:
    """torch's own libraries fit each other, unless one of them came from another install."""
    for sign in case.shown("undefined-symbol"):
        # In a checkout, they may be left from an earlier build.
        if is_torch_itself(sign) and "-packages/" in sign.line and TORCH_SYMBOL.match(sign.value("symbol")):
            summary = "One of torch's libraries is loaded from another torch install."
            text = "A libtorch or another environment is probably on the path. To test this, run once with:"
            yield case.finding(
                _CAUSE, case.weigh(sign), summary, [sign], Fix(text, fixes.run_without(case, "LD_LIBRARY_PATH"))
            )
