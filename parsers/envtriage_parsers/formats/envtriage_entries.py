"""What each entry of the collector's report says. docs/schemas/report.schema.json describes the entries."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from envtriage_parsers import versions
from envtriage_parsers.model import Fact, Role, State

_NAME = r"[A-Za-z0-9][\w.-]{0,99}"
_VERSION = r"\d[\w.+!-]{0,99}"
_LIBRARY = re.compile(
    r"lib([a-z][a-z0-9_]{1,50})(?:[-.][0-9a-f]{8})?\.so[.\d]{0,30}|([a-z_]{2,50}?(?:64)?)(?:_\d{1,4}){0,2}\.dll"
)
_ALTERED = "altered"


class MalformedEntry(ValueError):
    """A value is not of the kind that the collector writes there."""


@dataclass(frozen=True)
class Entry:
    section: str
    values: Mapping[str, object]
    lines: Mapping[str, int]
    """Where the values stand. Reformatted JSON gives each a line of its own."""

    def get(self, key: str, pattern: str = ".*") -> str | None:
        value = self.values.get(key, "")
        if not isinstance(value, str) or (value and not re.fullmatch(pattern, value)):
            raise MalformedEntry(key)
        return value or None

    def need(self, key: str, pattern: str = ".*") -> str:
        if (value := self.get(key, pattern)) is None:
            raise MalformedEntry(key)
        return value

    def fact(self, component: str, role: Role, version: str | None = None, key: str = "version") -> Fact:
        """A fact on the line of `key`. The version `none` stands for what is known to be absent."""
        line = self.lines.get(key) or min(self.lines.values())
        return (
            Fact(component, role, None, line, State.ABSENT)
            if version == "none"
            else Fact(component, role, version, line)
        )


def facts_of(entry: Entry) -> Iterator[Fact]:
    """Sections and keys that a later collector adds within this format are passed over."""
    if entry.section in SECTIONS:
        yield from SECTIONS[entry.section].read(entry)


def _system(entry: Entry) -> Iterator[Fact]:
    name, detail = entry.need("system"), entry.get("detail")
    known = {
        "python": ("python", Role.LOADED),
        "glibc": ("glibc", Role.INSTALLED),
        "gcc": ("gcc", Role.ON_DISK),
        "rocm": ("rocm", Role.ON_DISK),
        "driver": ("driver", Role.LOADED),
        "driver's newest CUDA": ("cuda", Role.DRIVER_MAX),
        "libcuda": ("libcuda", Role.WOULD_LOAD),
    }
    if name == "os":
        yield replace(entry.fact("os", Role.INSTALLED, key="detail"), detail=detail)
    elif name in known:
        yield replace(entry.fact(*known[name], entry.need("version", f"{_VERSION}|none")), path=detail)


def _gpu(entry: Entry) -> Iterator[Fact]:
    fact = entry.fact("gpu", Role.INSTALLED, entry.get("capability", r"\d{1,2}\.\d"), "name")
    yield replace(fact, detail=entry.get("name"))


def _variable(entry: Entry) -> Iterator[Fact]:
    fact = entry.fact("$" + entry.need("variable", r"\w{1,80}"), Role.LOADED, key="value")
    yield replace(fact, detail=entry.get("value") or "")


def _toolkit(entry: Entry) -> Iterator[Fact]:
    fact = entry.fact("cuda", Role.ON_DISK, entry.get("version", f"{_VERSION}|none"))
    yield replace(fact, path=entry.need("toolkit"), via=entry.get("picked_by"))


def _import(entry: Entry) -> Iterator[Fact]:
    name, error = entry.need("import", _NAME), entry.get("error")
    # A module's __version__ can be any text at all.
    version = versions.package_version((entry.get("version") or "")[:200])
    yield replace(
        entry.fact(name, Role.LOADED, version, "error" if error else "version"),
        state=State.FAILED if error else State.PRESENT,
        path=entry.get("file"),
        package=entry.get("package"),
        via=entry.get("via"),
        detail=error,
    )
    if sees_gpu := entry.get("sees_gpu", "yes|no"):
        yield replace(
            entry.fact("gpu-access", Role.LOADED, "none" if sees_gpu == "no" else None, "sees_gpu"), owner=name
        )


def _build(entry: Entry) -> Iterator[Fact]:
    owner = entry.need("build", _NAME)
    for key in ("cuda", "cudnn", "rocm", "xpu"):
        if version := entry.get(key, f"{_VERSION}|none|yes"):
            yield replace(entry.fact(key, Role.BUILT_WITH, None if version == "yes" else version, key), owner=owner)
    if targets := entry.get("archs", r"[\w:+ -]{1,2000}"):
        yield replace(entry.fact("gpu-archs", Role.BUILT_WITH, targets, "archs"), owner=owner)


def _library(role: Role) -> Callable[[Entry], Iterator[Fact]]:
    def read(entry: Entry) -> Iterator[Fact]:
        name, folder, error = entry.need(entry.section), entry.get("folder"), entry.get("error")
        notes = (entry.get("note") or "").split("; ")
        fact = replace(
            entry.fact(_component(name), role, entry.get("version", _VERSION), "error" if error else "version"),
            owner=entry.get("used_by", _NAME),
            process=entry.get("process"),
        )
        if folder is None and notes == ["not on the search path"]:
            yield replace(fact, state=State.ABSENT, detail=name)
            return
        path = entry.need("folder").rstrip("/\\") + ("\\" if "\\" in entry.need("folder") else "/") + name
        yield replace(
            fact,
            state=State.FAILED if error else State.PRESENT,
            path=path,
            via=entry.get("via"),
            package=entry.get("package"),
            altered=_ALTERED in notes,
            detail=error or "; ".join(note for note in notes if note != _ALTERED) or None,
        )
        if cuda := entry.get("cuda", _VERSION):
            yield replace(
                entry.fact("cuda", Role.BUILT_WITH, cuda, "cuda"), owner="cudnn", path=path, process=fact.process
            )

    return read


def _component(file_name: str) -> str:
    found = _LIBRARY.fullmatch(file_name.lower())
    if found is None:
        raise MalformedEntry("library")
    stem = (found[1] or found[2]).removesuffix("64")
    return "libcuda" if stem in ("cuda", "nvcuda") else stem


def _package(entry: Entry) -> Iterator[Fact]:
    name, _, version = entry.need("package", f"{_NAME}=={_VERSION}").partition("==")
    yield replace(entry.fact(name, Role.INSTALLED, version, "package"), path=entry.get("folder"))


def _requirement(entry: Entry) -> Iterator[Fact]:
    text = entry.need("requirement", rf"{_NAME}(?:[<>=!~][\w.*+!<>=~,-]{{1,200}})?")
    name = re.split("[<>=!~]", text, maxsplit=1)[0]
    yield replace(entry.fact(name, Role.REQUIRED, text[len(name) :], "requirement"), owner=entry.need("of", _NAME))


def _missing(entry: Entry) -> Iterator[Fact]:
    yield entry.fact(entry.need("not_installed", _NAME), Role.INSTALLED, "none")


def _prose(entry: Entry) -> Iterator[Fact]:
    """Error lines are left to the symptom scanner, and notes to people."""
    yield from ()


class Section(NamedTuple):
    key: str
    """The first column, whose title names the table in Markdown."""
    read: Callable[[Entry], Iterator[Fact]]
    merged: bool = False
    """In Markdown the first cell may list several entries."""


SECTIONS = {
    "system": Section("system", _system),
    "gpus": Section("gpu", _gpu, merged=True),
    "variables": Section("variable", _variable),
    "toolkits": Section("toolkit", _toolkit),
    "imports": Section("import", _import),
    "builds": Section("build", _build),
    "loaded": Section("loaded", _library(Role.LOADED), merged=True),
    "would_load": Section("would_load", _library(Role.WOULD_LOAD), merged=True),
    "on_disk": Section("on_disk", _library(Role.ON_DISK), merged=True),
    "packages": Section("package", _package, merged=True),
    "requirements": Section("requirement", _requirement, merged=True),
    "missing": Section("not_installed", _missing, merged=True),
    "errors": Section("error", _prose),
    "notes": Section("note", _prose),
}
