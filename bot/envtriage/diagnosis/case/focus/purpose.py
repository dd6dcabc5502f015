"""Tells a report of a problem from a proposal, a task, a notice, or a problem that the reporter has worked out."""

import re
from dataclasses import dataclass

from envtriage.diagnosis.findings import Evidence, evidence_at
from envtriage_parsers import Reading, Symptom

# GitHub's default types and labels, and their usual variants such as "kind/feature" or "type:docs".
_BUG = re.compile(r"\b(?:bugs?|crash|regression)\b", re.IGNORECASE)
_NO_BUG = re.compile(
    r"(?:(?:type|kind|t)\W{1,3})?\W*"
    r"(?:features?(?:.request)?|enhancement|task|epic|rfc|proposal|roadmap|tracking|announcement)\W*",
    re.IGNORECASE,
)
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")


@dataclass(frozen=True, slots=True)
class Filing:
    """How an issue was filed on GitHub. A text from a file has none of this."""

    type: str | None = None
    labels: tuple[str, ...] = ()
    author_association: str | None = None

    @property
    def by_maintainer(self) -> bool:
        return self.author_association in _MAINTAINERS

    @property
    def is_bug(self) -> bool | None:
        """The type counts before the labels. None where neither says."""
        for names in ((self.type or "",), self.labels):
            if any(map(_BUG.search, names)):
                return True
            if any(map(_NO_BUG.fullmatch, names)):
                return False
        return None


@dataclass(frozen=True, slots=True)
class NoReport:
    reason: str
    """Completes "The bot stays silent, because"."""
    evidence: Evidence | None = None
    is_proposal: bool = False


def why_no_report(reading: Reading, filing: Filing) -> NoReport | None:
    said = {symptom.kind: symptom for symptom in reading.symptoms}

    def at(kind: str) -> Evidence:
        return evidence_at(reading, 0, said[kind].line, said[kind].text)

    if filing.is_bug is False:
        return NoReport("the issue is filed as a proposal or a task", is_proposal=True)
    if filing.is_bug is None:
        if "proposal" in said:
            return NoReport("the issue is a proposal or a task", at("proposal"), is_proposal=True)
        if filing.by_maintainer and not _looks_like_a_bug_report(reading):
            return NoReport("a maintainer wrote the issue, and not as a bug report")
        if "notice" in said:
            return NoReport("the issue is a notice to others", at("notice"))
    if "names-cause" in said:
        return NoReport("the reporter already names the cause", at("names-cause"))
    if "solved" in said and "still-fails" not in said and not _fails_after(reading, said["solved"]):
        return NoReport("the reporter has solved it", at("solved"))
    return None


def _looks_like_a_bug_report(reading: Reading) -> bool:
    """It has an environment report or a bug form's heading, or is pasted output with no words around it."""
    structure = reading.structure
    headings = (reading.lines[0][:12], *(field.question for field in structure.fields))
    return structure.body_is_output or any(one.whole for one in reading.reports) or any(map(_BUG.search, headings))


def _fails_after(reading: Reading, solved: Symptom) -> bool:
    """A title that says "solved" speaks of all that follows."""

    def place(symptom: Symptom) -> tuple[int, int]:
        return symptom.line, reading.lines[symptom.line - 1].lower().find(symptom.text[:20].lower())

    troubles = (one for one in reading.symptoms if one.area != "context" and not one.survived)
    moved_on = (one for one in reading.symptoms if one.kind == "moved-on")
    return solved.line > 1 and any(place(one) > place(solved) for one in (*troubles, *moved_on))
