"""`python -m torch.utils.collect_env`, and vLLM's script, which grew from it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from envtriage_parsers import versions
from envtriage_parsers.formats import values
from envtriage_parsers.formats.layout import Entry, Layout
from envtriage_parsers.formats.package_lists import conda_row, pip_row
from envtriage_parsers.libraries import library_in
from envtriage_parsers.model import Fact, Report, Role, State
from envtriage_parsers.page import Page

_TOOLKIT_FOLDER = re.compile(r"^(/\S*?/cuda-(\d{1,2}\.\d))/")
_VLLM_ONLY = re.compile(r"^(?:vLLM (?:Version|Build Flags|Info)|PyTorch Info|Neuron SDK)", re.IGNORECASE)


def _torch(entry: Entry) -> Iterator[Fact]:
    if entry.value == "N/A":
        yield Fact("torch", Role.LOADED, None, entry.line, State.FAILED)
    elif found := versions.package_version(entry.value):
        yield Fact("torch", Role.LOADED, found, entry.line)


def _cudnn_on_disk(entry: Entry) -> Iterator[Fact]:
    """The script asks the linker cache, so these are files that torch may never load."""
    library = library_in(entry.value)
    if library and library.component == "cudnn":
        yield Fact("cudnn", Role.ON_DISK, library.number, entry.line, path=entry.value)
        if toolkit := _TOOLKIT_FOLDER.match(entry.value):
            yield Fact("cuda", Role.ON_DISK, toolkit[2], entry.line, path=toolkit[1])
    elif entry.value.isdecimal() and (found := versions.cudnn_version(entry.value)):
        yield Fact("cudnn", Role.ON_DISK, found, entry.line)


def _xpu(entry: Entry) -> Iterator[Fact]:
    if entry.value == "True" or versions.numbers(entry.value):
        yield Fact("xpu", Role.BUILT_WITH, None, entry.line, owner="torch")


_LAYOUT = Layout(
    "torch-collect-env",
    anchor=r"Is debug build|used to build PyTorch|Is CUDA available|GPU models and config|\[(?:pip3?|conda)\] \w",
    opening=r"Collecting environment information|^System Info$",
    gap=80,
    keys={
        r"(?:Collecting environment information\.\.\. ?)?PyTorch version": _torch,
        "CUDA used to build PyTorch": values.built_with_cuda("torch", "None|Could not collect"),
        "ROCM used to build PyTorch": values.version("rocm", Role.BUILT_WITH, owner="torch"),
        "XPU used to build PyTorch": _xpu,
        "Is XPU available": _xpu,
        "OS": values.system,
        "Python platform": values.system,
        "GCC version": values.gcc,
        "Libc version": values.glibc,
        "Python version": values.python,
        "Is CUDA available": values.gpu_access("torch"),
        "CUDA runtime version": values.nvcc("PATH"),
        "GPU models and configuration": values.gpu,
        "Nvidia driver version": values.driver,
        "cuDNN version": _cudnn_on_disk,
        "vLLM Version": values.package("vllm"),
        **dict.fromkeys(
            (
                *("Is debug build", "Clang version", "CMake version", "CUDA_MODULE_LOADING set to", "ROCM Version"),
                *("HIP runtime version", "MIOpen runtime version", "Is XNNPACK available", "vLLM Build Flags"),
                *("Versions of relevant libraries", "Neuron SDK Version"),
            ),
            values.ignore,
        ),
    },
    rows={
        r"GPU \d+: ": values.gpu,
        r"(?=(?:/|[A-Z]:\\)[^:]{0,300}cudnn[\w.]{0,60}(?: /|$))": _cudnn_on_disk,
        r"\[pip3?\] ": lambda entry: pip_row(entry.value, entry.line),
        r"\[conda\] ": lambda entry: conda_row(entry.value, entry.line),
        r"(?:LD_LIBRARY_PATH|(?:CUDA|NVIDIA)_VISIBLE_DEVICES|CUDA_HOME|VLLM_TARGET_DEVICE)=(?=\S*$)": values.variable(),
    },
)


def find(page: Page) -> Iterator[Report]:
    for report in _LAYOUT.find(page):
        from_vllm = any(map(_VLLM_ONLY.match, page.lines[report.line - 1 : report.last_line]))
        yield replace(report, format="vllm-collect-env") if from_vllm else report
