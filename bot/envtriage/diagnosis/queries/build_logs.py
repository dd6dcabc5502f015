"""What the lines around an error say of the build or the checkout that it happened in."""

import re
from collections.abc import Sequence

from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign

_BUILD_OUTPUT = re.compile(
    r"\[end of output\]|lines of output\]|did not run successfully|[Bb]uild backend|Backend subprocess"
)
_BUILT_IN_PLACE = re.compile(r"install\b[^\n]{0,40} (?:-e|--editable) |setup\.py (?:develop|build_ext)")
_INSTALL_COMMAND = re.compile(r"\b(?:pip3? install|uv (?:add|sync)|poetry (?:add|install))\b")
_NEARBY = 12
_LONGEST_OUTPUT = 200


def is_in_a_build(sign: Sign) -> bool:
    """An installer ran the code that failed, to build a package."""
    if any(frame.is_build_backend or frame.is_in_isolated_build for frame in sign.frames):
        return True
    return any(_BUILD_OUTPUT.search(line[:300]) for line in lines_around(sign))


def is_from_an_install(case: Case, sign: Sign) -> bool:
    """Only the error's last line is quoted, and the words say that it stopped `pip install`."""
    if sign.frames or not case.shown("install-fails", "build-fails"):
        return False
    return any(_INSTALL_COMMAND.search(line[:300]) for line in sign.reading.lines[: sign.symptom.line])


def lines_around(sign: Sign) -> Sequence[str]:
    """An installer says above and below a build's output which step it belongs to."""
    traceback = sign.failure and sign.failure.traceback
    first = traceback.line if traceback else sign.symptom.line
    start = max(first - _NEARBY, sign.symptom.line - _LONGEST_OUTPUT, 0)
    return sign.reading.lines[start : sign.symptom.line + _NEARBY]


def is_built_in_place(sign: Sign) -> bool:
    """The text shows an editable install."""
    return any(_BUILT_IN_PLACE.search(line[:300]) for line in sign.reading.lines)
