"""Which modules a release's files make up."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

_EXTENSION = re.compile(r"(?!lib\w*\.so$)\w+(?:\.(?:cpython-[\w-]+|abi3|cp\d+-\w+))?\.(?:so|pyd)")
_LAST_WORD_OF_A_C_STRING = re.compile(rb"\0(?:[\w.]{0,200}\.)?([A-Za-z_]\w{1,60})(?=\0)")


@dataclass
class ModuleFiles:
    """The paths of one module's files. A folder without __init__.py has none of them."""

    source: str | None = None
    stub: str | None = None
    binary: str | None = None
    is_package: bool = False


class Layout(dict[str, ModuleFiles]):
    """Each module's files, by its dotted name."""

    def __init__(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path.endswith(".py"):
                self._files_of(path).source = path
            elif path.endswith(".pyi"):
                self._files_of(path).stub = path
            elif is_extension(path):
                self._files_of(path).binary = path

    def _files_of(self, path: str) -> ModuleFiles:
        folder, _, file_name = path.rpartition("/")
        package = parent = folder.replace("/", ".")
        while parent and not (parent in self and self[parent].is_package):
            self.setdefault(parent, ModuleFiles()).is_package = True
            parent = parent.rpartition(".")[0]
        stem = file_name.partition(".")[0]
        return self.setdefault(package if stem == "__init__" else f"{package}.{stem}".lstrip("."), ModuleFiles())

    def absolute(self, module: str, origin: str) -> str:
        """The module that `from ORIGIN import ...` names in this one. `origin` has its leading dots."""
        name = origin.lstrip(".")
        level = len(origin) - len(name)
        if not level:
            return origin
        parts = module.split(".")
        kept = len(parts) - level + self[module].is_package
        return ".".join(filter(None, [*parts[:kept], name]))

    def below(self, package: str) -> list[str]:
        """The modules inside a package, at any depth."""
        return self._below.get(package, [])

    @cached_property
    def _below(self) -> dict[str, list[str]]:
        below = defaultdict(list)
        for module in self:
            package = module
            while package := package.rpartition(".")[0]:
                below[package].append(module)
        return below


def is_extension(path: str) -> bool:
    """Whether the file is a compiled module, and not a plain library."""
    return path.endswith((".so", ".pyd")) and bool(_EXTENSION.fullmatch(path.rpartition("/")[2]))


def words_in(binary: bytes) -> frozenset[str]:
    """The identifiers in compiled code, among which are all the names that it gives to Python."""
    return frozenset(word.decode() for word in _LAST_WORD_OF_A_C_STRING.findall(binary))
