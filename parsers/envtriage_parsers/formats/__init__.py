"""The formats, in the order in which they claim lines: whole reports, then pieces, then typed text."""

import re
from collections.abc import Callable, Iterable

from envtriage_parsers.formats import (
    bitsandbytes,
    cudnn_env,
    cupy,
    deepspeed,
    detectron2,
    envtriage_report,
    framework_logs,
    huggingface,
    jax,
    loader_traces,
    mmengine,
    numba,
    nvcc,
    nvidia_smi,
    package_lists,
    paddle,
    pip_messages,
    session,
    sglang,
    tensorflow_form,
    torch_build,
    torch_env,
    typed,
    variables,
    xformers,
)
from envtriage_parsers.model import Report
from envtriage_parsers.page import Page

FORMATS: tuple[Callable[[Page], Iterable[Report]], ...] = (
    envtriage_report.find,
    cudnn_env.find,
    torch_env.find,
    huggingface.find,
    mmengine.find,
    sglang.find,
    detectron2.find,
    tensorflow_form.find,
    jax.find,
    paddle.find,
    cupy.find,
    deepspeed.find,
    xformers.find,
    bitsandbytes.find,
    numba.find,
    torch_build.find,
    nvidia_smi.find,
    nvcc.find,
    pip_messages.find,
    package_lists.find,
    loader_traces.find,
    framework_logs.find,
    session.find,
    variables.find,
    typed.find,
)

# Words that start a line of some report. What stands before them on several lines in a row is a log prefix.
LANDMARK = re.compile(
    r"PyTorch (?:version|built with)|Is CUDA available|\[(?:pip3?|conda)\] |==== [A-Za-z]|sys\.platform"
    r"|(?:CUDA|ROCM) available\b"
    r"|jaxlib:|full_version:|Paddle version|CuPy Version|torch install path|pytorch\.version|Numba Version"
    r"|\| NVIDIA-SMI|Attached GPUs|NVML version|Package +Version|Related packages:|Platform: |Required-by:"
    r"|Cuda compilation tools, release|CUDA/cuDNN version|CUDA SETUP: |# packages in environment"
    r'|"cuDNN Frontend"|"FlashInfer"|"envtriage_report"|### envtriage|Traceback \(most'
)
