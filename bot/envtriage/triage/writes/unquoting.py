"""Takes back our quotation of a text that is gone, on an issue whose comment is otherwise left as it is."""

import re
from collections.abc import Iterator, Sequence

from envtriage.triage.comment.rendering import Standing, standing_of
from envtriage.triage.thread.marker import Kind
from envtriage.triage.thread.thread import Thread
from envtriage.triage.verdict import Verdict
from envtriage.triage.writes.kinds import DeleteComment, EditComment, Plan
from envtriage.triage.writes.plan import ours_to_keep_first, says_the_same

_CODE_SPAN = re.compile(r"(?<!`)(`{1,99})(?!`)(.{1,1000}?)(?<!`)\1(?!`)")
_PATH_OR_FILE = re.compile(r"(?<![\w:/.+-])[\w.~-]{0,99}[/\\][^`\s]+|`[^`]{1,200}\.(?:txt|log|json|md)`")
_WORD = re.compile(r"\w+(?:\.\w+)*")
# A headline, a line of evidence, a row of a table, and what else was checked.
_STATES_FACTS = ("**", ">", "|", "- ")


def plan_unquoting(thread: Thread, verdict: Verdict, earlier: Verdict, remarks: Sequence[str] = ()) -> Plan:
    """`earlier` is the verdict on those texts, as they are now, that were there when our comment was last written.

    The comment's own words are told from a quotation by writing it again from that verdict.
    """
    (current, marker), *spare = ours_to_keep_first(thread, verdict)
    deletions = [DeleteComment(comment.id) for comment, _ in spare]
    lines = (line for reading in verdict.readings for line in reading.lines)
    own_words = (one.render(one.kind or Kind.CLEAN, remarks=remarks) for one in (earlier, verdict))
    still_there = "\n".join([*lines, *own_words])
    if all(word in still_there for word in set(_quoted_words(current.body))):
        return Plan(tuple(deletions))
    if says_the_same(current, marker, verdict):
        body = verdict.render(marker.kind, marker.recheck, remarks, standing_of(current.body))
    else:
        body = verdict.render(Kind.RESOLVED, marker.recheck, standing=Standing.UNQUOTED)
    return Plan((EditComment(current.id, body), *deletions))


def _quoted_words(body: str) -> Iterator[str]:
    """A reporter's text stands only in code. A fix changes from release to release, so there only paths count."""
    is_folded = False
    for line in body.splitlines():
        is_folded |= "What else was checked" in line
        if is_folded or line.startswith(_STATES_FACTS):
            values = [span[2] for span in _CODE_SPAN.finditer(line)]
        else:
            values = [] if line.startswith("<") else _PATH_OR_FILE.findall(line)
        for value in values:
            yield from _WORD.findall(value)
