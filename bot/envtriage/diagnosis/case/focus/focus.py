"""Settles, once, what an issue is about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum

from envtriage.diagnosis.case.focus.endings import Ending, ending_in_report, reported_ending
from envtriage.diagnosis.case.focus.purpose import Filing, NoReport, why_no_report
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.findings import Evidence, evidence_at
from envtriage_parsers import Reading
from envtriage_parsers.details import chains
from envtriage_parsers.errors.failures import Failure
from envtriage_parsers.errors.symptoms import OTHER_WARNING
from envtriage_parsers.versions import package_name


class FocusKind(str, Enum):
    ERROR = "error"
    WARNING = "warning"
    COMPLAINT = "complaint"
    BARE = "bare"
    NOT_A_REPORT = "not-a-report"
    OTHER = "other"


class Phase(str, Enum):
    INSTALL = "install"
    BUILD = "build"
    IMPORT = "import"
    RUN = "run"


_PHASES = {"install": Phase.INSTALL, "build": Phase.BUILD, "import": Phase.IMPORT}
# The lines that each complaint, by its area, is about.
_AREAS_OF_A_COMPLAINT = {
    "gpu": ("gpu", "kernel"),
    "import": ("import",),
    "build": ("build",),
    "install": ("install", "build"),
}


@dataclass(frozen=True)
class Focus:
    kind: FocusKind = FocusKind.OTHER
    evidence: Evidence | None = None
    signs: frozenset[Sign] = frozenset()
    """The lines that it is made of. To explain one of them is to explain the focus."""
    phase: Phase | None = None
    packages: frozenset[str] = frozenset()
    """Those that it passed through, or names."""
    on_gpu: bool = False
    """It is a failure of work on the GPU, or of getting one."""
    no_report: NoReport | None = None
    body_is_output: bool = False
    """Below the title, there is only what programs printed, and no failure in that."""

    def to_json(self) -> dict[str, object]:
        place = {"line": self.evidence.line, "text": self.evidence.text} if self.evidence else {}
        return {"kind": self.kind.value, **place}


def focus_of(readings: Sequence[Reading], signs: Sequence[Sign], first: int, filing: Filing) -> Focus:
    """The texts before `first` describe an environment that has changed since."""
    if readings and (no_report := why_no_report(readings[0], filing)):
        return Focus(FocusKind.NOT_A_REPORT, no_report.evidence, no_report=no_report)
    by_source: dict[int, list[Sign]] = {}
    for sign in signs:
        by_source.setdefault(sign.source, []).append(sign)
    focus = Focus()
    for source in range(first, len(readings)):
        own = by_source.get(source, [])
        newer = _focus_of_text(readings[source], source, own)
        if source == first:
            focus = newer
        elif _supersedes(newer, focus, own):
            focus = replace(newer, body_is_output=focus.body_is_output)
    return _with_related_lines(_with_the_rerun(focus, readings, by_source), signs)


def _supersedes(newer: Focus, focus: Focus, signs: Sequence[Sign]) -> bool:
    """A later text may add the failure that was missing, or move on to the next one. Talk changes nothing."""
    if newer.kind in (FocusKind.BARE, FocusKind.OTHER):
        return False
    is_the_collectors = any(sign.is_in_a_report for sign in newer.signs)
    if focus.kind in (FocusKind.BARE, FocusKind.OTHER):
        return not is_the_collectors or focus.body_is_output
    has_moved_on = any(sign.kind in ("solved", "moved-on") for sign in signs)
    is_known = any(sign.area != "other" for sign in newer.signs)
    return newer.kind is FocusKind.ERROR and not is_the_collectors and (is_known or has_moved_on)


def _focus_of_text(reading: Reading, source: int, signs: Sequence[Sign]) -> Focus:
    if ending := reported_ending(reading):
        return _error(reading, source, ending, signs)
    is_output = reading.structure.body_is_output
    complaint = next((sign for sign in signs if sign.is_said and sign.area != "context"), None)
    if warning := _quoted_warning(reading, signs):
        focus = _of_sign(FocusKind.WARNING, warning)
    elif complaint:
        focus = _of_sign(FocusKind.COMPLAINT, complaint)
    elif is_output and (ending := ending_in_report(reading)):
        focus = _error(reading, source, ending, signs)
    elif is_output and not reading.structure.has_title and (reading.reports or signs):
        # An installer's remark has not stopped it.
        focus = Focus(FocusKind.BARE, signs=frozenset(sign for sign in signs if sign.area != "install"))
    else:
        focus = Focus()
    return replace(focus, body_is_output=is_output)


def _error(reading: Reading, source: int, ending: Ending, signs: Sequence[Sign]) -> Focus:
    failures = set(map(id, ending))
    repeats = chains.repeats_of(ending, reading, (sign for sign in signs if sign.failure and not sign.survived))
    own = [sign for sign in signs if id(sign.failure) in failures or sign in repeats]
    root = ending[0]
    frames = [frame for failure in ending for frame in failure.frames]
    passed = {package_name(frame.package) for frame in frames if frame.package}
    absent = {sign.absent_package for sign in own if sign.absent_package}
    return Focus(
        FocusKind.ERROR,
        evidence_at(reading, source, root.line, root.symptoms[0].text if root.symptoms else ""),
        frozenset(own),
        _phase_of(root, own),
        frozenset(absent or passed.union(*(sign.packages for sign in own))),
        on_gpu=any(map(chains.is_on_gpu, ending)),
    )


def _phase_of(root: Failure, signs: Sequence[Sign]) -> Phase:
    frames = root.frames
    if any(frame.is_build_backend or frame.is_in_isolated_build for frame in frames):
        return Phase.BUILD
    if known := next((_PHASES[symptom.area] for symptom in root.known if symptom.area in _PHASES), None):
        return known
    # A package's module runs its top level only while it is imported.
    is_importing = any(frame.function == "<module>" and frame.environment is not None for frame in frames[1:])
    return Phase.IMPORT if is_importing or any(sign.is_failed_import for sign in signs) else Phase.RUN


def _quoted_warning(reading: Reading, signs: Sequence[Sign]) -> Sign | None:
    """The logged line that the words hold, or the first that follows their mention of a warning."""
    logged = [sign for sign in signs if not sign.is_said and sign.kind != "harmless"]
    for sign in logged:
        if sign.kind != OTHER_WARNING and (sign.symptom.in_title or sign.is_quoted_in_words):
            return sign
    mention = next((sign.symptom.line for sign in signs if sign.kind == "about-warning"), None)
    warnings = [sign for sign in logged if sign.survived and (sign.area != "context" or sign.kind == OTHER_WARNING)]
    if mention is None or not warnings:
        return None
    return next((sign for sign in warnings if sign.symptom.line >= mention), warnings[-1])


def _of_sign(kind: FocusKind, sign: Sign) -> Focus:
    evidence = evidence_at(sign.reading, sign.source, sign.symptom.line, sign.symptom.text)
    phase = _PHASES.get(sign.area, Phase.RUN)
    return Focus(kind, evidence, frozenset({sign}), phase, sign.packages, on_gpu=sign.area in ("gpu", "kernel"))


def _with_the_rerun(focus: Focus, readings: Sequence[Reading], by_source: Mapping[int, Sequence[Sign]]) -> Focus:
    """The collector's `--run` can show the cause of the same error, where a package had swallowed it."""
    if focus.kind is not FocusKind.ERROR:
        return focus
    newest = max((source for source, reading in enumerate(readings) if reading.reports), default=0)
    reading = readings[newest]
    facts = (fact for report in reading.reports for fact in report.facts if fact.component == "failure")
    on_the_way = {fact.line for fact in facts if fact.process == "run" and fact.owner in focus.packages}
    if not on_the_way:
        return focus
    if not chains.is_any_in_a_report((sign for sign in focus.signs if sign.area != "other"), reading):
        return focus
    causes = (sign for sign in by_source.get(newest, ()) if sign.symptom.line in on_the_way and not sign.survived)
    return replace(focus, signs=focus.signs.union(causes))


