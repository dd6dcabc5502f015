"""Reduces an error line to what its repeats on other machines have in common."""

import re
from dataclasses import dataclass

from envtriage.diagnosis.case.focus.focus import Focus, FocusKind

_GAP = "…"
_LONGEST_PATTERN = 160
_WORDS_OF_A_SENTENCE = 3
_RAISED = re.compile(r"\b(?P<type>(?:[A-Z]\w{0,60})?(?:Error|Exception)):[ *`]*")
_VARYING = re.compile(
    r"""
      (?P<kept> (?:Errno|WinError|error|code)\ -?\d{1,5}\b | '[A-Za-z_][\w.-]{0,80}' )
    | \S*(?:[/\\@…]|\*\*\*)\S*                          # a path, an address, or what was masked or cut
    | (?<!\w)'[^']{0,200}' | "[^"]{0,200}"              # a value that is no name
    | [\[(][-\d?,.:\ x]{1,80}[\])]                      # a shape, a time
    | (?<![\w.])(?:-?\d[\w.:+-]*(?<![.:])|[0-9a-f]{12,}\b)
    | [^\ -~\w]+
    """,
    re.VERBOSE,
)
_RUN_OF_GAPS = re.compile(rf"{_GAP}(?:[ ,:=]*{_GAP})+")
# What follows the first sentence is advice, and changes from release to release.
_END_OF_SENTENCE = re.compile(r"(?:(?<=[\w')]{2})|(?<=…))(?<!\bvs)[.!] +(?=[A-Z(])")
_WORD = re.compile(r"[^\W\d_]{2,}")
_AROUND = ' `*".,:;'


@dataclass(frozen=True, slots=True)
class Error:
    pattern: str
    """The message in the form that all repeats share. An ellipsis stands for each number, path and value."""
    text: str
    """The pattern's longest fixed part, which every repeat holds letter for letter."""


def error_of(focus: Focus) -> Error | None:
    """The error that the issue is about, reduced to a pattern.

    None where too little is left to tell it from others, as of a bare `AssertionError`.
    """
    if focus.kind is not FocusKind.ERROR or not focus.evidence:
        return None
    line = focus.evidence.text
    if raised := _RAISED.search(line):
        start = raised.end()
    else:
        known = (line.find(sign.symptom.text[:20]) for sign in focus.signs if sign.kind != "exception")
        start = min((position for position in known if position >= 0), default=0)
    message = _pattern(line[start:])
    words = sum(bool(_WORD.search(word)) for word in message.split())
    # The type of one error differs between releases, so it counts only where the message says little.
    if raised and words < _WORDS_OF_A_SENTENCE:
        message = _pattern(line[raised.start() :]) if words else ""
    text = max((part.lstrip(f"{_AROUND})]").rstrip(f"{_AROUND}=([") for part in message.split(_GAP)), key=len)
    return Error(message, text) if len(_WORD.findall(text)) > 1 else None


def _pattern(message: str) -> str:
    # An error that the reporter quotes ends where the quotation does.
    message = message.rpartition('"')[0] if message.count('"') % 2 else message
    general = _RUN_OF_GAPS.sub(_GAP, _VARYING.sub(lambda found: found["kept"] or _GAP, message))
    return _END_OF_SENTENCE.split(general, maxsplit=1)[0][:_LONGEST_PATTERN].rstrip(_AROUND + _GAP).lstrip(" ")
