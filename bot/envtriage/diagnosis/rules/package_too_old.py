"""A package's release is from before a name that its caller uses."""

from collections.abc import Iterator

from envtriage.diagnosis.advice.goals.packages import Within
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import EVERY_VENDOR, Cause, Fault, fault_behind
from envtriage.diagnosis.queries.names.dating import gaps
from envtriage.diagnosis.rules._dated_names import fault_of
from envtriage_parsers.versions import numbers


def find(case: Case) -> Iterator[Fault]:
    yield from (fault_of(case, gap) for gap in gaps(case) if gap.is_too_old)
    # The atlas holds no file formats. transformers pins tokenizers, and takes its release 0.20 from 4.45 on.
    for sign in case.shown("tokenizer-file-unknown"):
        tokenizers = case.machine.version("tokenizers")
        if not tokenizers or tokenizers.series < (0, 20):
            yield from _saved_by_newer_transformers(case, sign, "The tokenizer's file is", "4.45")
    for sign in case.shown("rope-settings-unknown"):
        yield from _saved_by_newer_transformers(case, sign, "The checkpoint's `rope_scaling` is", "4.43")
    for sign in case.shown("onnx-file-unknown"):
        summary = "The model is saved in a newer revision of ONNX than your ONNX Runtime reads."
        yield fault_behind(sign, summary, Within("onnxruntime"))


def _saved_by_newer_transformers(case: Case, sign: Sign, what_is: str, first: str) -> Iterator[Fault]:
    installed = case.machine.version("transformers")
    if not installed or installed.series < numbers(first):
        summary = f"{what_is} in a format that transformers reads from {first} on."
        yield fault_behind(sign, summary, Within("transformers", f">={first}"), installed)


CAUSE = Cause(
    id="package-too-old",
    meaning="a package's release is from before a name, module, keyword or model type that its caller uses",
    why="Few projects state the oldest release that they need, and pip keeps whatever is already installed.",
    raised=(
        "a module, a name or an attribute is missing, or a call does not fit, and the atlas or "
        "[the wheels](wheels.md) show that a later release would do; or transformers or ONNX Runtime refuses a file "
        "of a later format."
    ),
    silent=(
        "no release has the name, the installed one has it, the package misses a name of its own, or a sound install "
        "may lack it too: a submodule that was not imported, or a part that some builds leave out."
    ),
    remedy="upgrade the package to a release that has the name.",
    vendors=EVERY_VENDOR,
    find=find,
)
