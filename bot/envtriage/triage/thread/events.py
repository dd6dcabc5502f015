"""Which of GitHub's events are worth a look at the issue. Nothing else in a payload is trusted."""

from collections.abc import Mapping
from typing import Any

_ACTIONS = {"issues": ("opened", "edited", "reopened", "unlabeled"), "issue_comment": ("created", "edited", "deleted")}


def reason_to_ignore(event: str, payload: Mapping[str, Any]) -> str | None:
    issue, sender = payload.get("issue"), payload.get("sender")
    if not isinstance(issue, dict) or payload.get("action") not in _ACTIONS.get(event, ()):
        return "the event changes no text and removes no label"
    if issue.get("pull_request") is not None:
        return "it is a pull request"
    if isinstance(sender, dict) and sender.get("type") == "Bot":
        return "a bot caused the event"
    return None
