"""Picks, among the failures that a text shows, the one that it reports."""

import re
from collections.abc import Sequence
from itertools import groupby

from envtriage_parsers import Reading
from envtriage_parsers.errors.failures import Failure

Ending = tuple[Failure, ...]
"""A failure and what belongs to it, such as the same error on other ranks. The root is first."""

# Not as a part of a path, a file's name or a flag.
_ABOUT_THE_GPU = re.compile(
    r"(?<![/\\])(?<!--)\b(?:cuda(?!:\d|\.\w*Tensor)|cudnn|cublas|nccl|hip|rocm|gpus?)\b(?!/\w+[/.])", re.IGNORECASE
)
# These quote a name that was not found, whatever it stands for.
_FAILED_LOOKUP = re.compile(
    r"(?:Key|Name|FileNotFound|ModuleNotFound)Error|object has no attribute|unexpected keyword argument"
)
# Only a GPU that works gets as far as these.
_GPU_AT_WORK = re.compile(
    r"out of memory|OutOfMemory|device-side assert|illegal memory|same device|ALLOC_FAILED", re.IGNORECASE
)
_ORDINARY_ERROR = re.compile(r"(?:Key|Index|Value|FileNotFound|ZeroDivision|torch[\w.]*OutOfMemory)Error")
_BUILDING = re.compile(r"build|compil|setup|extension|jit|triton|inductor|\.so\b", re.IGNORECASE)
_FAILED_START = re.compile(r"(?:Import|System)Error(?::? *$|: .*(?:initiali[sz]|failed to import))")
_FAILED_INSTALL = re.compile(r"\binstall|\bpip\b|No module named", re.IGNORECASE)


def reported_ending(reading: Reading) -> Ending:
    """The failure that the title quotes; else the one that ended a run, and of several runs the last known one."""
    failures = _still_current(reading, [failure for failure in reading.failures if not failure.in_report])
    # A title makes an error count although the run survived it, unless the title is itself such a line of a log.
    titled = (failure for failure in failures if failure.in_title and not (failure.survived and failure.line == 1))
    quoted = [failure for failure in titled if not failure.is_consequence]
    if quoted:
        chosen = next((failure for failure in quoted if failure.known), quoted[-1])
        return _with_lead_up(chosen, [failure for failure in failures if failure.run == chosen.run])
    fatal = (failure for failure in failures if not failure.survived)
    endings = [_ending_of(list(run)) for _, run in groupby(fatal, key=lambda failure: failure.run)]
    return max(reversed(endings), key=_how_telling, default=())


def ending_in_report(reading: Reading) -> Ending:
    """What befell the collector: each of its probes is a run of its own, so all count."""
    failures = (failure for failure in reading.failures if failure.in_report and not failure.survived)
    return tuple(sorted(failures, key=lambda failure: not failure.known))


def is_on_gpu(failure: Failure) -> bool:
    if any(symptom.area in ("gpu", "kernel") for symptom in failure.known):
        return True
    message = failure.traceback.root.message if failure.traceback else failure.text
    is_elsewhere = any(symptom.area in ("import", "build") for symptom in failure.known)
    is_elsewhere |= bool(_FAILED_LOOKUP.search(failure.text))
    return not is_elsewhere and bool(_ABOUT_THE_GPU.search(message)) and not _GPU_AT_WORK.search(failure.text)


def _still_current(reading: Reading, failures: list[Failure]) -> list[Failure]:
    """In "I got A, fixed that, and now get B", A is history."""
    said = {symptom.kind: symptom.line for symptom in reading.symptoms}
    if "still-fails" in said:
        return failures
    turn = max(said.get("solved", 0), said.get("moved-on", 0))
    later = [failure for failure in failures if failure.line >= turn]
    return later if any(not failure.survived for failure in later) else failures


def _how_telling(ending: Ending) -> tuple[bool, bool]:
    return any(failure.known and not failure.is_consequence for failure in ending), not ending[0].is_consequence


def _ending_of(run: Sequence[Failure]) -> Ending:
    causes = [failure for failure in run if not failure.is_consequence] or list(run)
    return _with_lead_up(causes[-1], causes)


def _with_lead_up(last: Failure, run: Sequence[Failure]) -> Ending:
    earlier = [one for one in run if one.line < last.line and not one.survived and _leads_to(one, last)]
    return (*sorted(earlier, key=lambda failure: not failure.known), last)


def _leads_to(earlier: Failure, last: Failure) -> bool:
    """A program may print an error and go on, so an earlier one needs a tie to the last."""
    areas = {symptom.area for symptom in earlier.known}
    processes = {failure.traceback.process for failure in (earlier, last) if failure.traceback}
    return (
        # The first process to fail takes the others down.
        len(processes) > 1
        # A kernel's error spoils the context, and a compiler's ends the build.
        or "kernel" in areas
        or ("build" in areas and not _is_past_the_build(last))
        # A launcher or conda says only that pip failed, or goes on without the package.
        or ("install" in areas and bool(_FAILED_INSTALL.search(last.text)))
        # Native code prints its reason, and leaves Python to raise something general.
        or (bool(areas) and is_on_gpu(last))
        or bool(areas & {symptom.area for symptom in last.known} and not earlier.frames)
        or any(symptom.text in last.text for symptom in earlier.known)
        or ("import" in areas and _is_the_same_import(earlier, last))
    )


def _is_the_same_import(earlier: Failure, last: Failure) -> bool:
    """An extension that fails to start prints its own exception, and the importer then gets one that says nothing."""
    if last.known or not (earlier.frames and last.frames and _FAILED_START.match(last.text)):
        return False
    return earlier.frames[-1].path == last.frames[-1].path


def _is_past_the_build(last: Failure) -> bool:
    """Libraries compile optional parts as they start, and go on without them."""
    way = " ".join([last.text, *(frame.path for frame in last.frames)])
    return bool(last.frames and _ORDINARY_ERROR.match(last.text)) and not _BUILDING.search(way)