def _with_related_lines(focus: Focus, signs: Sequence[Sign]) -> Focus:
    """A complaint is about the logged lines of its area. Beside an error or a warning, it says the same in words."""
    if focus.kind is FocusKind.BARE:
        return replace(focus, signs=frozenset(sign for sign in signs if sign.area != "install" and not sign.is_said))
    own = set(focus.signs)
    own.update(sign for sign in signs for other in focus.signs if _are_one_message(sign, other))
    for complaint in (sign for sign in signs if sign.is_said and sign.area != "context"):
        is_the_same_matter = focus.on_gpu if complaint.area == "gpu" else _PHASES[complaint.area] is focus.phase
        if focus.kind in (FocusKind.COMPLAINT, FocusKind.WARNING):
            own.update(sign for sign in signs if _is_complained_of(sign, complaint))
        elif focus.kind is FocusKind.ERROR and is_the_same_matter:
            own.add(complaint)
    return replace(focus, signs=frozenset(own))


def _are_one_message(sign: Sign, other: Sign) -> bool:
    return sign.source == other.source and sign.symptom.line == other.symptom.line and not sign.is_said


def _is_complained_of(sign: Sign, complaint: Sign) -> bool:
    if complaint.area != "import":
        return sign.area in _AREAS_OF_A_COMPLAINT[complaint.area]
    # Imports warn of optional parts all the time.
    is_raised_or_named = sign is complaint or sign.failure or sign.packages & complaint.packages
    return sign.is_failed_import and bool(is_raised_or_named)
