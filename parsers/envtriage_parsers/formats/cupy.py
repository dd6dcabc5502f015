"""`cupy.show_config()`.

Example:
    CuPy Version         : 13.3.0
    CUDA Driver Version  : 12040
    CUDA Runtime Version : 12060 (linked to CuPy) / 12040 (locally installed)
"""

from collections.abc import Iterator

from envtriage_parsers import versions
from envtriage_parsers.formats import values
from envtriage_parsers.formats.layout import Entry, Layout
from envtriage_parsers.model import Fact, Role


def _platform(entry: Entry) -> Iterator[Fact]:
    if "ROCm" in entry.value:
        yield Fact("rocm", Role.BUILT_WITH, None, entry.line, owner="cupy")


def _integer_cuda(text: str) -> str | None:
    """The CUDA version in a number such as 12040. None for an exception that stands in the number's place."""
    return versions.cuda_version(text) if text[:4].isdecimal() else None


def _runtime(entry: Entry) -> Iterator[Fact]:
    """The versions of the CUDA runtime.

    One number is the runtime that was loaded. Of two, the first is linked into CuPy and the second is installed.
    """
    linked, _, local = entry.value.partition(" / ")
    if found := _integer_cuda(linked):
        yield Fact("cuda", Role.BUILT_WITH if "(" in linked else Role.LOADED, found, entry.line, owner="cupy")
    if found := _integer_cuda(local):
        yield Fact("cuda", Role.ON_DISK, found, entry.line)


find = Layout(
    "cupy-show-config",
    anchor=r"CuPy Version ?:",
    cues=("CuPy Version",),
    opening="OS : ",
    gap=20,
    keys={
        "OS": values.system,
        "Python Version": values.python,
        "CuPy Version": values.package("cupy"),
        "CuPy Platform": _platform,
        "NumPy Version": values.package("numpy"),
        "CUDA Root": values.ignore,
        "CUDA Build Version": values.version("cuda", Role.BUILT_WITH, _integer_cuda, owner="cupy"),
        "CUDA Driver Version": values.version("cuda", Role.DRIVER_MAX, _integer_cuda),
        "CUDA Runtime Version": _runtime,
        "cuDNN Build Version": values.version("cudnn", Role.BUILT_WITH, versions.cudnn_version, owner="cupy"),
        "cuDNN Version": values.version("cudnn", Role.LOADED, versions.cudnn_version, owner="cupy"),
        "NCCL Build Version": values.version("nccl", Role.BUILT_WITH, versions.nccl_version, owner="cupy"),
        "NCCL Runtime Version": values.version("nccl", Role.LOADED, versions.nccl_version, owner="cupy"),
    },
    rows={r"Device \d+ Name ?: ": values.gpu, r"Device \d+ Compute Capability ?: ": values.gpu_capability},
).find
