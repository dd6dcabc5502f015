"""`python -m sglang.check_env`."""

from collections.abc import Iterator

from envtriage_parsers.formats import values
from envtriage_parsers.formats.layout import Entry, Layout
from envtriage_parsers.model import Fact, Role


def _rocm(entry: Entry) -> Iterator[Fact]:
    yield Fact("rocm", Role.BUILT_WITH, None, entry.line, owner="torch")


find = Layout(
    "sglang-check-env",
    anchor=r"^(?:sglang: (?:\d|Module)\S*(?: Not Found)?\n+(?:sgl|flashinfer|triton)|ulimit soft:)"
    r"|Compute Capability: \d+\.\d\s+(?:CUDA|ROCM)_HOME",
    keys={
        "Python": values.python,
        "CUDA available": values.gpu_access("torch"),
        "ROCM available": _rocm,
        "CUDA_HOME": values.variable(),
        "NVCC": values.nvcc("CUDA_HOME"),
        "CUDA Driver Versions?": values.driver,
        "PyTorch": values.package("torch"),
        "ulimit soft": values.ignore,
    },
    rows={
        r"GPU [\d,]{1,200} Compute Capability: ": values.gpu_capability,
        r"GPU [\d,]{1,200}: ": values.gpu,
        r"(?-i:[a-z][\w-]{1,40}): (?=\d+\.\d|Module Not Found)": values.package(role=Role.INSTALLED),
        r"(?:GPU|NIC)\d+:? |(?:X|SYS|NODE|PHB|PXB|PIX|NV#) = ": values.ignore,
    },
).find
