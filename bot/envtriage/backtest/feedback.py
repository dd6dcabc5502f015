"""How people took what the bot really did, where it is already running."""

from collections.abc import Sequence
from dataclasses import dataclass

from envtriage.backtest.records import LabelChange, Record
from envtriage.diagnosis import CAUSES
from envtriage.triage.config import Config
from envtriage.triage.thread.marker import Kind, lead_cause

REQUEST = "(report requested)"
_UNNAMED = "(cause not named)"


@dataclass(frozen=True, slots=True)
class Feedback:
    cause: str
    label_removed: bool | None
    """Whether a person took the label off. None where the issue's events are not known, as in an export."""
    thumbs_down: int


def feedback_on(
    record: Record, changes: Sequence[LabelChange] | None, config: Config, bot_login: str | None
) -> tuple[Feedback, ...]:
    """One entry for each thing that the bot said on this issue, by comment or by label."""
    thumbs: dict[str, int] = {}
    for reply, marker in record.our_comments(bot_login):
        if marker.kind in (Kind.DIAGNOSIS, Kind.REQUEST, Kind.REPLY):
            cause = REQUEST if marker.kind is Kind.REQUEST else lead_cause(reply.body) or _UNNAMED
            thumbs[cause] = thumbs.get(cause, 0) + reply.thumbs_down
    commented = next((cause for cause in thumbs if cause != REQUEST), _UNNAMED)
    removed = _removals(changes or (), config, bot_login, commented)
    return tuple(
        Feedback(cause, None if changes is None else removed.get(cause, False), thumbs.get(cause, 0))
        for cause in {**removed, **thumbs}
    )


def _removals(changes: Sequence[LabelChange], config: Config, bot_login: str | None, commented: str) -> dict[str, bool]:
    """For each cause that the bot labelled, whether a person took a label of that diagnosis off."""
    causes, general = _causes_by_label(config), config.labels.mismatch.lower()
    not_causes = {REQUEST, *(reply.id for reply in config.replies)}
    removed: dict[str, bool] = {}
    set_by_bot: set[str] = set()
    lead = None
    for change in changes:
        name = change.label.lower()
        by_bot = change.actor.may_be_ours(bot_login)
        if change.event == "labeled" and by_bot and (name in causes or name == general):
            set_by_bot.add(name)
            if name in causes:
                removed.setdefault(causes[name], False)
                lead = lead if causes[name] in not_causes else causes[name]
        elif change.event == "unlabeled" and name in set_by_bot:
            set_by_bot.remove(name)
            cause = causes.get(name) or lead or commented
            removed[cause] = removed.get(cause, False) or not (by_bot or change.actor.is_bot)
    return {commented: False, **removed} if general in set_by_bot and lead is None else removed


def _causes_by_label(config: Config) -> dict[str, str]:
    """The cause that each label stands for, by the label in lower case. A label that causes share is left out."""
    names = config.labels
    own = {rule.id: rule.label or names.of_cause(rule.id) for rule in config.rules}
    own |= {reply.id: reply.label for reply in config.replies}
    labels = {cause: names.of_cause(cause) for cause in CAUSES} | own | {REQUEST: names.needs_report}
    lowered = [(label.lower(), cause) for cause, label in labels.items() if label]
    shared = [label for label, _ in lowered]
    return {label: cause for label, cause in lowered if shared.count(label) == 1}
