"""What is imported is not what is installed."""

import re
from collections.abc import Iterator

from envtriage.diagnosis import fixes, releases
from envtriage.diagnosis.case import Case, Ground, Sign
from envtriage.diagnosis.findings import Confidence, Finding, Fix, Row, quote
from envtriage.diagnosis.machine import Machine, agree
from envtriage.diagnosis.rules import loaded
from envtriage.diagnosis.rules.duplicates import distributions_of
from envtriage_parsers import Fact, Role, State
from envtriage_parsers.model import NO_PACKAGE
from envtriage_parsers.versions import numbers

_SHADOWED, _STALE = "shadowed-package", "stale-package-metadata"
_IMPORT_NAMES = (
    "torch",
    "torchvision",
    "tensorflow",
    "jax",
    "paddle",
    "cupy",
    "cuda",
    "cudnn",
    "triton",
    "vllm",
    "numpy",
)
# These ask one interpreter for both the import and the metadata. The others run whichever pip is on PATH.
_ONE_INTERPRETER = ("envtriage-collect-env", "cudnn-collect-env", "flashinfer-collect-env")


def _imports(machine: Machine) -> Iterator[tuple[Fact, Fact | None]]:
    """Each imported package, beside its metadata."""
    for name in machine.components:
        if not releases.is_library(name) and name not in ("libcuda", "python", "driver", "cuda") and name[0] != "$":
            for fact in (*machine.all(name, Role.LOADED), *machine.all(name, Role.LOADED, state=State.FAILED))[:1]:
                names = distributions_of(machine, name)
                yield fact, next((found for other in names if (found := machine.one(other, Role.INSTALLED))), None)


def _differ(machine: Machine, imported: Fact, installed: Fact | None) -> bool:
    if not (installed and imported.version and installed.version) or agree(imported.version, installed.version):
        return False
    cut = machine.may_be_cut(installed) and imported.version.startswith(installed.version)
    return numbers(imported.version)[:3] != numbers(installed.version)[:3] and not cut


def _weigh_difference(case: Case, name: str) -> Confidence:
    error = case.failure_naming(name)
    trusted = any(report.format in _ONE_INTERPRETER for report in case.machine.reports)
    return case.weigh_fact("import", error) if trusted or error else Confidence.NOTE


def _rows(imported: Fact, installed: Fact | None) -> list[Row]:
    rows = [Row("Imported", imported.version, quote(imported.path) if imported.path else "", at_fault=True)]
    return (
        [*rows, Row("Installed", installed.version, quote(installed.path) if installed.path else "")]
        if installed
        else []
    )


def shadowed_package(case: Case) -> Iterator[Finding]:
    machine = case.machine
    for imported, installed in _imports(machine):
        failed, differs = imported.state is State.FAILED, _differ(machine, imported, installed)
        if not imported.path or (loaded.in_wheel(imported) and not (imported.via == "PYTHONPATH" and differs)):
            continue
        if failed and imported.package == NO_PACKAGE:
            confidence = Confidence.LIKELY
        elif differs:
            confidence = _weigh_difference(case, imported.component)
        elif installed and imported.package == NO_PACKAGE:
            # A real copy has a version. A script that merely has the name has none.
            confidence = Confidence.NOTE if imported.version else case.weigh_fact("import")
        else:
            continue
        summary = (
            f"{quote(imported.component)} is imported from {quote(imported.path)}, not from the installed package."
        )
        grounds: list[Ground] = [imported, installed, machine.variable("PYTHONPATH")]
        rows = _rows(imported, installed)
        yield case.finding(_SHADOWED, confidence, summary, grounds, _unshadow(case, imported), imported.component, rows)
    for sign in case.shown("not-a-package", "half-imported", "source-tree-imported", "compiled-module-missing"):
        if local := _local_copy(case, sign):
            summary = f"{local} is imported in place of the installed package."
            fix = Fix("Run your program from another folder, or rename the file or folder that has the package's name.")
            yield case.finding(_SHADOWED, case.weigh(sign, case.missing_operator), summary, [sign], fix)


