"""Carries out a plan's writes, one at a time."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from envtriage.github import answers
from envtriage.github.client import Client, fit
from envtriage.github.errors import CommentInDoubt, NotFound, RateLimited, Refused, Retryable
from envtriage.github.reader import REACTION
from envtriage.triage.labels import Label
from envtriage.triage.writes.kinds import (
    Acknowledge,
    AddLabels,
    DeleteComment,
    EditComment,
    LeaveMark,
    PostComment,
    RemoveLabel,
    Write,
)


@dataclass(frozen=True, slots=True)
class Writer:
    client: Client
    repository: str
    number: int
    before_write: Callable[[bool], None]

    def apply(self, write: Write) -> Any:
        """Return GitHub's answer, or None where there is none."""
        issue = f"issues/{self.number}"
        match write:
            case PostComment(body):
                return self._post_comment(body)
            case EditComment(id_, body):
                return fit(answers.Comment, self._send("PATCH", f"issues/comments/{id_}", {"body": body}))
            case DeleteComment(id_):
                self._delete(f"issues/comments/{id_}")
            case AddLabels(labels):
                if names := [label.name for label in labels if self._make_usable(label)]:
                    return fit(answers.Labels, self._send("POST", f"{issue}/labels", {"labels": names}))
            case RemoveLabel(name):
                self._delete(f"{issue}/labels/{quote(name, safe='')}")
            case Acknowledge(id_):
                reaction = self._send("POST", f"issues/comments/{id_}/reactions", {"content": REACTION})
                return fit(answers.Reaction, reaction)
            case LeaveMark(mark):
                return fit(answers.Reaction, self._send("POST", f"{issue}/reactions", {"content": mark.value}))
        return None

    def _post_comment(self, body: str) -> answers.Comment:
        try:
            return fit(answers.Comment, self._send("POST", f"issues/{self.number}/comments", {"body": body}))
        except RateLimited:
            raise
        except Retryable as failure:
            raise CommentInDoubt(failure) from failure

    def _make_usable(self, label: Label) -> bool:
        """Create the label, which GitHub would otherwise make grey and unexplained. An archived one cannot be set."""
        if existing := self._find(label):
            return not existing.archived_at
        try:
            self._send("POST", "labels", {"name": label.name, "color": label.color, "description": label.description})
        except Refused as error:
            # A pass on another issue can get there first.
            if error.status != 422 or not ("already_exists" in str(error) or self._find(label)):
                raise
        return True

    def _find(self, label: Label) -> answers.Label | None:
        try:
            return self.client.read(answers.Label, f"/repos/{self.repository}/labels/{quote(label.name, safe='')}")
        except NotFound:
            return None

    def _delete(self, path: str) -> None:
        with suppress(NotFound):
            self._send("DELETE", path)

    def _send(self, method: str, path: str, body: object = None) -> Any:
        self.before_write(path.endswith("/comments"))
        return self.client.request(method, f"/repos/{self.repository}/{path}", body)
