"""Takes back our quotation of a text that is gone, on an issue whose comment is otherwise left as it is."""

from collections.abc import Sequence

from envtriage.triage.comment.rendering import Standing, standing_of
from envtriage.triage.thread.marker import Kind
from envtriage.triage.thread.thread import Thread
from envtriage.triage.verdict import Verdict
from envtriage.triage.writes.kinds import DeleteComment, EditComment, Plan
from envtriage.triage.writes.plan import ours_to_keep_first, says_the_same
from envtriage.triage.writes.posted import quoted_words


def plan_unquoting(thread: Thread, verdict: Verdict, earlier: Verdict, remarks: Sequence[str] = ()) -> Plan:
    """`earlier` is the verdict on those texts, as they are now, that were there when our comment was last written.

    The comment's own words are told from a quotation by writing it again from that verdict.
    """
    (current, marker), *spare = ours_to_keep_first(thread, verdict)
    deletions = [DeleteComment(comment.id) for comment, _ in spare]
    lines = (line for reading in verdict.readings for line in reading.lines)
    own_words = (one.render(one.kind or Kind.CLEAN, remarks=remarks) for one in (earlier, verdict))
    still_there = "\n".join([*lines, *own_words])
    if all(word in still_there for word in set(quoted_words(current.body))):
        return Plan(tuple(deletions))
    if says_the_same(current, marker, verdict):
        body = verdict.render(marker.kind, marker.recheck, remarks, standing_of(current.body))
    else:
        body = verdict.render(Kind.RESOLVED, marker.recheck, standing=Standing.UNQUOTED)
    return Plan((EditComment(current.id, body), *deletions))
