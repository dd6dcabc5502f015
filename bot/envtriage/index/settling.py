"""Lets a verdict ask until it has no question left."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from envtriage.triage.contain import Contain, directly
from envtriage.triage.verdict import Verdict
from envtriage.wheels.questions import Question

if TYPE_CHECKING:
    from envtriage.index.shelf import Shelf

_MOST_ROUNDS = 16


def has_questions(verdict: Verdict) -> bool:
    return bool(verdict.diagnosis.questions and verdict.config.package_index)


def settled(verdict: Verdict, shelf: "Shelf", contain: Contain = directly) -> Verdict:
    """The verdict with its questions answered, within one issue's budget."""
    from envtriage.index.answering import Answerer
    from envtriage.index.budget import Budget

    answerer, shelf.budget = Answerer(shelf, verdict.diagnosis.until), Budget()
    answers: dict[Question[Any], object] = {}
    for _ in range(_MOST_ROUNDS):
        if not (verdict.diagnosis.questions and verdict.given):
            break
        answers |= answerer.answers(verdict.diagnosis.questions)
        verdict = contain(partial(verdict.given, dict(answers)))
    return verdict


@dataclass
class UsersIndex:
    """The index that this user's settings name, behind the user's cache folder. It is opened on first use."""

    is_offline: bool = False
    folder: Path | None = None

    def settle(self, verdict: Verdict) -> Verdict:
        return settled(verdict, self.shelf) if has_questions(verdict) else verdict

    @cached_property
    def shelf(self) -> "Shelf":
        from envtriage.index.address import index_url
        from envtriage.index.shelf import Shelf
        from envtriage.index.stores import FolderStore

        return Shelf(FolderStore(self.folder), index_url(), may_fetch=not self.is_offline)
