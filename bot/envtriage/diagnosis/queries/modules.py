"""Where Python's modules come from: whose a file is, and which names belong to a library."""

import re
import sys

from envtriage import atlas
from envtriage.diagnosis.case.signs import Sign
from envtriage_parsers.errors.frames import Frame
from envtriage_parsers.versions import package_name

# Import names that no project would mean for a module of its own, beyond the packages of the atlas.
_WELL_KNOWN = re.compile(
    "bitsandbytes|cuda|cudnn|cupy|cv2|deepspeed|flash_attn|flashinfer|flax|gradio|matplotlib|numba|onnx|paddle|pandas"
    "|pycuda|sklearn|tensorrt|timm|ultralytics|unsloth"
)
_NO_MODULE = re.compile(r"""No module named ['"`]?(\w[\w.]{0,200}(?<!\.))""")
_USER_SITE = re.compile(r"/\.local$|/AppData/Roaming/Python/Python\d+$|/Library/Python/3\.\d+/lib/python$", re.I)
_OWN_ENVIRONMENT = re.compile(r"/envs/[^/]+$|env[^/]*$|/python_embed+ed$", re.IGNORECASE)
_STANDARD_LIBRARY = re.compile(r"/lib(?:64)?/python3\.\d+t?/|^[A-Za-z]:/.*/Lib/", re.IGNORECASE)


def is_well_known(module: str) -> bool:
    return bool(_WELL_KNOWN.fullmatch(module)) or package_name(module) in atlas.packages()


def is_standard(module: str) -> bool:
    return module in sys.stdlib_module_names


def absent_module(sign: Sign) -> str | None:
    """The dotted name that an import did not find."""
    found = None if sign.is_said else _NO_MODULE.search(sign.line)
    return found[1] if found else None


def frame_at(path: str) -> Frame:
    """To ask of any path what a frame's path tells."""
    return Frame(re.sub(r"\\+", "/", path), 0)


def is_library(frame: Frame) -> bool:
    """The file is installed, or Python's own."""
    return frame.environment is not None or bool(_STANDARD_LIBRARY.search(frame.path))


def is_in_user_site(frame: Frame) -> bool:
    return bool(_USER_SITE.search(frame.environment or ""))


def is_in_own_environment(frame: Frame) -> bool:
    """In one that was made for a purpose, as opposed to a Python's base installation."""
    return bool(_OWN_ENVIRONMENT.search(frame.environment or ""))


def is_same_environment(one: str, other: str) -> bool:
    """By the last two folders, since a report masks the home folder and a mount moves the rest."""
    first, second = ([part for part in frame_at(path).path.lower().split("/") if part][-2:] for path in (one, other))
    return all(a == b or {a, b} & {"~", "***", "$user"} for a, b in zip(first[::-1], second[::-1], strict=False))
