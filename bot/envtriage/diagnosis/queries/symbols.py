"""Whose a native symbol is, and which releases have it."""

import re

from envtriage import atlas
from envtriage.diagnosis.case.signs import Sign

_TORCH = re.compile(r"_+Z(?:T[IVS])?NK?R?(?:3c10|2at|5torch|6caffe2|4c10d)|THP[A-Z]|aoti_torch_|torch_library_")
_TORCH_ON_WINDOWS = re.compile(r"\?[^@]{1,200}@(?:\w{1,60}@){0,4}?(?:c10|c10d|at|torch|caffe2)@@")
_TENSORFLOW = re.compile(r"_+Z(?:T[IVS])?NK?(?:10tensorflow|3tsl|15stream_executor|4absl)")
_LIBRARY_PREFIXES = {
    "nvjitlink": r"_*nvJitLink",
    "nccl": r"p?nccl[A-Z]",
    "cublas": r"cublas|(?:free|init)_gemm_select",
    "cusparse": r"cusparse",
    "cusolver": r"cusolver",
    "cufft": r"cufft",
    "cupti": r"cupti",
    "nvrtc": r"nvrtc",
    "cudart": r"_*cuda[A-Z]",
    "cudnn": r"cudnn[A-Z]",
}


def framework_of(undefined: Sign) -> str | None:
    symbol = undefined.value("symbol")
    # Abseil is in many libraries besides TensorFlow's.
    if _TENSORFLOW.match(symbol) and ("absl" not in symbol[:12] or "tensorflow" in undefined.line.lower()):
        return "tensorflow"
    return "torch" if is_torchs(symbol) else None


def is_torchs(symbol: str) -> bool:
    if _TORCH.match(symbol) or _TORCH_ON_WINDOWS.match(symbol):
        return True
    # Any extension may begin a function of its own so.
    return symbol.startswith("torch_") and bool(atlas.native_symbol(symbol))


def releases_with(history: atlas.History) -> str:
    """Such as "2.3 to 2.7", "2.4 or later" or "2.3 or earlier"."""
    first, last = (f"{release.major}.{release.minor}" for release in (history.releases[0], history.releases[-1]))
    if history.releases[-1] == history.read[-1]:
        return f"{first} or later"
    if history.releases[0] == history.read[0]:
        return f"{last} or earlier"
    return first if first == last else f"{first} to {last}"


def first_release_with(symbol: str) -> str | None:
    """The release of one of NVIDIA's libraries that added it. Each CUDA major has a wheel of its own."""
    histories = [one.history for one in atlas.native_symbol(symbol) if one.package != "torch"]
    oldest = min(histories, key=lambda history: (history.releases[0], not history.added), default=None)
    return oldest.added.release if oldest and oldest.added else None


def library_of(symbol: str) -> str | None:
    return next((name for name, prefix in _LIBRARY_PREFIXES.items() if re.match(prefix, symbol)), None)


def is_wanted_by_torch(sign: Sign) -> bool:
    return bool(re.search(r"/torch/lib/lib(?:torch|c10|shm)\w*\.so", sign.line))


def is_wanted_by_a_cudnn_part(sign: Sign) -> bool:
    return bool(re.search(r"libcudnn_\w+\.so", sign.line))
