"""Imports that found a package, but not its compiled part."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from envtriage import atlas
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.queries import build_logs, modules
from envtriage_parsers import Role
from envtriage_parsers.errors.frames import Frame
from envtriage_parsers.versions import package_name

# How extension modules are named: inside their package, or beside it.
_COMPILED = r"_C(?:_\w+)?|\w+_(?:C|cuda)|_ext|\w+_cuda_ext|_\w*(?:cuda|pybind|pywrap)\w*|cython_\w+|\w+_cython"
_INSIDE = re.compile(rf"(\w+)(?:(?:\.\w+){{0,4}}\.(?:{_COMPILED})|(?:\.\w+){{0,2}}\.ops(?:\.\w+){{0,2}}\.\w+_ext)")
# `from a import b` also asks for functions and flags, and only a package has modules in it.
_NO_MODULE = re.compile(r"name '(?:use|to|is|has|no|on|with|get|set|check|init|require)_|(?<!__init__)\.py\)")
_BESIDE = re.compile(r"(?!numba_)[A-Za-z]\w+_(?:C|cuda|CUDA|cuda_ext)")
_UNDEFINED = re.compile(r"name '(\w+_cuda(?:_\d+)?)' is not defined")
_IMPORTED_FROM = re.compile(r"cannot import name '(\w+)' from (?:partially initialized module )?'(\w[\w.]{0,200})'")
_NAMED_PACKAGE = re.compile(r"\(([^()]{1,400}__init__\.py)\)")


@dataclass(frozen=True)
class AbsentPart:
    sign: Sign
    package: str
    module: str
    checkout: str | None
    """The folder that holds the package, where that is not site-packages."""

    def hides_a_wheel(self, case: Case) -> bool:
        """The checkout came first on the path. Otherwise it is all there is, and was never built."""
        name = package_name(self.package)
        has_wheel = name in atlas.packages() or bool(case.machine.all(name, Role.INSTALLED))
        return self.checkout is not None and has_wheel and not build_logs.is_built_in_place(self.sign)


def absent_parts(case: Case) -> Iterator[AbsentPart]:
    for sign in case.signs:
        if sign.is_failed_import and not sign.is_said and (part := _absent_part(sign)):
            yield part
    for sign in case.shown("exception"):
        if part := _never_imported(sign):
            yield part


def _never_imported(sign: Sign) -> AbsentPart | None:
    """A package passes over the failed import, and uses the module later. A script's `x_cuda` is a tensor."""
    name = _UNDEFINED.match(sign.value("message")) if sign.value("type") == "NameError" else None
    user = sign.frames[-1] if sign.frames else None
    if not (name and user and user.environment is not None and _is_named_for(name[1], user)):
        return None
    return AbsentPart(sign, user.package or "", name[1], None)


def _absent_part(sign: Sign) -> AbsentPart | None:
    importer = next((frame for frame in reversed(sign.frames) if "importlib" not in frame.path), None)
    if sign.kind == "extension-never-loaded":
        return AbsentPart(sign, (importer and importer.package) or "", "_C", None)
    named = None if _NO_MODULE.search(sign.line) else _IMPORTED_FROM.search(sign.line)
    module = modules.absent_module(sign) or (f"{named[2]}.{named[1]}" if named else "")
    if inside := _INSIDE.fullmatch(module):
        return AbsentPart(sign, inside[1], module, _checkout_of(inside[1], sign))
    if not _BESIDE.fullmatch(module):
        return None
    package = importer.package or "" if importer else ""
    # A library may also want another package's extension, which is then simply not installed.
    is_anothers = importer and importer.environment is not None and not _is_named_for(module, importer)
    return None if is_anothers else AbsentPart(sign, package, module, None)


def _is_named_for(module: str, importer: Frame) -> bool:
    """For the package, or like the file that wraps it. Apex names its extensions for what they do."""
    package, stem = (importer.package or "").lower(), module.lower().rpartition("_cuda")[0]
    is_wrapped = "_" in stem and importer.path.rpartition("/")[2].startswith(stem)
    return module.lower().startswith(package.partition("_")[0]) or is_wrapped or package == "apex"


def _checkout_of(package: str, sign: Sign) -> str | None:
    files = [*sign.frames, *map(modules.frame_at, _NAMED_PACKAGE.findall(sign.line))]
    own = next((file for file in reversed(files) if f"/{package}/" in file.path), None)
    return own.path.rpartition(f"/{package}/")[0] if own and own.environment is None else None
