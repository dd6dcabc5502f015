"""The ways in which the bot can fall short on an issue. One issue may show several."""

from enum import Enum

from envtriage.diagnosis.case.focus.focus import FocusKind
from envtriage.triage.verdict import Verdict


class Miss(str, Enum):
    HELD_BACK = "held-back"
    SILENCED = "silenced"
    UNEXPLAINED = "unexplained"
    NO_REPORT = "no-report"

    @property
    def heading(self) -> str:
        return _HEADINGS[self]


_HEADINGS = {
    Miss.HELD_BACK: "Held back",
    Miss.SILENCED: "Silenced by a setting",
    Miss.UNEXPLAINED: "A failure with no cause",
    Miss.NO_REPORT: "No report",
}


def misses_of(verdict: Verdict) -> tuple[Miss, ...]:
    is_open = not (verdict.left_alone or verdict.suspected or verdict.replies)
    is_unasked = verdict.asking and not verdict.asking.asks and not verdict.solved
    fails = verdict.diagnosis.focus.kind in (FocusKind.ERROR, FocusKind.COMPLAINT)
    holds = {
        Miss.HELD_BACK: is_open and verdict.held_back,
        Miss.SILENCED: verdict.silenced or (is_open and is_unasked),
        Miss.UNEXPLAINED: is_open and fails and not verdict.silenced,
        Miss.NO_REPORT: is_open and not verdict.diagnosis.has_report,
    }
    return tuple(miss for miss, does in holds.items() if does)
