"""Chooses which of a package's releases to read, so that a few of hundreds give its whole history."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Generic, TypeVar

from packaging.version import Version

from envtriage.wheels.states import MAY_WORK, UNREAD, WORKS

Result = TypeVar("Result")

_SPREAD = 5
_MOST_MAJORS = 4
_MOST_UNREADABLE = 12
_MOST_STEPS_TO_A_FIT = 14
# A line that a file lacks is further away than any that has only moved.
_LOST_LINE = 1000


class Sample(Generic[Result]):
    """What was found in the releases that have been read so far."""

    def __init__(self, releases: Sequence[Version], read: Callable[[Version], Result | None]) -> None:
        """`read` gives None for a release that cannot be read, which then no longer counts as one."""
        self.releases, self._read = list(releases), read
        self.found: dict[Version, Result] = {}
        self._unreadable = 0

    def take(self, releases: Iterable[Version]) -> None:
        for release in releases:
            if release in self.found or release not in self.releases:
                continue
            if (result := self._read(release)) is None:
                self.releases.remove(release)
                self._unreadable += 1
            else:
                self.found[release] = result

    def spread(self, count: int) -> list[Version]:
        """The last release of the newest majors and of some evenly spread series, and the oldest release."""
        unread = [release for release in self.releases if release not in self.found]
        ends = list({release.release[:2]: release for release in unread}.values())
        ends = ends if len(ends) >= count else unread
        picked = (ends[(len(ends) - 1) * step // (count - 1)] for step in reversed(range(count)) if ends)
        majors = list({release.major: release for release in unread}.values())
        return list(dict.fromkeys([*majors[: -_MOST_MAJORS - 1 : -1], *picked, *unread[:1]]))

    def gaps(self) -> list[tuple[Version, Version, Version]]:
        """Each two neighbours among those read that have releases between them, with the one to read next."""
        places = [at for at, release in enumerate(self.releases) if release in self.found]
        return [
            (self.releases[low], self.releases[high], self._between(low, high))
            for low, high in pairwise(places)
            if high - low > 1
        ]

    def _between(self, low: int, high: int) -> Version:
        """The release at the edge of a major or a series that is nearest the middle, since most changes come there."""
        releases, middle = self.releases, (low + high) // 2
        for depth in (1, 2):
            edges = (
                at
                for at in range(low + 1, high)
                if releases[at - 1].release[:depth] != releases[at + 1].release[:depth]
            )
            if (nearest := min(edges, key=lambda at: abs(at - middle), default=None)) is not None:
                return releases[nearest]
        return releases[middle]

    def bisect(self, key: Callable[[Result], bool]) -> None:
        """Reads on until every change of the key lies between two neighbouring releases."""
        while self._unreadable < _MOST_UNREADABLE:
            middles = [middle for low, high, middle in self.gaps() if key(self.found[low]) != key(self.found[high])]
            if not middles:
                return
            self.take(middles)
        for low, high, _ in self.gaps():
            if key(self.found[low]) != key(self.found[high]):
                self.releases = [release for release in self.releases if not low < release < high]

    def filled(self) -> dict[Version, Result]:
        """A result for each release from the oldest that was read to the newest: that of the next one read."""
        results, oldest = {}, next((release for release in self.releases if release in self.found), None)
        current = None
        for release in reversed(self.releases):
            current = self.found.get(release, current)
            if current is not None and oldest and release >= oldest:
                results[release] = current
        return dict(reversed(results.items()))


def history_of(sample: Sample[str], of_interest: Sequence[Version], known: Mapping[Version, str]) -> dict[Version, str]:
    """A probe's state in each release.

    Names come and go, so bisecting from the two ends would miss some. Probes are spread out first.
    """
    offered = list(sample.releases)
    sample.found.update(known)
    sample.take([*of_interest, *sample.spread(_SPREAD)])
    if not any(map(_works, sample.found.values())):
        sample.take([middle for _, _, middle in sample.gaps()])
    working = [release for release, state in sample.found.items() if _works(state)]
    is_gone = working and not _works(sample.found[max(sample.found)])
    if is_gone and not known and all(release >= min(working) for release in of_interest):
        # Where a name is gone, when it first came matters only to somebody who may be on an earlier release.
        sample.releases = [release for release in sample.releases if release >= min(working)]
    sample.bisect(_works)
    states = sample.filled()
    for low, high in pairwise(list(states)):
        if _works(states[low]) != _works(states[high]):
            states |= {release: UNREAD for release in offered if low < release < high}
    return dict(sorted(states.items()))


def releases_that_fit(sample: Sample[list[int | None]], stated: Version | None) -> tuple[Version, ...]:
    """The releases in which every line of a traceback has its number.

    Few do, so the search goes towards the release whose lines are nearest, and then finds the edges.
    """
    sample.take([stated] if stated else [])
    if stated and _fits(sample.found.get(stated, [None])):
        return (stated,)
    sample.take(sample.spread(_SPREAD))
    for _ in range(_MOST_STEPS_TO_A_FIT):
        gaps, found = sample.gaps(), sample.found
        if not gaps or any(map(_fits, found.values())):
            break
        sample.take([min(gaps, key=lambda gap: _promise(found[gap[0]], found[gap[1]]))[2]])
    sample.bisect(_fits)
    return tuple(release for release, offsets in sample.filled().items() if _fits(offsets))


def _works(state: str) -> bool:
    return state in (WORKS, MAY_WORK)


def _fits(offsets: Sequence[int | None]) -> bool:
    return all(offset == 0 for offset in offsets)


def _promise(low: Sequence[int | None], high: Sequence[int | None]) -> tuple[int, int]:
    """Sort key: how far the lines' places lie outside what these two releases enclose, then how far from both."""
    outside = distance = 0
    for pair in zip(low, high, strict=True):
        offsets = [offset for offset in pair if offset is not None]
        nearest = min(map(abs, offsets), default=_LOST_LINE)
        outside += 0 if offsets and min(offsets) <= 0 <= max(offsets) else nearest
        distance += sum(map(abs, offsets)) + _LOST_LINE * (2 - len(offsets))
    return outside, distance
