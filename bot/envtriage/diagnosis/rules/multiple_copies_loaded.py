"""One process has loaded different copies of one library."""

from collections.abc import Iterator
from itertools import combinations

from envtriage.diagnosis.advice.goals.libraries import ONE_COPY, ONE_CUDA_MAJOR
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.faults import EVERY_VENDOR, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge import releases
from envtriage.diagnosis.queries import loaded
from envtriage_parsers import Fact


def find(case: Case) -> Iterator[Fault]:
    for family in loaded.families(case.machine):
        for files in loaded.files_by_process(case.machine, family):
            for one, other in combinations(files[:40], 2):
                if one.component == other.component and one.path != other.path:
                    yield from _two_copies(case, family, one, other)
    for sign in case.shown("several-runtimes"):
        summary = f"One process has loaded both {quote(sign.value('first'))} and {quote(sign.value('second'))}."
        yield fault_behind(sign, summary, ONE_CUDA_MAJOR)


def _two_copies(case: Case, family: str, one: Fact, other: Fact) -> Iterator[Fault]:
    if loaded.are_one_release(case.machine, one, other):
        return
    title, share_a_name = releases.library_title(family), _share_a_name(one, other)
    yield Fault(
        f"One process has loaded two copies of {title}.",
        ONE_COPY,
        explains=[loaded.failure_in(case, family) if share_a_name else None],
        evidence=[one, other],
        is_shown=share_a_name,
        library=family,
        subject=title,
        rows=[loaded.row_of("Loaded", fact, at_fault=not loaded.in_wheel(fact)) for fact in (one, other)],
    )


def _share_a_name(one: Fact, other: Fact) -> bool:
    majors = {loaded.major_of(one), loaded.major_of(other)}
    if loaded.is_vendored(one) or loaded.is_vendored(other) or len(majors - {None}) > 1:
        return False
    # With only the folders known, these may be two majors. Unlike the runtime's, two of cuDNN are rare.
    return None not in majors or one.component == "cudnn"


CAUSE = Cause(
    id="multiple-copies-loaded",
    meaning="one process has loaded different copies of one library",
    why="Each copy has its own state, and a handle from one means nothing to the other.",
    raised=(
        "two releases with one soname are mapped, and that library fails or the report stands alone; or a library "
        "refuses to run beside two CUDA runtimes."
    ),
    silent=(
        "the copies are the same release, or the program works. Copies of different majors, and a renamed copy "
        "inside a wheel, are notes."
    ),
    remedy="remove one copy, or take its folder off the library path.",
    vendors=EVERY_VENDOR,
    find=find,
)
