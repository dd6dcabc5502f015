"""Reads a wheel's sources and libraries straight from the archive. Nothing in it is run."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path, PurePosixPath
from typing import TypedDict
from zipfile import ZipFile, ZipInfo

from atlas_builder.packages import Package
from envtriage.index.archives import SourceArchive
from envtriage.wheels.layout import is_extension, words_in
from envtriage.wheels.outline import outline

_NUMBERED_DTYPE = re.compile(r", (\w+)\) +/\* \d+ \*/")


class Contents(TypedDict):
    sources: dict[str, str]  # the outline of each source and stub, by path
    words: dict[str, list[str]]  # the identifiers in each compiled file, by path
    symbols: dict[str, list[str]]  # nm's letter and the name of each symbol, by library
    dtypes: list[str]


class Reader:
    """Reads one package's releases. Most files are the same as in the release before, and are outlined once."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._folders = tuple(module.replace(".", "/") + "/" for module in package.modules)
        self._outlines: dict[tuple[int, int], str] = {}

    def read(self, path: Path) -> Contents:
        if path.suffix != ".whl":
            return Contents(sources=self._archived_sources(path), words={}, symbols={}, dtypes=[])
        contents = Contents(sources={}, words={}, symbols={}, dtypes=[])
        with ZipFile(path) as wheel:
            for member in wheel.infolist():
                name = PurePosixPath(member.filename).name
                if self._is_source(member.filename):
                    contents["sources"][member.filename] = self._outline(wheel, member)
                if self._has_python_names(member.filename):
                    contents["words"][member.filename] = sorted(words_in(wheel.read(member)))
                if self._package.symbols and re.fullmatch(self._package.symbols, name) and ".so" in name:
                    contents["symbols"][name] = _defined_symbols(wheel, member)
                if name == self._package.dtypes_in:
                    contents["dtypes"] += dtypes_in(wheel.read(member).decode())
        return contents

    def _is_source(self, path: str) -> bool:
        return path.startswith(self._folders) and path.endswith((".py", ".pyi")) and "/tests/" not in path

    def _has_python_names(self, path: str) -> bool:
        name = PurePosixPath(path).name
        if not path.startswith(self._folders) or "/tests/" in path:
            return False
        if self._package.native_names and re.fullmatch(self._package.native_names, name):
            return True
        return is_extension(path)

    def _outline(self, wheel: ZipFile, member: ZipInfo) -> str:
        key = (member.CRC, member.file_size)
        if key not in self._outlines:
            self._outlines[key] = outline(wheel.read(member).decode("utf-8-sig", "replace"))
        return self._outlines[key]

    def _archived_sources(self, path: Path) -> dict[str, str]:
        with path.open("rb") as packed:
            files = SourceArchive(packed).paths
        return {name: outline(files[name].decode("utf-8-sig", "replace")) for name in filter(self._is_source, files)}


def dtypes_in(header: str) -> list[str]:
    """Those with a width in their name, such as UInt4, which Python calls the same in lower case."""
    return [name.lower() for name in _NUMBERED_DTYPE.findall(header) if not name.isalpha()]


def _defined_symbols(wheel: ZipFile, member: ZipInfo) -> list[str]:
    with tempfile.NamedTemporaryFile() as library, wheel.open(member) as packed:
        shutil.copyfileobj(packed, library, 1 << 20)
        library.flush()
        command = ["nm", "--dynamic", "--defined-only", "--no-sort", "--without-symbol-versions", library.name]
        listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [line.split(" ", 1)[1] for line in listing.splitlines()]
