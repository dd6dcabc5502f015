"""What a comment that the bot has posted rests on, and whether the thread has changed beneath it."""

import re
from collections.abc import Iterator

from envtriage.diagnosis import CAUSES
from envtriage.triage.comment.rendering import standing_of
from envtriage.triage.thread.marker import Kind, lead_cause
from envtriage.triage.thread.thread import Comment, Thread
from envtriage.triage.verdict import Verdict
from envtriage.wheels.questions import Unknown

_CODE_SPAN = re.compile(r"(?<!`)(`{1,99})(?!`)(.{1,1000}?)(?<!`)\1(?!`)")
_PATH_OR_FILE = re.compile(r"(?<![\w:/.+-])[\w.~-]{0,99}[/\\][^`\s]+|`[^`]{1,200}\.(?:txt|log|json|md)`")
_WORD = re.compile(r"\w+(?:\.\w+)*")
# A headline, a line of evidence, a row of a table, and what else was checked.
_STATES_FACTS = ("**", ">", "|", "- ")


def stands_without_a_new_fact(thread: Thread, verdict: Verdict) -> bool:
    """Whether our diagnosis has lost its lead only because the bot has changed, and not the thread or the settings."""
    if thread.unanswered or len(thread.ours) != 1:
        return False
    ((comment, marker),) = thread.ours
    cause = lead_cause(comment.body) or ""
    if marker.kind is not Kind.DIAGNOSIS or cause not in CAUSES or standing_of(comment.body):
        return False
    is_named = cause in (finding.cause for finding in verdict.suspected)
    is_set_aside = cause in verdict.config.disabled_causes or cause in (one.finding.cause for one in verdict.silenced)
    has_own_answer = verdict.replies or any(finding.cause not in CAUSES for finding in verdict.suspected)
    if is_named or is_set_aside or has_own_answer:
        return False
    # With the index out of reach, nothing tells whether a new fact speaks against it.
    is_unchecked = verdict.diagnosis.unknown not in (None, Unknown.OFFLINE) and not verdict.suspected
    return not (_is_outdated(verdict, comment) or (_has_a_later_fact(thread, verdict, comment) and not is_unchecked))


def _has_a_later_fact(thread: Thread, verdict: Verdict, comment: Comment) -> bool:
    """Whether a report or an error came after the comment."""
    later = sum((one.created_at or one.updated_at) >= comment.updated_at for one in thread.by_author_after(comment.id))
    return any(one.reports or one.failures for one in verdict.readings[max(len(verdict.readings) - later, 1) :])


def _is_outdated(verdict: Verdict, comment: Comment) -> bool:
    """Whether the thread no longer shows what the comment quotes or sums up."""
    text = " ".join(" ".join(line.split()) for reading in verdict.readings for line in reading.lines)
    evidence = (
        span[2] for line in comment.body.splitlines() if line.startswith(">") for span in _CODE_SPAN.finditer(line)
    )
    summed_up = (span[2] for span in _CODE_SPAN.finditer(verdict.diagnosis.overview))
    return (
        verdict.diagnosis.focus.no_report is not None
        or any(" ".join(line.strip("… ").split()) not in text for line in evidence)
        or any(word not in text for word in _versions_in_its_table(comment.body))
        or any(value not in comment.body for value in summed_up)
    )


def _versions_in_its_table(body: str) -> Iterator[str]:
    """Where a table stands in place of the evidence, the folders and versions that it gives as the reporter's."""
    rows = (line for line in body.partition("<details>")[0].splitlines() if line.startswith("| **"))
    return (span[2] for row in rows for span in _CODE_SPAN.finditer(row))


def quoted_words(body: str) -> Iterator[str]:
    """The reporter's words in a comment, which stand only in code.

    A fix changes from release to release, so there only paths count.
    """
    is_folded = False
    for line in body.splitlines():
        is_folded |= "What else was checked" in line
        if is_folded or line.startswith(_STATES_FACTS):
            values = [span[2] for span in _CODE_SPAN.finditer(line)]
        else:
            values = [] if line.startswith("<") else _PATH_OR_FILE.findall(line)
        for value in values:
            yield from _WORD.findall(value)
