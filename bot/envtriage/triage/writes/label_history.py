"""Who set and removed an issue's labels, and what the bot may therefore change."""

from collections.abc import Iterable, Sequence

from envtriage.triage.labels import Label, catalogue
from envtriage.triage.thread.thread import LabelEvent, Mark, Thread
from envtriage.triage.verdict import Verdict
from envtriage.triage.writes.kinds import AddLabels, Plan, RemoveLabel


class LabelHistory:
    """Of the labels that the bot may set. Its keys are their names in lower case."""

    def __init__(self, thread: Thread, events: Sequence[LabelEvent], verdict: Verdict) -> None:
        self._known = catalogue(verdict.config)
        self._wanted = [self._known[name.lower()] for name in verdict.labels]
        self._events = [event for event in events if event.name.lower() in self._known]
        self._last = {event.name.lower(): event for event in self._events}
        self._present = {name.lower(): name for name in thread.issue.labels if name.lower() in self._known}
        self._marks = thread.marks
        self._rechecked_at = max((comment.updated_at for comment in thread.unanswered), default=None)

    @property
    def shows_a_comment(self) -> bool:
        """Whether the bot has commented before. Labels follow the comment, so one that the bot set proves it."""
        set_by_us = (self._known[one.name.lower()] for one in self._events if one.by_us and one.added)
        # Other workflows react under the same login, so the mark counts only where the bot would have left it.
        needs_a_mark = self._events or self._present or not self._prove_a_comment(self._wanted)
        is_marked = Mark.COMMENTED in self._marks and bool(needs_a_mark)
        return is_marked or self._prove_a_comment(set_by_us)

    def will_show_a_comment(self, labelling: Plan) -> bool:
        return self.shows_a_comment or self._prove_a_comment(_added_by(labelling))

    def would_mislead(self, labelling: Plan) -> bool:
        """Whether these labels would be the first sign of a comment, so that without one they need a mark."""
        return not self.shows_a_comment and self._prove_a_comment(_added_by(labelling))

    def _prove_a_comment(self, labels: Iterable[Label]) -> bool:
        return Mark.LABELLED not in self._marks and any(label.states_verdict or label.marks_reply for label in labels)

    def was_removed_by_a_person(self, name: str) -> bool:
        """Another bot's removal is left as it is, but dismisses nothing."""
        key = name.lower()
        is_by_a_bot = (event := self._last.get(key)) and event.by_bot and not event.added
        return key not in self._present and not is_by_a_bot and self._is_decided_by_another(key)

    def plan(self, names: Sequence[str]) -> Plan:
        """The writes that leave these labels on the issue, as far as nobody else has decided otherwise."""
        wanted = [name.lower() for name in names]
        missing = [key for key in wanted if key not in self._present]
        stale = [key for key in self._present if key not in wanted]
        held = set(filter(self._is_decided_by_another, [*missing, *stale]))
        to_add = tuple(self._known[key] for key in missing if key not in held)
        to_remove = [RemoveLabel(self._present[key]) for key in stale if key not in held]
        withheld = (
            *(f"Somebody else removed `{self._known[key].name}`, so it stays off." for key in missing if key in held),
            *(f"Somebody else added `{self._known[key].name}`, so it stays." for key in stale if key in held),
        )
        return Plan((*([AddLabels(to_add)] if to_add else []), *to_remove), withheld)

    def _is_decided_by_another(self, key: str) -> bool:
        event = self._last.get(key)
        # Events can lag. Where the last one does not explain the label's state, somebody has changed it since.
        if event and event.by_us and event.added == (key in self._present):
            return False
        # A /recheck that is found late does not undo what a person did after it.
        if self._rechecked_at and self._known[key].states_verdict:
            return bool(event and event.at > self._rechecked_at)
        return bool(event) or key in self._present


def _added_by(plan: Plan) -> Iterable[Label]:
    return (label for write in plan.writes if isinstance(write, AddLabels) for label in write.labels)
