"""Several toolkits are installed, and a build may pick the wrong one."""

from collections.abc import Iterator, Sequence

from envtriage.diagnosis.advice.goals.toolkits import HeadersOfTheToolkit, OneToolkit
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.faults import BUILD, NOWHERE, NVIDIA, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import Row, quote
from envtriage_parsers import Fact, Role
from envtriage_parsers.prose.answers import lists_alternatives
from envtriage_parsers.versions import numbers


def find(case: Case) -> Iterator[Fault]:
    picks = _of_each_release([fact for fact in case.machine.all("cuda", Role.ON_DISK) if fact.via])
    if len(picks) > 1:
        built = case.machine.built_cuda("torch")
        chosen = next((fact for fact in picks if built and numbers(fact.version)[0] == built.major), picks[0])
        yield Fault(
            " but ".join(f"{quote(fact.via)} picks CUDA {quote(fact.version)}" for fact in picks[:2]) + ".",
            OneToolkit(chosen),
            explains=[case.failure("build")],
            evidence=picks,
            area=BUILD,
            subject="CUDA toolkit",
            rows=[Row(fact.via or "", fact.version, quote(fact.path) if fact.path else "") for fact in picks],
        )
    for sign in case.shown("headers-differ"):
        nvcc, headers = sign.version("nvcc"), sign.version("headers")
        if not (nvcc and headers and nvcc.series == headers.series):
            which = f"CUDA {quote(nvcc)} and {quote(headers)}" if nvcc else "two CUDA releases"
            summary = f"The build takes nvcc and the CUDA headers from {which}."
            yield fault_behind(sign, summary, HeadersOfTheToolkit(), *picks)
    yield from _several_stated(case)


def _several_stated(case: Case) -> Iterator[Fault]:
    """Several versions on one line say what is installed. Spread over a text, they say what was tried."""
    by_line: dict[int, list[Fact]] = {}
    for fact in case.machine.all("cuda", Role.STATED):
        by_line.setdefault(fact.line, []).append(fact)
    # An error with a message of its own is not explained by a mere list.
    failures, area = case.shown("nvcc-failed", "compile-failed"), NOWHERE if case.shown("exception") else BUILD
    for stated in map(_of_each_release, by_line.values()):
        if len(stated) > 1 and not lists_alternatives(case.machine.evidence(stated[0]).text):
            both = f"{quote(stated[0].version)} and {quote(stated[1].version)}"
            yield Fault(
                f"CUDA {both} are both installed, and the build picks one.",
                OneToolkit(),
                failures,
                stated[:1],
                area=area,
            )


def _of_each_release(facts: Sequence[Fact]) -> list[Fact]:
    by_release: dict[tuple[int, ...], Fact] = {}
    for fact in facts:
        if len(release := numbers(fact.version)[:2]) == 2:
            by_release.setdefault(release, fact)
    return list(by_release.values())


CAUSE = Cause(
    id="multiple-toolkits",
    meaning="several toolkits are installed, and a build may pick the wrong one",
    why=(
        "`PATH`, `CUDA_HOME` and `/usr/local/cuda` can each name another toolkit, and build tools differ in which "
        "they believe."
    ),
    raised="they disagree, or the reporter says that several are installed, and a build fails.",
    silent="nothing is being compiled. Then it is a note.",
    remedy="make all three name one toolkit.",
    vendors=NVIDIA,
    find=find,
)
