"""What differs between the makers of GPUs. A rule asks the profile, and so is written once."""

import re
from dataclasses import dataclass
from functools import lru_cache

from envtriage.diagnosis.knowledge import hardware
from envtriage.diagnosis.knowledge.vocabulary import Vendor


@dataclass(frozen=True, kw_only=True)
class Profile:
    vendor: Vendor
    maker: str
    stack: str
    """What a build is "for": CUDA, ROCm."""
    component: str
    """The stack's name in facts."""
    gpu_names: str
    """A pattern for a word in the names of its GPUs."""
    error_words: str | None = None
    """A pattern for the words by which its runtime's errors are known."""
    said: tuple[str, ...] = ()
    """The kinds of words by which a reporter says that the GPU is this vendor's."""
    torch_library: str | None = None
    """What stands for it in the names of torch's libraries, as in libtorch_hip.so."""
    visibility: tuple[str, ...] = ()
    """The variables that choose GPUs by number."""
    targets_variable: str | None = None
    """Tells torch's extension builder which GPUs to compile for."""


PROFILES = {
    profile.vendor: profile
    for profile in (
        Profile(
            vendor=Vendor.NVIDIA,
            maker="NVIDIA",
            stack="CUDA",
            component="cuda",
            gpu_names=r"NVIDIA|GeForce|Quadro|Tesla|[RG]TX|Jetson",
            error_words=r"cuda|nvidia",
            said=("nvidia-gpu",),
            torch_library="cuda",
            visibility=("CUDA_VISIBLE_DEVICES",),
            targets_variable="TORCH_CUDA_ARCH_LIST",
        ),
        Profile(
            vendor=Vendor.AMD,
            maker="AMD",
            stack="ROCm",
            component="rocm",
            gpu_names=r"AMD|Radeon|Instinct|RX ?\d|MI\d\d|\d{4} ?(?:XT|GRE)|Strix Halo|AI Max",
            error_words=r"\bhip|\broc(?:m|blas)|amdgpu|\bgfx\d|tensile",
            said=("amd-gpu",),
            torch_library="hip",
            # ROCR filters first, and HIP picks from the rest. CUDA's variable acts as HIP's.
            visibility=("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"),
            targets_variable="PYTORCH_ROCM_ARCH",
        ),
        Profile(
            vendor=Vendor.INTEL,
            maker="Intel",
            stack="XPU",
            component="xpu",
            gpu_names=r"Intel|Arc\b|Data Center GPU",
            error_words=r"\bxpu|\bsycl",
            said=("intel-gpu",),
            torch_library="xpu",
            visibility=("ZE_AFFINITY_MASK",),
        ),
        Profile(vendor=Vendor.APPLE, maker="Apple", stack="Metal", component="mps", gpu_names="Apple"),
    )
}

# The graphics of a processor. A machine that has them may well have a card too.
_INTEGRATED = re.compile(
    r"\bU?HD Graphics|Iris|Radeon(?:\(TM\))? (?:Vega \d+ )?Graphics|Radeon \d{3}M|Renoir|Cezanne|Raphael|Phoenix|Lake",
    re.IGNORECASE,
)


@lru_cache(maxsize=1024)
def maker_of(gpu_name: str) -> Vendor | None:
    name = gpu_name[:200]
    named = (vendor for vendor, one in PROFILES.items() if re.search(rf"\b(?:{one.gpu_names})", name, re.IGNORECASE))
    return next(named, Vendor.NVIDIA if hardware.capability_of(name) else None)


def stack_in(error: str) -> Vendor | None:
    """ROCm and XPU have kept some of CUDA's words, so those count last."""
    patterns = ((vendor, PROFILES[vendor].error_words) for vendor in reversed(PROFILES))
    return next((vendor for vendor, words in patterns if words and re.search(words, error, re.IGNORECASE)), None)


@lru_cache(maxsize=256)
def is_integrated(gpu_name: str) -> bool:
    return bool(_INTEGRATED.search(gpu_name[:200]))
