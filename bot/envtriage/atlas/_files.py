"""The files in data/, and their formats. The builder writes them with the same definitions."""

import json
import lzma
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TypedDict, cast

from packaging.version import Version

DATA = Path(__file__).with_name("data")

# The state of a name in one release.
PRESENT = "y"
CONDITIONAL = "c"  # defined under an `if` or a `try`, so a machine may lack it
CXX11 = "x"  # a native symbol that is present, and spelt for the C++11 ABI
DOUBTFUL = "?"
ABSENT = "n"

# A module is PRESENT, DOUBTFUL or ABSENT, or is present with more than the atlas can list:
MORE_NAMES = "o"
MORE_MODULES = "m"
MORE_OF_BOTH = "b"


class Contents(TypedDict):
    """contents.json: which package's file to open."""

    packages: list[str]
    modules: dict[str, str]
    symbols: list[str]
    libraries: dict[str, list[str]]


class StoredRelease(TypedDict):
    """One entry of releases/PACKAGE.xz. Both mappings are by platform."""

    day: str
    yanked: bool
    python: str
    tags: list[str]
    requires: dict[str, list[str]]
    libraries: dict[str, list[str]]


class Table:
    """The state of many names in many releases, as text that is searched and never parsed whole.

    The first line lists the releases read. Each other line is a section, such as a module or a library, with fields
    separated by tabs: its title, its own states, and then groups of "STATES name name ". STATES gives the first
    state and each change: "n3y7n" is absent from the first three releases, and again from the eighth.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self.releases = tuple(map(Version, text[: text.index("\n")].split()))

    def sections(self) -> Iterator["Section"]:
        for line in self._text.splitlines()[1:]:
            yield Section(line, len(self.releases))

    def titles_with(self, name: str) -> Iterator[str]:
        """The titles of the sections that list a name."""
        position = 0
        while (position := self._text.find(f" {name} ", position + 1)) > 0:
            start = self._text.rfind("\n", 0, position) + 1
            yield self._text[start : self._text.index("\t", start)]

    def section(self, title: str) -> "Section | None":
        start = self._text.find(f"\n{title}\t") + 1
        return Section(self._text[start : self._text.index("\n", start)], len(self.releases)) if start else None


class Section:
    def __init__(self, line: str, release_count: int) -> None:
        self.title, own_states, self._groups = line.split("\t", 2)
        self._release_count = release_count
        self.states = self._expand(own_states)

    def states_of(self, name: str) -> str:
        """The name's state in each release, as one letter for each."""
        position = self._groups.find(f" {name} ") if re.fullmatch(r"\S+", name) else -1
        if position < 0:
            return ABSENT * self._release_count
        start = self._groups.rfind("\t", 0, position) + 1
        return self._where_present(self._groups[start : self._groups.index(" ", start)])

    def groups(self) -> Iterator[tuple[str, list[str]]]:
        for group in filter(None, self._groups.split("\t")):
            code, *names = group.split()
            yield self._where_present(code), names

    def _where_present(self, code: str) -> str:
        """A name's states, made absent in the releases that lack its section.

        Its code says nothing of those releases, which keeps most codes one letter.
        """
        pairs = zip(self._expand(code), self.states, strict=True)
        return "".join(ABSENT if own == ABSENT else state for state, own in pairs)

    def _expand(self, code: str) -> str:
        states = ""
        for state, end in re.findall(r"(\D)(\d*)", code):
            states = states.ljust(int(end or self._release_count), state)
        return states


def path_of(kind: str, package: str, data: Path | None = None) -> Path:
    return (data or DATA) / kind / f"{package}.xz"


def read_text(path: Path) -> str:
    return lzma.decompress(path.read_bytes()).decode()


@cache
def contents() -> Contents:
    return cast(Contents, json.loads((DATA / "contents.json").read_bytes()))


@cache
def table(kind: str, package: str) -> Table:
    return Table(read_text(path_of(kind, package)))
