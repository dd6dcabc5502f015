"""The hidden first line of the bot's comment. Comments outlive releases, so every later release must read it."""

import re
from dataclasses import dataclass
from enum import Enum

_PATTERN = re.compile(r"<!-- envtriage:v1 (diagnosis|request|resolved|clean)(?: recheck=(\d{1,20}))? -->")


class Kind(str, Enum):
    DIAGNOSIS = "diagnosis"
    REQUEST = "request"
    RESOLVED = "resolved"
    """There was a diagnosis, and it no longer holds."""
    CLEAN = "clean"
    """Nothing was found, but a request or a /recheck has to be answered."""


@dataclass(frozen=True, slots=True)
class Marker:
    kind: Kind
    recheck: int = 0
    """The id of the newest /recheck that the comment answers."""

    def __str__(self) -> str:
        recheck = f" recheck={self.recheck}" if self.recheck else ""
        return f"<!-- envtriage:v1 {self.kind.value}{recheck} -->"


def read_marker(body: str) -> Marker | None:
    match = _PATTERN.match(body)
    return Marker(Kind(match[1]), int(match[2] or 0)) if match else None
