"""`paddle.version.show()`, and Paddle's `summary_env.py`."""

from collections.abc import Iterator

from envtriage_parsers import versions
from envtriage_parsers.formats import values
from envtriage_parsers.formats.layout import Entry, Layout
from envtriage_parsers.model import Fact, Report, Role
from envtriage_parsers.page import Page

_PADDLE = "paddlepaddle"


def _xpu(entry: Entry) -> Iterator[Fact]:
    if entry.value[:1].isdigit() and entry.value != "0":
        yield Fact("xpu", Role.BUILT_WITH, None, entry.line, owner=_PADDLE)


_VERSION_SHOW = Layout(
    "paddle-version-show",
    anchor=r"^(?:full_version: \d|cinn: |xpu_xccl: |commit: [0-9a-f]{40}\s+cuda: )",
    gap=6,
    keys={
        "full_version": values.package(_PADDLE),
        "cuda": values.built_with_cuda(_PADDLE),
        "cudnn": values.version("cudnn", Role.BUILT_WITH, owner=_PADDLE),
        "hip": values.version("rocm", Role.BUILT_WITH, owner=_PADDLE),
        "xpu(?:_xre)?": _xpu,
        "cuda_archs": values.gpu_archs(_PADDLE),
        **dict.fromkeys(("commit", "major", "minor", "patch", "rc", "nccl", "xpu_xccl", "cinn"), values.ignore),
    },
)
_SUMMARY = Layout(
    "paddle-summary-env",
    anchor="Paddle With CUDA",
    gap=4,
    keys={
        "Paddle version": values.package(_PADDLE),
        "Paddle With CUDA": values.built_with_cuda(_PADDLE, "False"),
        "OS": values.system,
        "Python version": values.python,
        "GCC version": values.gcc,
        "Libc version": values.glibc,
        "CUDA version": values.nvcc("PATH"),
        "cuDNN version": values.version("cudnn", Role.ON_DISK, versions.cudnn_version),
        "Nvidia driver version": values.driver,
    },
    rows={r"GPU \d+: ": values.gpu},
)


def find(page: Page) -> Iterator[Report]:
    yield from _VERSION_SHOW.find(page)
    yield from _SUMMARY.find(page)
