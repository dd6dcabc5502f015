"""What the rules conclude.

Sentences here (`summary`, `Fix.text`, `Row.where`, `Diagnosis.harmless`) are plain text in which every value
that came from a reporter stands between single backticks. `quote` puts it there.
"""

import re
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from envtriage.diagnosis.plans import Plan, Step
from envtriage_parsers import Reading
from envtriage_parsers.text.excerpts import excerpt

Shell = Literal["sh", "powershell", "cmd"]

_SHELL_NAMES = {"sh": "bash or zsh", "powershell": "PowerShell", "cmd": "the Command Prompt (cmd)"}

_UNQUOTABLE = re.compile(r"[`\s\x00-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")
_LONGEST_VALUE = 160


def quote(value: object) -> str:
    text = _UNQUOTABLE.sub(" ", str(value)).strip() or "?"
    if len(text) > _LONGEST_VALUE:
        text = f"{text[: _LONGEST_VALUE // 2]}…{text[-_LONGEST_VALUE // 2 :]}"
    return f"`{text}`"


class Confidence(str, Enum):
    CONFIRMED = "confirmed"
    LIKELY = "likely"
    NOTE = "note"


@dataclass(frozen=True, slots=True)
class Evidence:
    line: int
    text: str
    """The reporter's text, as it is."""
    source: int = 0
    """Which of the texts that were diagnosed together holds the line."""


def evidence_at(reading: Reading, source: int, line: int, focus: str) -> Evidence:
    """A line of the text or, of a long one, the part around `focus`."""
    return Evidence(line, excerpt(reading.lines[line - 1], focus), source)


@dataclass(frozen=True, slots=True)
class Row:
    """One line of a comparison, such as the loaded copy beside the installed one."""

    label: str
    version: str | None
    """The reporter's text, as it is."""
    where: str = ""
    at_fault: bool = False


@dataclass(frozen=True, slots=True)
class Fix:
    text: str
    commands: tuple[str, ...] = ()
    """One line each, with every value quoted for the shell."""
    shell: Shell = "sh"
    plan: Plan | None = None
    """None for advice that is no planner's, such as a project's own."""
    steps: tuple[Step, ...] = ()
    """The installer's calls among `commands`."""
    is_for_a_cell: bool = False

    @property
    def typed_in(self) -> str:
        """Where the commands are to be typed, as in "PowerShell"."""
        return "a cell of the notebook" if self.is_for_a_cell else _SHELL_NAMES[self.shell]

    def to_json(self) -> dict[str, object]:
        changes = self.plan.to_json() if self.plan else []
        return {
            "text": self.text,
            "commands": list(self.commands),
            "shell": self.shell,
            "typed_in": self.typed_in,
            "plan": changes,
        }


@dataclass(frozen=True, slots=True)
class Finding:
    cause: str
    confidence: Confidence
    summary: str
    evidence: tuple[Evidence, ...]
    fix: Fix
    subject: str = ""
    """The heading of `rows`, such as "cuDNN"."""
    rows: tuple[Row, ...] = ()
    reason: str = ""
    """Why it is suspected, or only noted."""
    rests_on_an_error: bool = False
    """Whether its first line of evidence is an error that it explains."""
    bound: str | None = None
    """The line that the project's requirements lack, and that would have kept this from happening."""

    @property
    def suspected(self) -> bool:
        return self.confidence is not Confidence.NOTE

    def to_json(self) -> dict[str, object]:
        return {
            "cause": self.cause,
            "confidence": self.confidence.value,
            "summary": self.summary,
            "reason": self.reason,
            "evidence": [{"line": item.line, "text": item.text} for item in self.evidence],
            "versions": [{"label": row.label, "version": row.version, "where": row.where} for row in self.rows],
            "fix": self.fix.to_json(),
            "bound": self.bound,
        }
