"""detectron2's `collect_env`: two columns without colons.

Example:
    sys.platform    linux
    detectron2      0.6 @/work/detectron2
    CUDA compiler   CUDA 12.1
"""

import re
from collections.abc import Iterator

from envtriage_parsers.formats import values
from envtriage_parsers.formats.layout import Entry, Layout
from envtriage_parsers.model import Fact, Role, State


def _compiler(entry: Entry) -> Iterator[Fact]:
    """What detectron2 was compiled with. After a failed import, this key holds nvcc's last line instead."""
    if entry.value.startswith(("Build cuda", "Cuda compilation")):
        yield from values.nvcc("CUDA_HOME")(entry)
    elif entry.value.startswith("HIP"):
        yield from values.built_with_rocm("detectron2")(entry)
    else:
        yield from values.built_with_cuda("detectron2", "not available")(entry)


def _rocm(entry: Entry) -> Iterator[Fact]:
    yield Fact("rocm", Role.BUILT_WITH, None, entry.line, owner="torch")


def _extension(entry: Entry) -> Iterator[Fact]:
    yield Fact("detectron2", Role.LOADED, None, entry.line, State.FAILED, detail=entry.value)


def _arch_flags(entry: Entry) -> Iterator[Fact]:
    # It puts a dot between all digits, so 12.0 prints as 1.2.0.
    flags = re.sub(r"\b(\d)\.(\d\.\d)", r"\1\2", entry.value)
    yield from values.gpu_archs(entry.key.split()[0].lower())(entry._replace(value=flags))


find = Layout(
    "detectron2-collect-env",
    anchor=r"^(?:sys\.platform \w|DETECTRON2_ENV_MODULE |PyTorch \d\S* @)",
    cues=("sys.platform ", "DETECTRON2_ENV", " @"),
    opening=r"sys\.platform ",
    closing="-{5,} -{5,}$|PyTorch built with",
    separator=" ",
    keys={
        r"sys\.platform": values.system,
        r"Python(?= \d)": values.python,
        r"detectron2\._C": _extension,
        r"(?:detectron2 )?CUDA compiler": _compiler,
        r"(?:GPU|CUDA) available": values.gpu_access("torch"),
        "Driver version": values.driver,
        "CUDA_HOME": values.variable(),
        "ROCM_HOME": _rocm,
        "NVCC(?= Cuda| Build)": values.nvcc("CUDA_HOME"),
        "DETECTRON2_ENV_MODULE": values.ignore,
        r"PyTorch(?= \d)": values.package("torch"),
    },
    rows={
        "(?:detectron2|torchvision) arch flags ": _arch_flags,
        f"GPU {values.GPU_INDEXES} ": values.gpu,
        r"(?:numpy|detectron2|torchvision|Pillow|fvcore|iopath) (?=\d\S*(?: @|$))": values.package(),
    },
).find
