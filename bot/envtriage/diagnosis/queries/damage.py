"""Which of the damaged files that the collector lists are behind a failure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.queries.modules import frame_at
from envtriage_parsers import Fact, Role, State
from envtriage_parsers.versions import package_name

# Reading a mapped file past its end is a bus error, and code that was cut jumps anywhere.
_CRASH = re.compile(r"SIG(?:BUS|SEGV)|Bus error|Segmentation fault|access violation|0xC0000005", re.IGNORECASE)
_COMPILED = re.compile(r"\.(?:so[.\d]*|dll|pyd|dylib)$")
_SYNTAX = re.compile(r"(?:Syntax|Indentation)Error")


@dataclass(frozen=True)
class Failed:
    """An error's text, with the packages and the last file on its way."""

    text: str
    packages: frozenset[str]
    last_file: str


@dataclass(frozen=True)
class Damage:
    fact: Fact

    @property
    def package(self) -> str:
        return self.fact.owner or ""

    @property
    def file(self) -> str:
        """From the package's folder on."""
        return frame_at(self.fact.path or "").path.rpartition("-packages/")[2]

    @property
    def top_module(self) -> str:
        return self.file.partition("/")[0]

    @property
    def is_half_removed(self) -> bool:
        return self.fact.detail == "half-removed"

    def is_behind(self, failed: Failed, users: frozenset[str]) -> bool:
        """`users` require the package. A file that was edited or stripped on purpose has the wrong size, and works."""
        own = {self.package, package_name(self.top_module)}
        if self.is_half_removed:
            return bool(own & failed.packages)
        if _COMPILED.search(self.file):
            is_crash = bool(_CRASH.search(failed.text) and (own | users) & failed.packages)
            # A library that lacks a symbol has been read whole.
            is_named = self._is_named(failed.text) and "symbol" not in failed.text
            return is_named or (is_crash and self.fact.detail == "wrong-size")
        is_unparsed = bool(_SYNTAX.search(failed.text)) and failed.last_file.endswith(self.file)
        # The package's own code wants nothing that its release lacks.
        is_missed = f"-packages/{self.top_module}/" in failed.last_file and f"'{self._module}'" in failed.text
        return is_unparsed or is_missed or self._is_named(failed.text)

    @property
    def _module(self) -> str:
        folder, _, name = self.file.rpartition("/")
        return f"{folder}/{name.partition('.')[0]}".strip("/").removesuffix("/__init__").replace("/", ".")

    def _is_named(self, text: str) -> bool:
        name = self.file.rpartition("/")[2]
        is_file_named = bool(_COMPILED.search(name)) and name in text
        # An edited module lacks a name only if its release does, so only an absent one counts.
        return is_file_named or (self.fact.detail == "missing" and _names_module(text, self._module))


def _names_module(text: str, module: str) -> bool:
    parent, _, name = module.rpartition(".")
    return f"'{module}'" in text or (f"'{name}'" in text and f"'{parent}'" in text)


def failed_at(case: Case, sign: Sign) -> Failed:
    """The collector lists an error's way beside it, and a pasted error has its frames."""
    route = [
        fact
        for fact in case.machine.all("failure")
        if (case.machine.source_of(fact), fact.line) == (sign.source, sign.symptom.line)
    ]
    passed = {package_name(frame.package) for frame in sign.frames if frame.package}
    # A report's row also names folders, and what it is an import of.
    is_row = bool(sign.failure and sign.failure.in_report)
    text = route[0].detail or "" if route else sign.symptom.text if is_row and sign.area == "other" else sign.line
    last = sign.frames[-1].path if sign.frames else _last_file(route)
    return Failed(text, frozenset({*passed, *_owners(route), *sign.packages}), last)


def failed_import(case: Case, fact: Fact) -> Failed:
    route = [one for one in case.machine.all("failure") if one.process == fact.component]
    return Failed(fact.detail or "", frozenset({fact.component, *_owners(route)}), _last_file(route))


def failed_imports(case: Case) -> list[Fact]:
    """The collector's own."""
    return [f for f in case.machine.facts if f.state is State.FAILED and f.role is Role.LOADED and f.process != "run"]


def _owners(route: Sequence[Fact]) -> set[str]:
    return {fact.owner for fact in route if fact.owner}


def _last_file(route: Sequence[Fact]) -> str:
    return frame_at(route[-1].path or "").path if route else ""
