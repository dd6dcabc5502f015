"""Which package a failure is due to, as far as its paths show."""

from collections.abc import Collection, Iterator, Sequence

from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.findings import quote
from envtriage_parsers.details.binaries import failing_binary
from envtriage_parsers.versions import package_name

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


def culprit(case: Case, signs: Sequence[Sign], besides: Collection[str] = ()) -> str | None:
    """The distribution whose binary failed to load, or else the innermost one in the traceback. Reporter's text."""
    named = (distribution_named(name) for name in _suspects(case, signs[:5]) if name)
    return next((name for name in named if len(name) > 1 and name not in _BYSTANDERS and name not in besides), None)


def who_fails(sign: Sign, otherwise: str, besides: Collection[str] = ()) -> str:
    """For a summary: the package whose binary the line names, or whose code raised it. Never one further out."""
    frames = (one for one in reversed(sign.frames) if one.package not in besides and not one.loads_for_its_caller)
    file = failing_binary(sign) or next(frames, None)
    name = distribution_named(file.own_package) if file and file.own_package else None
    return quote(name) if name and name not in _BYSTANDERS and name not in besides else otherwise


def distribution_named(module: str) -> str:
    name = package_name(module)
    return _DISTRIBUTIONS.get(name, name)


def is_in_checkout(signs: Sequence[Sign]) -> bool:
    """The binary that failed lies among its sources."""
    return any((file := failing_binary(sign)) and file.environment is None and file.package for sign in signs[:5])


def _suspects(case: Case, signs: Sequence[Sign]) -> Iterator[str | None]:
    for sign in signs:
        if binary := failing_binary(sign):
            yield binary.package
    for sign in signs:
        yield from (frame.package for frame in reversed(sign.frames))
    lines = {sign.symptom.line for sign in signs}
    yield from (fact.owner for fact in reversed(case.machine.all("failure")) if fact.line in lines)
    for sign in signs:
        binary = failing_binary(sign)
        if binary and binary.is_extension and binary.path.rpartition("/")[2].startswith("_"):
            yield binary.path.split("/")[-2]
