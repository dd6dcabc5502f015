"""Works out the writes that take a thread to what the verdict calls for. A thread that is right needs none."""

from collections.abc import Sequence

from envtriage.triage import labels
from envtriage.triage.comment.rendering import Standing
from envtriage.triage.config import Config, Mode
from envtriage.triage.thread.marker import Kind, Marker, lead_cause
from envtriage.triage.thread.responses import Response
from envtriage.triage.thread.thread import Comment, LabelEvent, Mark, Thread, response_to
from envtriage.triage.verdict import Verdict
from envtriage.triage.writes.kinds import (
    Acknowledge,
    DeleteComment,
    EditComment,
    LeaveMark,
    Plan,
    PostComment,
    RemoveLabel,
    Write,
)
from envtriage.triage.writes.label_history import LabelHistory
from envtriage.triage.writes.posted import stands_without_a_new_fact

_ADVICE = (Kind.DIAGNOSIS, Kind.REPLY)
_NOT_POSTED = "The comment was deleted, or the labels were set without one. Only `/recheck` posts it now."
_STANDS = "The posted diagnosis stands, since the thread has no new fact. `/recheck` judges it afresh."
_TOO_LATE = "A maintainer has replied, so the bot starts no new topic without a whole report or a `/recheck`."
_WITHHELD = {
    Standing.DISMISSED: "A person removed the label, which dismisses the comment. `/recheck` brings both back.",
    Standing.WITHDRAWN: "The author says that the advice did not help, so it is withdrawn. `/recheck` brings it back.",
}


def reason_to_leave(thread: Thread, config: Config) -> str | None:
    """Why the issue is not even judged."""
    issue = thread.issue
    if thread.unanswered:
        return None
    if issue.closed:
        return "it is closed"
    if issue.by_bot:
        return "a bot opened it"
    if _has_label(thread, config.labels.skip):
        return "it has the label that opts it out"
    if config.start_date and issue.created_at.date() < config.start_date:
        return "it was opened before the start date"
    return None


def needs_events(thread: Thread, verdict: Verdict) -> bool:
    """Whether anything in the plan can turn on who set or removed a label."""
    present = labels.catalogue(verdict.config).keys() & map(str.lower, thread.issue.labels)
    if present != set(map(str.lower, verdict.labels)):
        return True
    if not thread.ours:
        return verdict.kind is not None
    return verdict.kind in _ADVICE and any(thread.by_author_after(comment.id) for comment, _ in thread.ours)


def make_plan(
    thread: Thread, events: Sequence[LabelEvent], verdict: Verdict, mode: Mode, remarks: Sequence[str] = ()
) -> Plan:
    if stands_without_a_new_fact(thread, verdict):
        return Plan(withheld=(_STANDS,))
    if _comes_too_late(thread, verdict):
        return Plan(withheld=(_TOO_LATE,))
    history = LabelHistory(thread, events, verdict)
    standing = _standing(thread, verdict, history)
    comment = Plan() if mode == "labels" else _plan_comment(thread, verdict, standing, history, remarks)
    taken_back = _labels_taken_back(verdict) if standing else set()
    labelling = history.plan([name for name in verdict.labels if name not in taken_back])
    reactions: list[Write] = [Acknowledge(recheck.id) for recheck in thread.unanswered]
    if verdict.kind and comment.writes and not thread.ours and not history.will_show_a_comment(labelling):
        reactions.append(LeaveMark(Mark.COMMENTED))
    withheld = (*([_WITHHELD[standing]] if standing else []), *comment.withheld, *labelling.withheld)
    # The mark goes first, since labels alone would say that a comment was deleted.
    is_labels_alone = mode != "labels" and not (thread.ours or comment.writes) and history.would_mislead(labelling)
    marks = [LeaveMark(Mark.LABELLED)] if is_labels_alone else []
    return Plan((*comment.writes, *marks, *labelling.writes, *reactions), withheld)


def _comes_too_late(thread: Thread, verdict: Verdict) -> bool:
    """Whether a maintainer has taken the issue up before the bot said anything, and no whole report is at hand."""
    is_first = verdict.kind and not (thread.ours or thread.unanswered or set(verdict.labels) & set(thread.issue.labels))
    return bool(is_first and thread.maintainers_replies and not (verdict.has_a_whole_report or verdict.is_awaited))