def _unshadow(case: Case, imported: Fact) -> Fix:
    entries = fixes.entries_of(case, "PYTHONPATH")
    offenders = [entry for entry in entries if (imported.path or "").startswith(entry.rstrip("/\\"))]
    if offenders or imported.via == "PYTHONPATH":
        text = "To test this, run your program once without that folder on PYTHONPATH:"
        return Fix(text, fixes.run_without(case, "PYTHONPATH", *offenders))
    script = re.fullmatch(r"([/~](?:.*/)?)((?!__init__)\w+\.py)", imported.path or "")
    if script:
        return Fix(
            "Rename your file:", (f"mv {fixes.sh_path(script[0])} {fixes.sh_path(f'{script[1]}my_{script[2]}')}",)
        )
    return Fix("Rename that file or folder, run your program from elsewhere, or rebuild and reinstall that checkout.")


def _local_copy(case: Case, sign: Sign) -> str | None:
    name = sign.value("package").lower()
    outside = [frame for frame in sign.frames() if not re.search(r"(?:site|dist)-packages/", frame)]
    if sign.kind == "source-tree-imported":
        return f"The source folder of {quote(name)}"
    if sign.kind == "compiled-module-missing":
        checkout = next((frame for frame in outside[::-1] if f"/{name}/" in frame), None)
        if checkout:
            return f"The checkout at {quote(checkout.rpartition(f'/{name}/')[0])}, without its compiled part,"
        # Every wheel for a working CUDA machine has the compiled part. A mere warning is what developers see daily.
        is_cuda_wheel = case.machine.gpu_works and case.machine.accelerator == "cuda" and case.shell == "sh"
        counts = is_cuda_wheel and not sign.frames() and (not sign.survived or case.missing_operator)
        return f"A checkout of {quote(name)} without its compiled part" if counts else None
    if name not in _IMPORT_NAMES:
        return None
    named = re.findall(r"\(([^()]{1,400}\.py)\)", sign.line.replace("\\", "/"))
    files = [*outside, *(path for path in named if "-packages/" not in path)]
    script = next((path for path in files if path.rpartition("/")[2] == f"{name}.py"), None)
    return quote(script) if script else f"A file named {quote(f'{name}.py')}" if sign.kind == "not-a-package" else None


def stale_package_metadata(case: Case) -> Iterator[Finding]:
    machine = case.machine
    for imported, installed in _imports(machine):
        if installed and _differ(machine, imported, installed):
            name = installed.component
            recorded = quote(installed.version)
            summary = f"{quote(name)} {quote(imported.version)} is imported, but its metadata says {recorded}."
            fix = Fix(
                "Put back the files that the metadata describes:", fixes.reinstall(f"{name}=={installed.version}")
            )
            confidence = _weigh_difference(case, name)
            yield case.finding(
                _STALE, confidence, summary, [imported, installed], fix, name, _rows(imported, installed)
            )
    for name in machine.components:
        records = [
            fact
            for fact in machine.all(name, Role.INSTALLED)
            if fact.version and (fact.path or fact.via == "dist-info")
        ]
        other = next(
            (fact for fact in records if fact.path == records[0].path and fact.version != records[0].version), None
        )
        if other:
            summary = f"{quote(name)} has metadata for both {quote(records[0].version)} and {quote(other.version)}."
            newest = max(records, key=lambda fact: numbers(fact.version))
            fix = _clean_reinstall(name, len(records), machine.version_of(name) or newest.version)
            yield case.finding(
                _STALE, case.weigh_fact("import", case.failure_naming(name)), summary, [records[0], other], fix
            )


def _clean_reinstall(name: str, records: int, version: str | None) -> Fix:
    """One uninstall for each record, since pip removes only the first that it finds."""
    uninstalls = fixes.pip("uninstall -y", name) * min(records, 4)
    return Fix("Remove every record, then install once:", (*uninstalls, *fixes.reinstall(f"{name}=={version}")))
