"""Whether a type, a label or an issue's own form marks it as a bug report."""

import re
from collections.abc import Sequence

from envtriage_parsers.model import Symptom
from envtriage_parsers.reading import Reading

# GitHub's default types and labels, and their usual variants such as "kind/feature" or "type:docs".
_BUG = re.compile(r"\b(?:bugs?|crash|regression)\b", re.IGNORECASE)
_NO_BUG = re.compile(
    r"(?:(?:type|kind|t)\W{1,3})?\W*"
    r"(?:features?(?:.request)?|enhancement|task|epic|rfc|proposal|roadmap|tracking|announcement)\W*",
    re.IGNORECASE,
)


def names_a_bug(names: Sequence[str]) -> bool | None:
    """Whether these types or labels mean a bug. None where they mean neither that nor a proposal."""
    if any(map(_BUG.search, names)):
        return True
    return False if any(map(_NO_BUG.fullmatch, names)) else None


def looks_like_a_bug_report(reading: Reading) -> bool:
    """Whether it has an environment report or a bug form's heading, or is only pasted output."""
    structure = reading.structure
    headings = (reading.lines[0][:12], *(field.question for field in structure.fields))
    return structure.body_is_output or any(one.whole for one in reading.reports) or any(map(_BUG.search, headings))


def fails_after(reading: Reading, solved: Symptom) -> bool:
    """Whether trouble follows the words that call it solved. A title that says "solved" speaks of all that follows."""

    def place(symptom: Symptom) -> tuple[int, int]:
        return symptom.line, reading.lines[symptom.line - 1].lower().find(symptom.text[:20].lower())

    troubles = (one for one in reading.symptoms if one.area != "context" and not one.survived)
    moved_on = (one for one in reading.symptoms if one.kind == "moved-on")
    return solved.line > 1 and any(place(one) > place(solved) for one in (*troubles, *moved_on))