def may_be_settled(thread: Thread, verdict: Verdict) -> bool:
    """Whether our comment lacks the label that its footer names, or still asks an author who has solved it."""
    label = _label_to_dismiss(verdict)
    is_gone = label is not None and not _has_label(thread, label)
    is_current = any(says_the_same(comment, marker, verdict) for comment, marker in thread.ours)
    return (is_gone and is_current) or _asks_in_vain(thread, verdict)


def plan_settling(
    thread: Thread, events: Sequence[LabelEvent], verdict: Verdict, mode: Mode, remarks: Sequence[str]
) -> Plan:
    """All that is done on a closed issue for a dismissal, or for a "solved" that came with the closing."""
    if _asks_in_vain(thread, verdict):
        taken_back = {verdict.config.labels.needs_report.lower()}
    elif _standing(thread, verdict, LabelHistory(thread, events, verdict)) is Standing.DISMISSED:
        taken_back = set(map(str.lower, _labels_taken_back(verdict)))
    else:
        return Plan()
    return Plan(
        tuple(
            write
            for write in make_plan(thread, events, verdict, mode, remarks).writes
            if isinstance(write, EditComment) or (isinstance(write, RemoveLabel) and write.name.lower() in taken_back)
        )
    )


def says_the_same(comment: Comment, marker: Marker, verdict: Verdict) -> bool:
    """Whether our comment is of the verdict's kind and has its lead cause, however it is worded."""
    return marker.kind is verdict.kind and lead_cause(comment.body) in (verdict.topic and verdict.topic[1], None)


def ours_to_keep_first(thread: Thread, verdict: Verdict) -> list[tuple[Comment, Marker]]:
    """There are several where a deletion was interrupted, or GitHub stored one late."""
    return sorted(thread.ours, key=lambda own: (not says_the_same(own[0], own[1], verdict), own[0].id))


def _has_label(thread: Thread, name: str) -> bool:
    return name.lower() in map(str.lower, thread.issue.labels)


def _asks_in_vain(thread: Thread, verdict: Verdict) -> bool:
    may_ask = any(marker.kind in (Kind.REQUEST, Kind.REPLY) for _, marker in thread.ours)
    return may_ask and _has_label(thread, verdict.config.labels.needs_report) and verdict.solved


def _standing(thread: Thread, verdict: Verdict, history: LabelHistory) -> Standing | None:
    advised = [comment.id for comment, marker in thread.ours if says_the_same(comment, marker, verdict)]
    response = advised and response_to(thread, max(min(advised), thread.recheck_id))
    if verdict.kind in _ADVICE and response is Response.DID_NOT_HELP:
        return Standing.WITHDRAWN
    label = _label_to_dismiss(verdict)
    return Standing.DISMISSED if label and history.was_removed_by_a_person(label) else None


def _labels_taken_back(verdict: Verdict) -> set[str]:
    if verdict.kind is Kind.REPLY:
        return {verdict.config.labels.needs_report, *filter(None, (answer.entry.label for answer in verdict.replies))}
    return set(labels.of_diagnosis(verdict.suspected, verdict.config)) if verdict.suspected else set()


def _label_to_dismiss(verdict: Verdict) -> str | None:
    names = verdict.config.labels
    return {Kind.DIAGNOSIS: names.mismatch, Kind.REQUEST: names.needs_report}.get(verdict.kind or Kind.CLEAN)


def _plan_comment(
    thread: Thread, verdict: Verdict, standing: Standing | None, history: LabelHistory, remarks: Sequence[str]
) -> Plan:
    def render(kind: Kind) -> str:
        return verdict.render(kind, thread.recheck_id, remarks, standing)

    if not thread.ours:
        if thread.unanswered or (verdict.speaks and not standing and not history.shows_a_comment):
            return Plan((PostComment(render(verdict.kind or Kind.CLEAN)),))
        return Plan(withheld=(_NOT_POSTED,) if verdict.speaks and not standing else ())

    (current, marker), *spare = ours_to_keep_first(thread, verdict)
    deletions = [DeleteComment(comment.id) for comment, _ in spare]
    resolved = marker.kind in (Kind.DIAGNOSIS, Kind.RESOLVED) and not thread.unanswered
    body = render(verdict.kind or (Kind.RESOLVED if resolved else Kind.CLEAN))
    if verdict.kind in _ADVICE and verdict.speaks and not standing and not says_the_same(current, marker, verdict):
        # An edit notifies nobody.
        return Plan((PostComment(body), DeleteComment(current.id), *deletions))
    if current.body.replace("\r\n", "\n").strip() == body.strip():
        return Plan(tuple(deletions))
    return Plan((EditComment(current.id, body), *deletions))
