"""What a command may name. Anyone can write an issue, and others run what the bot suggests."""

import re
from dataclasses import dataclass
from functools import cache

from envtriage import atlas
from envtriage.diagnosis import tables
from envtriage.diagnosis.plans import (
    AddFolder,
    Change,
    DropEntries,
    Install,
    Remove,
    Rename,
    SetVariable,
    UnsetVariable,
)
from envtriage.diagnosis.torch_wheels import TORCH_INDEX
from envtriage.diagnosis.vocabulary import Requirement

_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,80}")
_CLAUSE = r"(?:[<>]=?|[=!~]=)\d[a-zA-Z0-9.*]{0,40}"
_SPECIFIER = re.compile(rf"(?:{_CLAUSE}(?:,{_CLAUSE}){{0,8}})?")
_INDEX = re.compile(rf"{re.escape(TORCH_INDEX)}/(?:cu\d{{2,3}}|rocm\d\d?(?:\.\d\d?){{1,2}}|xpu|cpu)")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]{1,60}")
_PLAIN_VALUE = re.compile(r"[\w.+ -]{0,80}", re.ASCII)
# Where systems and vendors' installers put libraries. Only an administrator can write there.
_SYSTEM_FOLDER = re.compile(
    r"(?:/usr/local/cuda(?:-\d\d(?:\.\d)?)?|/usr/local/nvidia|/opt/cuda|/opt/rocm(?:-[\d.]{1,8})?|/usr(?:/local)?"
    r"|/opt/amazon/(?:efa|openmpi|ofi-nccl)|/usr/lib/wsl|/\.singularity\.d)"
    r"(?:/(?:bin|lib|lib64|libs|compat|extras|CUPTI|targets|(?:x86_64|aarch64|sbsa)-linux(?:-gnu)?)){0,4}/?"
    r"|C:\\Program Files\\(?:NVIDIA GPU Computing Toolkit\\CUDA|NVIDIA\\CUDNN)\\v\d\d?\.\d\d?"
    r"(?:\\bin(?:\\\d\d\.\d)?(?:\\x64)?)?",
    re.ASCII,
)
_WHEEL_MODULE = re.compile(r"nvidia\.[a-z0-9_]{1,30}|torch")
# Without them nothing can be installed any more.
_NEVER_REMOVED = ("pip", "setuptools", "uv", "conda", "python")


@cache
def _well_known() -> frozenset[str]:
    table = tables.load("advice")
    return frozenset(
        (
            *atlas.packages(),
            *table["packages"]["others"],
            *table["packages"]["on-torch"],
            *(table["extensions"].keys() - {"source"}),
        )
    )


@dataclass(frozen=True)
class Trust:
    is_local: bool = False
    """The facts were gathered on the machine that the commands are for."""
    own_packages: frozenset[str] = frozenset()
    """Those that the repository's settings name."""
    own_bounds: tuple[Requirement, ...] = ()
    """The ranges that they support."""

    def allows(self, change: Change) -> bool:
        match change:
            case Install():
                is_well_formed = _SPECIFIER.fullmatch(change.specifier) and all(map(_NAME.fullmatch, change.extras))
                is_our_index = not change.index or _INDEX.fullmatch(change.index)
                is_installed = bool(change.previous or change.is_named_here)
                return bool(is_well_formed and is_our_index and self._knows(change.package, is_installed))
            case Remove():
                return self._knows(change.package, bool(change.previous)) and change.package not in _NEVER_REMOVED
            case Rename():
                return self.is_local
            case SetVariable():
                folder = change.value.removeprefix("--xla_gpu_cuda_data_dir=")
                is_plain = _PLAIN_VALUE.fullmatch(change.value) or self.allows_folder(folder)
                return bool(_VARIABLE.fullmatch(change.name) and is_plain)
            case AddFolder():
                in_wheel = change.inside and _WHEEL_MODULE.fullmatch(change.inside) and change.folder in ("lib", "bin")
                folder = change.folder.removesuffix("/stubs") if change.name == "LIBRARY_PATH" else change.folder
                return bool(in_wheel or (not change.inside and self.allows_folder(folder)))
            case UnsetVariable():
                return bool(_VARIABLE.fullmatch(change.name)) and change.name != "PATH"
            case DropEntries():
                return bool(change.entries) and not any("***" in entry for entry in change.entries)
        return True

    def allows_folder(self, folder: str) -> bool:
        """As a place that code is loaded from."""
        return "***" not in folder and bool(self.is_local or _SYSTEM_FOLDER.fullmatch(folder))

    def _knows(self, package: str, is_installed: bool) -> bool:
        is_known = package in _well_known() or package in self.own_packages or (self.is_local and is_installed)
        return bool(is_known and _NAME.fullmatch(package))
