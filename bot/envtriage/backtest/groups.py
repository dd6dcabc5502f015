"""Groups the failures that no cause explains by their error. A group need not have one cause."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from textwrap import indent

import yaml

from envtriage.backtest.rows import Row
from envtriage_parsers.versions import series_of

_MOST_SHARED = 6
_LONGEST_ID = 34
_BRAND = re.compile(r"^(?:(?:NVIDIA|GeForce|Tesla|AMD) )+", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Shared:
    """A GPU or a version that `count` of the `among` reports that show its component have."""

    value: str
    count: int
    among: int


@dataclass(frozen=True, slots=True)
class Group:
    pattern: str
    numbers: tuple[int, ...]
    shared: Sequence[Shared]
    entry: str
    """Settings with one entry of `replies`, which matches every issue of the group."""


def groups_of(rows: Sequence[Row], taken_ids: Collection[str]) -> list[Group]:
    """Each error that came up more than once, the most frequent first."""
    by_error = defaultdict(list)
    for row in rows:
        if row.error:
            by_error[row.error].append(row)
    repeated = sorted(
        (item for item in by_error.items() if len(item[1]) > 1), key=lambda item: (-len(item[1]), item[0].pattern)
    )
    taken, groups = set(taken_ids), []
    for error, members in repeated:
        id_ = next(name for name in _ids_for(error.text) if name not in taken)
        taken.add(id_)
        numbers = tuple(row.number for row in members)
        groups.append(Group(error.pattern, numbers, _shared(members), _entry(id_, error.text)))
    return groups


def _shared(members: Sequence[Row]) -> list[Shared]:
    """The GPUs and versions that a group has in common.

    A value counts if more than half of the reports that show its component have it, and two at least.
    """
    by_component: dict[str, list[str]] = defaultdict(list)
    for row in members:
        by_component["GPU"] += (_BRAND.sub("", name) for name in row.environment.gpus[:1])
        for name, version in row.environment.versions.items():
            by_component[name].append(f"{name} {series_of(version)}")
    commonest = (Shared(*Counter(values).most_common(1)[0], len(values)) for values in by_component.values() if values)
    shared = (one for one in commonest if one.count > max(one.among / 2, 1))
    return sorted(shared, key=lambda one: -one.count)[:_MOST_SHARED]


def _ids_for(text: str) -> Iterator[str]:
    words = "-".join(re.findall(r"[a-z0-9]+", text.lower()))
    stem = (words if len(words) <= _LONGEST_ID else words[: _LONGEST_ID + 1].rpartition("-")[0]) or "error"
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))


def _entry(id_: str, text: str) -> str:
    """Draft settings with one reply for this error.

    The reporter's words go only into what is matched, never into what the bot would say.
    """
    entry = {"id": id_, "error": text, "title": "Say what happened.", "message": "Say what to do about it."}
    return "replies:\n" + indent(yaml.safe_dump([entry], sort_keys=False, allow_unicode=True, width=1000), "  ")
