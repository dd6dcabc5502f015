"""Which package a failure is due to, as far as its paths show."""

import re
from collections.abc import Collection, Iterator, Sequence

from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.findings import quote
from envtriage_parsers.errors.frames import Frame
from envtriage_parsers.versions import package_name

# A compiled module, and not a library: the loader names the one that it was opening.
_EXTENSION = re.compile(r"/(?!lib)(\w{1,80})(?:\.[\w-]{1,60})?\.(?:so|pyd)\b")
_ANY_BINARY = re.compile(r"\.(?:so|pyd|dll)\b")
# They start programs or pass calls on.
_BYSTANDERS = frozenset(
    {"pip", "setuptools", "pkg-resources", "ipython", "ipykernel", "pytest", "pluggy", "click", "typer", "fire", "ray"}
    | {"uvloop", "uvicorn", "gradio", "anyio", "hydra", "absl", "debugpy", "nvidia", "llvmlite", "cffi"}
)
_DISTRIBUTIONS = {
    "cv2": "opencv-python",
    "sklearn": "scikit-learn",
    "skimage": "scikit-image",
    "llama-cpp": "llama-cpp-python",
    "paddle": "paddlepaddle",
    "flash-attn-2-cuda": "flash-attn",
    "flash-attn-cuda": "flash-attn",
    "pil": "pillow",
    "selective-scan-cuda": "mamba-ssm",
    "causal-conv1d-cuda": "causal-conv1d",
}
# These load or check on behalf of their caller.
_RELAYS = re.compile(r"importlib|/ctypes/|/torch/_ops\.py$|/load_library\.py$|/utils/versions\.py$|\.pyx$")
_LONGEST_PATH = 400


def culprit(case: Case, signs: Sequence[Sign], besides: Collection[str] = ()) -> str | None:
    """The distribution whose binary failed to load, or else the innermost one in the traceback. Reporter's text."""
    named = (distribution_named(name) for name in _suspects(case, signs[:5]) if name)
    return next((name for name in named if len(name) > 1 and name not in _BYSTANDERS and name not in besides), None)


def who_fails(sign: Sign, otherwise: str, besides: Collection[str] = ()) -> str:
    """For a summary: the package whose binary the line names, or whose code raised it. Never one further out."""
    frames = (one for one in reversed(sign.frames) if one.package not in besides and not _RELAYS.search(one.path))
    file = _binary_of(sign) or next(frames, None)
    name = distribution_named(file.package) if file and file.package else None
    return quote(name) if name and name not in _BYSTANDERS and name not in besides else otherwise


def distribution_named(module: str) -> str:
    name = package_name(module)
    return _DISTRIBUTIONS.get(name, name)


def is_in_checkout(signs: Sequence[Sign]) -> bool:
    """The binary that failed lies among its sources."""
    return any((file := _binary_of(sign)) and file.environment is None and file.package for sign in signs[:5])


def _suspects(case: Case, signs: Sequence[Sign]) -> Iterator[str | None]:
    for sign in signs:
        if binary := _binary_of(sign):
            yield binary.package
    for sign in signs:
        yield from (frame.package for frame in reversed(sign.frames))
    lines = {sign.symptom.line for sign in signs}
    yield from (fact.owner for fact in reversed(case.machine.all("failure")) if fact.line in lines)
    for sign in signs:
        binary = _binary_of(sign)
        if binary and _EXTENSION.search(binary.path) and binary.path.rpartition("/")[2].startswith("_"):
            yield binary.path.split("/")[-2]


def _binary_of(sign: Sign) -> Frame | None:
    # The loader names the library that is too old first, and then who needs it.
    line = sign.line.replace("\\", "/").rpartition("(required by")[2]
    for found in _ANY_BINARY.finditer(line[:2000]):
        path = re.split(r"""[\s"'(]""", line[max(found.end() - _LONGEST_PATH, 0) : found.end()])[-1]
        if "/" in path:
            return Frame(path, sign.symptom.line)
    return None
