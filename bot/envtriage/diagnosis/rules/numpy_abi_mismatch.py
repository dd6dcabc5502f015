"""A package was built for another NumPy than the one installed."""

from collections.abc import Iterator

from envtriage.diagnosis.advice.goals.packages import NUMPY_OF_THE_PROGRAM, Restarted, Within
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import EVERY_VENDOR, Cause, Fault, fault_behind
from envtriage.diagnosis.queries.culprits import who_fails
from envtriage_parsers import Role


def find(case: Case) -> Iterator[Fault]:
    numpy, torch = case.machine.version("numpy"), case.machine.version("torch")
    consequences = [*case.shown("numpy-unusable"), case.failed_import_of("numpy")]
    is_old_torch = numpy and torch and numpy.major >= 2 and torch.series < (2, 3)
    numpy_1 = numpy.fact if numpy and numpy.fact and numpy.fact.role is not Role.STATED and numpy.major < 2 else None
    suspect = "Your torch" if is_old_torch else "A package"
    hold_back = NUMPY_OF_THE_PROGRAM if numpy_1 else Within("numpy", "<2")
    for sign in case.shown("numpy-abi"):
        # The type grew to 96 bytes in NumPy 1.20, and its public part shrank to 88 in NumPy 2.
        if _is_between_numpys_own_parts(sign):
            summary = "NumPy's own parts are of two releases, as when it is replaced under a running notebook."
            yield fault_behind(sign, summary, Restarted("numpy"), numpy, also=consequences)
        elif sign.has("size-changed") and (numpy_1 or int(sign.value("got") or 88) < 88):
            yield fault_behind(sign, _too_old(sign), Within("numpy"), numpy, also=consequences)
        else:
            yield fault_behind(sign, _too_new(sign, suspect), hold_back, numpy, also=consequences, cleared_by=[numpy_1])
    for sign in case.shown("numpy-unusable"):
        if is_old_torch:
            yield fault_behind(
                sign, "Your torch was built for NumPy 1, but NumPy 2 is installed.", hold_back, numpy, torch
            )
        # NumPy 2 has these modules in `_core`, so only a build for NumPy 1 names them.
        elif numpy and numpy.major >= 2 and sign.has("numpy-1-module"):
            yield fault_behind(sign, _too_new(sign, suspect), hold_back, numpy)
    for sign in case.shown("numpy-too-old"):
        yield fault_behind(sign, _too_old(sign), Within("numpy"), numpy, also=case.shown("numpy-unusable"))


def _too_old(sign: Sign) -> str:
    return f"{who_fails(sign, 'A package', ['numpy'])} was built for a newer NumPy than the one installed."


def _too_new(sign: Sign, suspect: str) -> str:
    return f"{who_fails(sign, suspect, ['numpy'])} was built for NumPy 1, but NumPy 2 is installed."


def _is_between_numpys_own_parts(sign: Sign) -> bool:
    return sign.has("size-changed") and any("numpy/random/" in frame.path for frame in sign.frames[-1:])


CAUSE = Cause(
    id="numpy-abi-mismatch",
    meaning="a package was built for another NumPy than the one installed",
    why="Extensions built for NumPy 1 do not run on NumPy 2. torch supports NumPy 2 from 2.3.",
    raised="NumPy says so, or torch before 2.3 cannot use NumPy 2.",
    silent="NumPy is merely unavailable, which may mean that it is not installed.",
    remedy="upgrade the package, or install `numpy<2`.",
    vendors=EVERY_VENDOR,
    find=find,
    absorbs=("pin-violation", "package-too-old", "package-too-new"),
)
