"""What the solver asks of the atlas thousands of times, remembered."""

from bisect import bisect
from functools import cache, lru_cache

from envtriage import atlas
from envtriage.diagnosis.knowledge.vocabulary import Requirement, Version
from envtriage_parsers.versions import numbers

_CACHED = 32768


def is_in_atlas(package: str) -> bool:
    return package in _packages()


@cache
def _packages() -> frozenset[str]:
    return frozenset(atlas.packages())


@cache
def releases_of(package: str) -> dict[str, atlas.Release]:
    return {str(one.version): one for one in atlas.releases(package)}


@lru_cache(maxsize=_CACHED)
def accepts(specifier: str, version: str) -> bool:
    return Requirement("", specifier).accepts(Version(version))


@cache
def newest_first(release: str) -> tuple[int, ...]:
    return tuple(-number for number in (*(*numbers(release), 0, 0)[:4], int(release.partition(".post")[2] or 0)))


@lru_cache(maxsize=_CACHED)
def series_between(package: str, current: str, release: str) -> int:
    """How many series `release` is ahead of `current`: negative for going back.

    xformers counts its releases in the third number.
    """
    places = 3 if package == "xformers" else 2
    series = _series(package, places)
    return bisect(series, numbers(release)[:places]) - bisect(series, numbers(current)[:places])


@cache
def _series(package: str, places: int) -> list[tuple[int, ...]]:
    return sorted({one.version.release[:places] for one in atlas.releases(package)})
