"""A package's release has dropped a name that its caller uses."""

from collections.abc import Iterator

from envtriage import atlas
from envtriage.diagnosis.advice.goals.packages import Keras2, Within
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.faults import EVERY_VENDOR, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.queries.culprits import who_fails
from envtriage.diagnosis.queries.names.dating import gaps
from envtriage.diagnosis.rules._dated_names import fault_of
from envtriage_parsers.versions import package_name


def find(case: Case) -> Iterator[Fault]:
    yield from (fault_of(case, gap) for gap in gaps(case) if not gap.is_too_old)
    # The atlas does not look inside classes, but NumPy dates these itself.
    for sign in case.shown("array-method-removed"):
        who, name = who_fails(sign, "The program", ["numpy"]), quote(f"ndarray.{sign.value('name')}")
        summary = f"{who} uses {name}, which numpy removed in 2.0."
        yield fault_behind(sign, summary, Within("numpy", "<2"), case.machine.version("numpy"))
    for sign in case.shown("keras-refused"):
        summary = "transformers needs Keras 2, but you have Keras 3."
        yield fault_behind(sign, summary, Keras2(), case.machine.version("keras"))
    yield from _model_type_taken(case)


def _model_type_taken(case: Case) -> Iterator[Fault]:
    """Code that brings its own model clashes with the release that adopts it."""
    installed = case.machine.version("transformers")
    for sign in case.shown("model-type-taken"):
        history = atlas.model_type(sign.value("name"))
        if history.added and not (installed and history.has(installed.text) is atlas.Answer.NO):
            caller = next((frame.package for frame in reversed(sign.frames) if frame.package != "transformers"), None)
            who, added = quote(caller) if caller else "The program", history.added.release
            name = quote(sign.value("name"))
            summary = f"{who} registers the model type {name}, which transformers has itself from {added} on."
            yield fault_behind(
                sign, summary, Within("transformers", f"<{added}", caller and package_name(caller)), installed
            )


CAUSE = Cause(
    id="package-too-new",
    meaning="a package's release has dropped or changed what its caller uses",
    why="A project without an upper bound gets the newest release, which its code was not written for.",
    raised=(
        "a module, a name or an attribute is missing, or a call does not fit, and the atlas or "
        "[the wheels](wheels.md) show that an earlier release would do; a library calls your code, or reads a saved "
        "object, in a new way; code registers a model type that transformers has since adopted; or transformers "
        "refuses Keras 3."
    ),
    silent=(
        "no release would do, the installed one would, the package misses a name of its own, or nothing ties the "
        "class or function to the package."
    ),
    remedy="upgrade the caller, or hold the package back to a release that has it.",
    vendors=EVERY_VENDOR,
    find=find,
    absorbs=("missing-package",),
)
