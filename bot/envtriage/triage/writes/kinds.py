"""What the bot can write to an issue."""

from dataclasses import dataclass

from envtriage.triage.labels import Label
from envtriage.triage.thread.thread import Mark


@dataclass(frozen=True, slots=True)
class PostComment:
    body: str


@dataclass(frozen=True, slots=True)
class EditComment:
    id: int
    body: str


@dataclass(frozen=True, slots=True)
class DeleteComment:
    id: int


@dataclass(frozen=True, slots=True)
class AddLabels:
    labels: tuple[Label, ...]


@dataclass(frozen=True, slots=True)
class RemoveLabel:
    name: str


@dataclass(frozen=True, slots=True)
class Acknowledge:
    """React to a /recheck."""

    id: int


@dataclass(frozen=True, slots=True)
class LeaveMark:
    mark: Mark


Write = PostComment | EditComment | DeleteComment | AddLabels | RemoveLabel | Acknowledge | LeaveMark


@dataclass(frozen=True, slots=True)
class Plan:
    writes: tuple[Write, ...] = ()
    """In an order that is safe to interrupt: comment, labels, reaction."""
    withheld: tuple[str, ...] = ()
    """A sentence for each thing that is not done because a person decided otherwise."""
