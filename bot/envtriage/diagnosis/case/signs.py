"""A symptom in its place: which text it stands in, and which traceback it belongs to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from envtriage.diagnosis.findings import Evidence, evidence_at
from envtriage.diagnosis.knowledge.vocabulary import Version, version_in
from envtriage_parsers import Reading, Symptom
from envtriage_parsers.errors import catalogue
from envtriage_parsers.errors.failures import Failure
from envtriage_parsers.errors.frames import Frame
from envtriage_parsers.errors.symptoms import EXCEPTION, EXCEPTION_CAPTURES, OTHER_WARNING
from envtriage_parsers.prose import words
from envtriage_parsers.versions import package_name

# An environment is often named for a package.
_ENVIRONMENT_FOLDER = re.compile(r"(?<![^\s(])[^\s(]{0,300}(?:site|dist)-packages")
_NAME = re.compile(r"[a-z][a-z0-9_-]{1,60}")
_ABSENT_PACKAGE = re.compile(r"No module named '?(\w+)(?:'|$)")
_MOST_NAMES = 200


class UndeclaredName(LookupError):
    """A rule asked for a kind of symptom, or for a capture, that no table declares."""


@cache
def none_of_each_kind() -> Mapping[str, Sequence["Sign"]]:
    return dict.fromkeys((*catalogue.entries(), EXCEPTION, OTHER_WARNING, *words.areas()), ())


def captures_of(kind: str) -> frozenset[str]:
    if kind in catalogue.entries():
        return catalogue.entries()[kind].captures
    if kind in none_of_each_kind():
        return EXCEPTION_CAPTURES if kind == EXCEPTION else frozenset()
    raise UndeclaredName(f"no symptom is called {kind!r}")


@dataclass(frozen=True, eq=False)
class Sign:
    symptom: Symptom
    source: int
    """Which of the author's texts holds it."""
    reading: Reading
    failure: Failure | None = None

    @property
    def kind(self) -> str:
        return self.symptom.kind

    @property
    def area(self) -> str:
        return self.symptom.area

    @property
    def survived(self) -> bool:
        return self.symptom.survived

    @property
    def is_said(self) -> bool:
        """It is in the reporter's words, and no program's line."""
        return self.kind in words.areas()

    @property
    def sees_gpu(self) -> bool:
        entry = catalogue.entries().get(self.kind)
        return bool(entry and entry.sees_gpu)

    @property
    def line(self) -> str:
        return self.reading.lines[self.symptom.line - 1][:4000]

    @property
    def frames(self) -> tuple[Frame, ...]:
        """Those of the exception that it stands in, innermost last."""
        traceback = self.failure and self.failure.traceback
        if not traceback:
            return ()
        above = (raised for raised in traceback.chain if raised.line <= self.symptom.line and raised.frames)
        own = max(above, key=lambda raised: raised.line, default=None)
        return own.frames if own else traceback.frames

    def value(self, capture: str) -> str:
        """Empty where this wording of the error lacks it."""
        if capture not in captures_of(self.kind):
            raise UndeclaredName(f"{self.kind} captures no {capture!r}")
        return self.symptom.values.get(capture, "")

    def version(self, capture: str) -> Version | None:
        return version_in(self.value(capture))

    @property
    def is_failed_import(self) -> bool:
        is_import_error = self.kind == EXCEPTION and self.value("type") in ("ImportError", "ModuleNotFoundError")
        return self.area == "import" or is_import_error

    @cached_property
    def absent_package(self) -> str | None:
        """A whole package that is not there. That is no fault of the one that imports it."""
        found = _ABSENT_PACKAGE.search(self.line[:300])
        return found and package_name(found[1])

    @cached_property
    def packages(self) -> frozenset[str]:
        """Each word of its line and each folder of its innermost frame, as a distribution's name."""
        paths = () if self.absent_package else (frame.path for frame in self.frames[-1:])
        text = " ".join(_ENVIRONMENT_FOLDER.sub("", part) for part in (self.line, *paths))
        return frozenset(map(package_name, _NAME.findall(text.lower())[:_MOST_NAMES]))

    def evidence(self) -> list[Evidence]:
        lines = range(self.symptom.line, min(self.symptom.last_line, self.symptom.line + 2) + 1)
        found = (evidence_at(self.reading, self.source, line, self.symptom.text) for line in lines)
        return [item for item in found if item.text]


def signs_in(reading: Reading, source: int) -> Iterator[Sign]:
    failures = {id(symptom): failure for failure in reading.failures for symptom in failure.symptoms}
    return (Sign(symptom, source, reading, failures.get(id(symptom))) for symptom in reading.symptoms)
