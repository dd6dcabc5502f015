"""Answers the diagnosis's questions about packages, within one issue's budget."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any, TypeVar

from packaging.version import Version

from envtriage.atlas import History, Release
from envtriage.index.budget import NoAnswer
from envtriage.index.shelf import Listed, Shelf
from envtriage.wheels import probing
from envtriage.wheels.questions import Dated, Metadata, Origin, Question, Releases, When, Where, WhichRan
from envtriage.wheels.search import Sample, history_of, releases_that_fit
from envtriage.wheels.sources import Sources
from envtriage.wheels.states import FAILS, FAILS_OTHERWISE, MAY_FAIL, SWALLOWS, UNREAD

_Json = TypeVar("_Json")

FIRST_DAY = date(2017, 1, 1)
_AS_HISTORY = str.maketrans({FAILS_OTHERWISE: FAILS, SWALLOWS: MAY_FAIL, UNREAD: MAY_FAIL})


@dataclass(frozen=True)
class Answerer:
    shelf: Shelf
    until: date | None = None
    """Releases after this day are not seen."""

    def answers(self, questions: Iterable[Question[Any]]) -> dict[Question[Any], object]:
        """Each question's answer, or the `Unknown` that says why it has none."""
        answers: dict[Question[Any], object] = {}
        for question in questions:
            try:
                answers[question] = self._answer(question)
            except NoAnswer as error:
                answers[question] = error.reason
        return answers

    def _answer(self, question: Question[Any]) -> object:
        listing = {
            version: one
            for version, one in self.shelf.listing(question.package).items()
            if one.release.was_out_by(self.until)
        }
        match question:
            case Releases():
                return tuple(one.release for one in listing.values() if not one.release.yanked)
            case Metadata():
                return self._with_requirements(listing.get(question.version))
            case When():
                return self._dated(question, listing)
            case WhichRan():
                look = partial(probing.offsets_of, question.lines)
                sample = self._sample(listing, [question.stated], question.lines, look)
                return releases_that_fit(sample, question.stated)
            case Where():
                look_for = partial(probing.module_defining, question.defined)
                sampled = self._sample(listing, [question.version], question.defined, look_for)
                return _first_found(
                    sampled, [question.version] if question.version in listing else sampled.releases[-1:]
                )
            case Origin():
                look_for = partial(probing.origin_of, question.file, question.name)
                sampled = self._sample(listing, [question.version], (question.file, question.name), look_for)
                return _first_found(sampled, [question.version, *sampled.spread(6)])
        raise TypeError(f"{type(question).__name__} is no question that the index answers")

    def _with_requirements(self, listed: Listed | None) -> Release | None:
        lines = self.shelf.requirements(listed.file) if listed else None
        return listed.release.requiring(lines) if listed and lines is not None else None

    def _dated(self, question: When, listing: dict[Version, Listed]) -> Dated:
        sample = self._sample(listing, question.of_interest, question.probe, partial(probing.state_of, question.probe))
        known = question.known.states if question.known else {}
        if known:
            oldest, newest = min(known), max(known)
            sample.releases = sorted([*known, *(one for one in sample.releases if not oldest <= one <= newest)])
        states = history_of(sample, question.of_interest, known)
        history = History(question.package, tuple(states), "".join(states.values()).translate(_AS_HISTORY))
        return Dated(history, tuple(version for version, state in states.items() if state in (FAILS, MAY_FAIL)))

    def _sample(
        self,
        listing: dict[Version, Listed],
        installed: Iterable[Version | None],
        what: object,
        look: Callable[[Sources], _Json],
    ) -> Sample[_Json]:
        """The releases that count: those on offer since FIRST_DAY, and any that somebody has installed."""
        installed = set(installed)
        versions = [
            version
            for version, one in listing.items()
            if one.file
            and (version in installed or not (one.release.yanked or (one.release.day or FIRST_DAY) < FIRST_DAY))
        ]
        return Sample(versions, lambda version: self.shelf.looked_at(listing[version].file, what, look))


def _first_found(sample: Sample[str], releases: Iterable[Version | None]) -> str:
    for release in filter(None, releases):
        sample.take([release])
        if found := sample.found.get(release):
            return found
    return ""
