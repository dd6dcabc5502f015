"""Where Python's modules come from: whose a file is, and which names belong to a library."""

import sys

from envtriage import atlas
from envtriage_parsers.errors.frames import frame_at
from envtriage_parsers.versions import package_name

# Import names that no project would mean for a module of its own, beyond the packages of the atlas.
_WELL_KNOWN = {
    *("bitsandbytes", "cuda", "cudnn", "cupy", "cv2", "deepspeed", "flash_attn", "flashinfer", "flax", "gradio"),
    *("matplotlib", "numba", "onnx", "paddle", "pandas", "pycuda", "sklearn", "tensorrt", "timm", "ultralytics"),
    "unsloth",
}


def is_well_known(module: str) -> bool:
    return module in _WELL_KNOWN or package_name(module) in atlas.packages()


def is_standard(module: str) -> bool:
    return module in sys.stdlib_module_names


def is_same_environment(one: str, other: str) -> bool:
    """By the last two folders, since a report masks the home folder and a mount moves the rest."""
    first, second = ([part for part in frame_at(path).path.lower().split("/") if part][-2:] for path in (one, other))
    return all(a == b or {a, b} & {"~", "***", "$user"} for a, b in zip(first[::-1], second[::-1], strict=False))
