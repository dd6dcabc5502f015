"""Environment variables that a reporter printed, set in a command, or described.

Example:
    $ echo $LD_LIBRARY_PATH
    /usr/local/cuda-12.1/lib64
    $ CUDA_VISIBLE_DEVICES=0,1 python train.py
"""

import re
from collections.abc import Iterator

from envtriage_parsers.formats.finder import cued_by
from envtriage_parsers.formats.layout import hints
from envtriage_parsers.model import Fact, Report, Role
from envtriage_parsers.text.page import Page

PATHS = (
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "PYTHONPATH",
    "CUDA_HOME",
    "ROCM_HOME",
    "ROCM_PATH",
    "HIP_PATH",
    "ONEAPI_ROOT",
)
DEVICES = "(?:CUDA|HIP|ROCR|NVIDIA)_VISIBLE_DEVICES"
SETTINGS = ("HSA_OVERRIDE_GFX_VERSION", "PYTORCH_ROCM_ARCH", "ZE_AFFINITY_MASK", "ONEAPI_DEVICE_SELECTOR")

_PATHS = "|".join(PATHS)
_SETTINGS = "|".join(SETTINGS)
_ECHOED = re.compile(
    rf"(?:echo \"?\$\{{?|printenv )({_PATHS}|{DEVICES}|HSA_OVERRIDE_GFX_VERSION)\}}?\"?\n+([/:\d-]\S*)$", re.MULTILINE
)
_PATH = re.compile(rf"({_PATHS})(?:=|: )[\"']?(:?[/~$][^\s\"'`]*)")
# In a shell, in os.environ, in YAML or in words.
_IS_SET_TO = r"[\"'`\]]{0,2}(?: ?[=:] ?| (?:is |set ){0,2}to )"
_SETTING = re.compile(rf"({_SETTINGS}){_IS_SET_TO}[\"'`]?((?:\d|gfx|level_zero|opencl)(?:[\w.:;,*]{{0,200}}[\w*])?)")
_COMMENTED_OUT = ("# os.", "#os.", "# export", "#export")
# A quoted value, a bare one, or nothing before a command.
_DEVICES = re.compile(
    rf"({DEVICES}){_IS_SET_TO}"
    r"(?:([\"'])([\w, -]{0,80})\2|`?(-?\d[\d,]{0,80}|none|void|all|NoDevFiles)\b|(?<=S=)(?= [a-z]|$))",
    re.MULTILINE,
)


@cued_by("_VISIBLE_DEVICES", *PATHS, *SETTINGS)
def find(page: Page) -> Iterator[Report]:
    """The variables that the text shows or sets. No line is claimed, since they stand in the middle of other lines."""
    facts = [
        *(
            Fact(f"${found[1]}", Role.LOADED, None, page.index_at(found.start(2)) + 1, detail=found[2])
            for _, found in page.hits(_ECHOED, "echo ", "printenv ")
        ),
        *(Fact(f"${found[1]}", Role.STATED, None, at + 1, detail=found[2]) for at, found in page.hits(_PATH, *PATHS)),
        *(
            Fact(f"${found[1]}", Role.STATED, None, at + 1, detail=found[3] or found[4] or "")
            for at, found in page.hits(_DEVICES, "_VISIBLE_DEVICES")
            if not page.lines[at].startswith(_COMMENTED_OUT)
        ),
        *(
            Fact(f"${found[1]}", Role.STATED, None, at + 1, detail=found[2])
            for at, found in page.hits(_SETTING, *SETTINGS)
            if not page.lines[at].startswith(_COMMENTED_OUT)
        ),
    ]
    yield from hints("variables", facts)
