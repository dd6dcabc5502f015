"""Picks, among the failures that a text shows, the one that it reports."""

from collections.abc import Sequence
from itertools import groupby

from envtriage_parsers import Reading
from envtriage_parsers.details.chains import leads_to
from envtriage_parsers.errors.failures import Failure

Ending = tuple[Failure, ...]
"""A failure and what belongs to it, such as the same error on other ranks. The root is first."""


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
    earlier = [one for one in run if one.line < last.line and not one.survived and leads_to(one, last)]
    return (*sorted(earlier, key=lambda failure: not failure.known), last)
