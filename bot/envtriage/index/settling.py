"""Lets a verdict ask until it has no question left."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from envtriage.triage.verdict import Verdict
from envtriage.wheels.questions import Question

if TYPE_CHECKING:
    from envtriage.index.shelf import Shelf

_MOST_ROUNDS = 12


def settled(verdict: Verdict, shelf: Callable[[], "Shelf"], until: date | None = None) -> Verdict:
    """The verdict with its questions answered, within one budget. `shelf` is called only if it has any."""
    if not (verdict.diagnosis.questions and verdict.config.package_index):
        return verdict
    from envtriage.index.answering import Answerer
    from envtriage.index.budget import Budget

    answerer = Answerer(shelf(), until)
    answerer.shelf.budget = Budget()
    answers: dict[Question[Any], object] = {}
    for _ in range(_MOST_ROUNDS):
        if not (verdict.diagnosis.questions and verdict.given):
            break
        answers |= answerer.answers(verdict.diagnosis.questions)
        verdict = verdict.given(dict(answers))
    return verdict


@dataclass
class UsersIndex:
    """The index that this user's settings name, behind the user's cache folder."""

    is_offline: bool = False
    folder: Path | None = None

    def settle(self, verdict: Verdict, until: date | None = None) -> Verdict:
        return settled(verdict, lambda: self.shelf, until)

    @cached_property
    def shelf(self) -> "Shelf":
        from envtriage.index.address import index_url
        from envtriage.index.shelf import Shelf
        from envtriage.index.stores import FolderStore

        return Shelf(FolderStore(self.folder), index_url(), may_fetch=not self.is_offline)

    def __getstate__(self) -> dict[str, object]:
        """Each process opens a shelf of its own."""
        return {"is_offline": self.is_offline, "folder": self.folder}
