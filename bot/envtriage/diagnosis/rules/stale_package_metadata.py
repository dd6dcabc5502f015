"""The metadata names one version, and the files are another."""

from collections.abc import Iterator

from envtriage.diagnosis.advice.goals.installs import FilesAsRecorded, OneRecord
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.faults import EVERY_VENDOR, NOTHING, Area, Breaks, Cause, Fault
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.queries import imports
from envtriage_parsers import Fact, Role
from envtriage_parsers.traits import Trait
from envtriage_parsers.versions import numbers


def find(case: Case) -> Iterator[Fault]:
    machine = case.machine
    for imported, installed in imports.with_metadata(machine):
        if installed and imports.differ(machine, imported, installed):
            name, recorded = installed.component, installed.version or ""
            yield Fault(
                f"{quote(name)} {quote(imported.version)} is imported, but its metadata says {quote(recorded)}.",
                FilesAsRecorded(name, recorded),
                explains=[case.failed_import_of(name)],
                evidence=[imported, installed],
                breaks=Breaks(import_of=name) if machine.has_report_that(Trait.ONE_INTERPRETER) else NOTHING,
                area=Area(import_of=name),
                subject=name,
                rows=imports.rows(imported, installed),
            )
    for name in dict.fromkeys(fact.component for fact in machine.facts if _is_record(fact)):
        if fault := _two_records(case, name):
            yield fault


def _is_record(fact: Fact) -> bool:
    return bool((fact.path or fact.via == "dist-info") and fact.version)


def _two_records(case: Case, name: str) -> Fault | None:
    records = list(filter(_is_record, case.machine.all(name, Role.INSTALLED)))
    other = next((f for f in records if f.path == records[0].path and f.version != records[0].version), None)
    if not other:
        return None
    newest = max((fact.version or "" for fact in records), key=numbers)
    return Fault(
        f"{quote(name)} has metadata for both {quote(records[0].version)} and {quote(other.version)}.",
        OneRecord(name, case.machine.version_of(name) or newest, len(records)),
        explains=[case.failed_import_of(name)],
        evidence=[records[0], other],
        breaks=Breaks(import_of=name),
    )


CAUSE = Cause(
    id="stale-package-metadata",
    meaning="the metadata names one version, and the files are another",
    why="An interrupted install, or files copied over a package, leave `pip list` saying what is no longer true.",
    raised=(
        "one interpreter imports another version than its metadata gives, or one folder has two records of a package."
    ),
    silent="only the `+cu` suffix differs, or the list may come from another environment's pip or conda.",
    remedy="uninstall until pip finds nothing, then install once.",
    vendors=EVERY_VENDOR,
    find=find,
)
