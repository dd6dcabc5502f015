"""pip's requirements files: https://pip.pypa.io/en/stable/reference/requirements-file-format/"""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from envtriage.project_files.statement import Statement, Weight
from envtriage_parsers.versions import name_before_version

_COMMENT = re.compile(r"(?<!\S)#.*")
_OPTION = re.compile(r"""(?<!\S)(--[a-z-]+|-[a-z])[=\s]*("[^"]*"|'[^']*'|[^\s-]\S*)?""")
_INCLUDES = {"-r": Weight.NEEDED, "--requirement": Weight.NEEDED}
_INCLUDES |= {"-c": Weight.CONSTRAINT, "--constraint": Weight.CONSTRAINT}
_INDEXES = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links")
_NAME_AT_ADDRESS = re.compile(r"[\w.-]+\s*(?:\[[^\]]*\]\s*)?@")
_ARCHIVES = (".whl", ".zip", ".tar.gz", ".tar.bz2", ".tgz")
_EGG = re.compile(r"[#&]egg=([\w.-]+(?:\[[\w,.-]*\])?)")


def read(text: str, statement: Statement) -> None:
    for line in _joined_lines(text):
        first_option = _OPTION.search(line)
        if wanted := line[: first_option.start() if first_option else None].strip():
            _read_requirement(wanted, statement)
        for option, quoted in _OPTION.findall(line):
            value = quoted.strip("\"'")
            if option in _INCLUDES:
                statement.include(value, _INCLUDES[option])
            elif option in _INDEXES:
                statement.add_index(value)
            elif option in ("-e", "--editable"):
                _read_location(value, "", statement)


def _joined_lines(text: str) -> Iterator[str]:
    """The lines without comments, and with their continuations."""
    parts = []
    for line in (*text.splitlines(), ""):
        content = _COMMENT.sub("", line).rstrip()
        parts.append(content.removesuffix("\\"))
        if not content.endswith("\\"):
            yield "".join(parts)
            parts = []


def _read_requirement(text: str, statement: Statement) -> None:
    wanted, _, marker = (part.strip() for part in text.partition(";"))
    if _NAME_AT_ADDRESS.match(wanted):
        # PEP 508 wants a space between an address and its marker, and pip does not.
        statement.require(wanted, marker=marker)
    elif "/" in wanted or "\\" in wanted or wanted.endswith(_ARCHIVES):
        _read_location(wanted, marker, statement)
    else:
        statement.require(text)


def _read_location(location: str, marker: str, statement: Statement) -> None:
    """Only `#egg=` and a wheel's name say which package it is. A folder's or a repository's name is a guess.

    A guess is good enough to keep the public package of that name away, but not to declare a need.
    """
    path = re.split(r"[#?\[]", location, maxsplit=1)[0].replace("\\", "/").rpartition("://")[2]
    # A revision follows the `@` after the host, and a forge's archive follows the repository's name.
    host, slash, rest = path.partition("/")
    path = host + slash + rest.partition("@")[0].partition("/archive/")[0]
    last = unquote(path.rstrip("/").rpartition("/")[2])
    if egg := _EGG.search(location):
        name, bracket, extras = egg[1].partition("[")
        statement.require(name_before_version(name) + bracket + extras, marker=marker, is_sourced=True)
    elif last.endswith(".whl"):
        statement.require(last.partition("-")[0], marker=marker, is_sourced=True)
    else:
        statement.add_source_for(name_before_version(last.removesuffix(".git")))
