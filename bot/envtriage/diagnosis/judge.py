"""The one place that decides whether a fault is suspected, and whether a report is asked for.

The first row of `TABLE` that holds decides, and gives its reason. docs/architecture.md shows the table.
"""

from collections.abc import Callable
from dataclasses import dataclass

from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.focus.focus import FocusKind, Phase
from envtriage.diagnosis.faults import Fault
from envtriage.diagnosis.findings import Confidence
from envtriage.diagnosis.knowledge.vocabulary import Vendor
from envtriage.diagnosis.queries import damage
from envtriage_parsers import State
from envtriage_parsers.libraries import library_in


@dataclass(frozen=True)
class Ruling:
    name: str
    holds: Callable[[Fault, Case], bool]
    confidence: Confidence | None
    """None drops the fault altogether."""
    reason: str


def _is_cleared(fault: Fault, case: Case) -> bool:
    shown_at = max((sign.source for sign in fault.signs), default=None)
    newer = (case.machine.source_of(fact) for fact in fault.contrary if fact)
    return shown_at is not None and any(source > shown_at for source in newer)


def _is_no_report(fault: Fault, case: Case) -> bool:
    return case.focus.kind is FocusKind.NOT_A_REPORT


def _is_proven(fault: Fault, case: Case) -> bool:
    return fault.proven


def _spares_the_program(fault: Fault, case: Case) -> bool:
    """A program that falls back to the CPU succeeds too, so beside a GPU, what concerns that still counts."""
    machine, focus = case.machine, case.focus
    if not machine.all("program") or damage.failed_imports(case):
        return False
    is_collectors = focus.kind is FocusKind.ERROR and all(one.failure.in_report for one in focus.signs if one.failure)
    concerns_gpu = fault.needs_gpu or fault.breaks.gpu_work or fault.library or focus.on_gpu
    may_fall_back = case.makers and (concerns_gpu or machine.all("gpu-access", state=State.ABSENT))
    return (is_collectors or focus.kind is FocusKind.BARE) and not may_fall_back


def _spares_the_cpu(fault: Fault, case: Case) -> bool:
    return (fault.needs_gpu or fault.breaks.gpu_work) and case.cpu_meant


def _explains_focus(fault: Fault, case: Case) -> bool:
    return any(sign in case.focus.signs for sign in fault.signs)


def _breaks_focus(fault: Fault, case: Case) -> bool:
    focus, breaks = case.focus, fault.breaks
    return (
        (breaks.gpu_work and focus.on_gpu)
        or (breaks.builds and focus.phase is Phase.BUILD)
        or (breaks.import_of in focus.packages and focus.phase is Phase.IMPORT)
    )


def _breaks_a_seen_gpu(fault: Fault, case: Case) -> bool:
    return fault.breaks.gpu_work and fault.breaks.gpu_is_seen and not case.shown("not-the-device")


def _breaks_gpu_of_a_report(fault: Fault, case: Case) -> bool:
    return _breaks_a_seen_gpu(fault, case) and case.focus.body_is_output


def _breaks_gpu_that_is_spoken_of(fault: Fault, case: Case) -> bool:
    # An error of another kind is what the issue is about, whichever GPU it happened beside.
    words = case.shown("gpu-unused") if case.focus.kind is FocusKind.ERROR else case.shown("gpu-unused", "about-device")
    return _breaks_a_seen_gpu(fault, case) and bool(words)


def _breaks_part_of_a_bare_report(fault: Fault, case: Case) -> bool:
    return bool(fault.breaks.import_of or fault.breaks.builds) and case.focus.kind is FocusKind.BARE


TABLE = (
    Ruling("cleared", _is_cleared, None, "A newer report shows that it is gone."),
    Ruling("not-a-report", _is_no_report, Confidence.NOTE, "The issue asks for no diagnosis."),
    Ruling("proven", _is_proven, Confidence.CONFIRMED, "The loaded files prove it."),
    Ruling("works", _spares_the_program, Confidence.NOTE, "The program and every import succeeded."),
    Ruling("cpu-meant", _spares_the_cpu, Confidence.NOTE, "It concerns only the GPU, and the CPU is meant."),
    Ruling("explains", _explains_focus, Confidence.LIKELY, "It explains what the issue reports."),
    Ruling("breaks", _breaks_focus, Confidence.LIKELY, "It breaks what the reported failure passed through."),
    Ruling(
        "gpu-and-only-output",
        _breaks_gpu_of_a_report,
        Confidence.LIKELY,
        "It breaks all GPU work, and the body holds only reports and logs.",
    ),
    Ruling(
        "gpu-and-spoken-of",
        _breaks_gpu_that_is_spoken_of,
        Confidence.LIKELY,
        "It breaks all GPU work, and the issue speaks of the device.",
    ),
    Ruling(
        "bare",
        _breaks_part_of_a_bare_report,
        Confidence.LIKELY,
        "It breaks a package or builds, and the report stands alone.",
    ),
)
UNRELATED = Ruling("unrelated", lambda fault, case: True, Confidence.NOTE, "Nothing ties it to what the issue reports.")


def ruling_on(fault: Fault, case: Case) -> Ruling:
    return next((ruling for ruling in TABLE if ruling.holds(fault, case)), UNRELATED)


def is_worth_a_report(case: Case) -> bool:
    """The focus is a failure of the GPU or its libraries, on a machine where versions could be behind that."""
    if case.vendor is Vendor.APPLE or case.cpu_meant or case.shown("mobile"):
        return False
    signs = case.focus.signs if case.focus.kind in (FocusKind.ERROR, FocusKind.COMPLAINT) else ()
    return any(
        sign.area in ("gpu", "kernel") or (sign.kind == "library-not-found" and library_in(sign.value("library")))
        for sign in signs
        if not case.has_passed_over(sign)
    )
