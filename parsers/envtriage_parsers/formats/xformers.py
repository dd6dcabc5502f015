"""`python -m xformers.info`.

Example:
    xFormers 0.0.28
    pytorch.version:    2.4.1+cu121
    build.cuda_version: 1201
"""

from envtriage_parsers import versions
from envtriage_parsers.formats import values
from envtriage_parsers.formats.layout import Layout
from envtriage_parsers.model import Role


def cuda_version(text: str) -> str | None:
    """The CUDA version in xformers' spelling, which is 1201 for 12.1."""
    return f"{int(text[:2])}.{int(text[2:])}" if len(text) == 4 and text.isdecimal() else None


find = Layout(
    "xformers-info",
    anchor=r"^(?:pytorch\.version|build\.torch_version): ",
    cues=("pytorch.version", "build.torch_version"),
    opening=r"xFormers \d",
    closing=r"source\.privacy",
    separator=":? ",
    gap=60,
    keys={
        r"(?-i:xFormers)(?= \d\S*$)": values.package("xformers"),
        r"pytorch\.version": values.package("torch"),
        r"pytorch\.cuda": values.gpu_access("torch"),
        r"gpu\.compute_capability": values.gpu_capability,
        r"gpu\.name": values.gpu,
        r"build\.cuda_version": values.version("cuda", Role.BUILT_WITH, cuda_version, owner="xformers"),
        r"build\.torch_version": values.version("torch", Role.BUILT_WITH, versions.package_version, owner="xformers"),
        r"build\.env\.TORCH_CUDA_ARCH_LIST": values.gpu_archs("xformers"),
    },
).find
