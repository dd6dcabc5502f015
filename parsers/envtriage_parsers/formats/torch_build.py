"""`torch.__config__.show()`, alone or inside another report."""

import re
from collections.abc import Iterator

from envtriage_parsers import versions
from envtriage_parsers.formats import values
from envtriage_parsers.formats.layout import Entry, Layout
from envtriage_parsers.model import Fact, Role


def _architectures(entry: Entry) -> Iterator[Fact]:
    yield from values.gpu_archs("torch")(entry._replace(value=" ".join(re.findall(r"code=(\w+)", entry.value))))


def _cudnn(text: str) -> str | None:
    return versions.cudnn_version(text.split(" ", 1)[0])


LAYOUT = Layout(
    "torch-build-summary",
    anchor=r"PyTorch built with:|NVCC architecture flags:",
    opening="PyTorch built with:",
    separator=":? ",
    gap=12,
    whole=False,
    keys={
        "CUDA Runtime": values.version("cuda", Role.LOADED, owner="torch"),
        "Built with CUDA Runtime": values.built_with_cuda("torch"),
        "HIP Runtime": values.version("rocm", Role.BUILT_WITH, owner="torch"),
        "NVCC architecture flags": _architectures,
        "CuDNN": values.version("cudnn", Role.LOADED, _cudnn, owner="torch"),
        "Built with CuDNN": values.version("cudnn", Role.BUILT_WITH, _cudnn, owner="torch"),
    },
)
find = LAYOUT.find
