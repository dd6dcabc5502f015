"""Diagnoses the texts of one author: settles which facts and symptoms still count, then runs the rules."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from envtriage.diagnosis import overview
from envtriage.diagnosis.case import COMPLAINTS, TALK, Case, Sign, is_trouble
from envtriage.diagnosis.differences import differences
from envtriage.diagnosis.findings import Finding
from envtriage.diagnosis.grouping import TYPED_FORMATS, machines_at, updated
from envtriage.diagnosis.machine import Machine
from envtriage.diagnosis.rules import conclude
from envtriage.diagnosis.rules.missing import needs_gpu_library
from envtriage_parsers import Reading, Role, Symptom

# Fewer typed versions than this are nothing to judge by.
_ENOUGH_TYPED_FACTS = 3
_MOST_MACHINES = 32


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[Finding, ...]
    """The lead cause first, notes last."""
    machines: tuple[Machine, ...]
    symptoms: tuple[Symptom, ...]
    has_report: bool
    gpu_failure: bool
    """A GPU or loader failure is shown."""
    overview: str
    harmless: tuple[str, ...]
    platform: str | None

    @property
    def suspected(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.suspected)

    @property
    def is_about_a_machine(self) -> bool:
        """Versions in a wish or a passing remark describe no environment."""
        fails = any(map(is_trouble, self.symptoms))
        return (self.has_report or fails) and not any(symptom.kind == "proposal" for symptom in self.symptoms)

    @property
    def needs_report(self) -> bool:
        return self.gpu_failure and not self.suspected and not self.has_report

    @property
    def wants_facts(self) -> bool:
        """There is a suspected cause, but too little is known for an exact fix."""
        formats = {machine.whole.format for machine in self.machines if machine.whole}
        exact = self.suspected and self.suspected[0].fix.commands and formats
        return bool(self.suspected) and not exact and "envtriage-collect-env" not in formats


def diagnose(readings: Sequence[Reading], disabled: Collection[str] = ()) -> Diagnosis:
    """`readings` are oldest first, and the newest report wins."""
    machines: tuple[Machine, ...] = ()
    signs: list[Sign] = []
    for source, reading in enumerate(readings):
        newer = machines_at(readings, source)[-_MOST_MACHINES:]
        said = {symptom.kind for symptom in reading.symptoms}
        # A report from a machine that never had the fault cannot show it gone.
        if "works-elsewhere" in said and "solved" not in said and _are_other_hardware(machines, newer):
            continue
        if len(machines) == len(newer) == 1 and not newer[0].whole:
            newer = (updated(machines[0], newer[0]),)
        elif machines and not any(machine.whole for machine in newer):
            newer = ()
        if newer and "still-fails" not in said:
            signs = _still_counting(signs, machines, newer, is_solved="solved" in said)
        machines = newer or machines
        is_talk = source > 0 and bool(machines) and not any(report.whole for report in reading.reports)
        current = (s for s in _unsolved(reading.symptoms) if source == 0 or s.kind != "proposal")
        signs += (Sign(symptom, source, reading, is_talk and symptom.kind in TALK) for symptom in current)

    cases = [Case(machine, signs) for machine in machines] or [Case(Machine({}, (), (), readings), signs)]
    findings, lead = conclude(cases, disabled)
    return Diagnosis(
        findings=findings,
        machines=machines,
        symptoms=tuple(sign.symptom for sign in signs),
        has_report=any(map(_has_facts, machines)),
        gpu_failure=_shows_gpu_failure(lead),
        overview=overview.overview(lead.machine),
        harmless=tuple(overview.harmless(lead)),
        platform=lead.platform,
    )


def _are_other_hardware(before: Sequence[Machine], after: Sequence[Machine]) -> bool:
    old, new = (
        {(m.platform, m.version_of("driver"), *(gpu.capability for gpu in m.gpus)) for m in machines if m.whole}
        for machines in (before, after)
    )
    return bool(old and new) and not old & new


def _unsolved(symptoms: Sequence[Symptom]) -> Sequence[Symptom]:
    """In "I got A, fixed that, and now get B", A is history. Without a B, it is what the issue is about."""
    solved = next((symptom.line for symptom in symptoms if symptom.kind == "solved"), 0)
    if not solved or any(symptom.kind == "still-fails" for symptom in symptoms):
        return symptoms
    errors = (symptom for symptom in symptoms if is_trouble(symptom) and symptom.kind not in COMPLAINTS)
    later = {symptom.kind for symptom in errors if symptom.line > solved and not symptom.survived}
    if not later:
        return symptoms
    return [s for s in symptoms if s.line > solved or s.area == "context" or s.kind in later]


def _still_counting(
    signs: list[Sign], before: Sequence[Machine], after: Sequence[Machine], *, is_solved: bool
) -> list[Sign]:
    """An error says nothing about an environment that has changed since."""
    has_new_report = after[-1].whole not in (None, *(machine.whole for machine in before))
    if not (is_solved and has_new_report) and not any(_has_changed(old, after[-1]) for old in before[-2:]):
        return signs
    # What an unrelated issue is about stays true, and keeps a new report from being read as a bare one.
    unrelated = all(sign.symptom.area in ("other", "context") or sign.survived for sign in signs)
    return [sign for sign in signs if sign.kind in ("cpu-meant", "proposal") or (unrelated and not sign.survived)]


def _has_changed(old: Machine, new: Machine) -> bool:
    """Typed versions are too loose to tell, and formats spell a GPU's name differently."""
    before, after = (
        replace(machine, facts=tuple(f for f in machine.facts if f.role is not Role.STATED and f.component != "gpu"))
        for machine in (old, new)
    )
    return any((left and right) or new.whole is not old.whole for _, left, right in differences(before, after))


def _has_facts(machine: Machine) -> bool:
    printed = (fact for report in machine.reports if report.format not in TYPED_FORMATS for fact in report.facts)
    typed = sum(bool(fact.version) for fact in machine.facts if fact.role is Role.STATED)
    return any(fact.role is not Role.STATED for fact in printed) or typed >= _ENOUGH_TYPED_FACTS


def _shows_gpu_failure(case: Case) -> bool:
    if not case.cuda_applies or case.cpu_meant or case.shown("proposal"):
        return False
    errors = (sign for sign in case.signs if not sign.survived)
    return any(sign.symptom.area in ("gpu", "kernel") or needs_gpu_library(sign) for sign in errors)
