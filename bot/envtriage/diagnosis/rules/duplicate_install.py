"""Two distributions own the same files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from envtriage.diagnosis.advice.goals.installs import ONE_OF_SEVERAL, OneDistribution, OnlyHolder
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.machine import Machine
from envtriage.diagnosis.faults import ALL_GPU_WORK, EVERY_VENDOR, NOTHING, Area, Cause, Fault, fault_behind
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge import packages, releases, tables
from envtriage.diagnosis.queries import imports, loaded
from envtriage.diagnosis.queries.names.from_errors import Lookup, missing_names
from envtriage.wheels.questions import HasName, When
from envtriage_parsers import Fact, Role, State
from envtriage_parsers.modules import WITH_RIVALS
from envtriage_parsers.versions import numbers, package_name


def find(case: Case) -> Iterator[Fault]:
    for sign in case.shown("several-cupy"):
        names = [package_name(name) for name in (sign.value("first"), sign.value("second")) if name]
        listed = [
            one for one in imports.distributions_of(case.machine, "cupy") if case.machine.all(one, Role.INSTALLED)
        ]
        names = names or (listed if len(listed) > 1 else [])
        summary = "Several CuPy packages are installed, and overwrite each other's files."
        goal = OneDistribution(names, max(names, key=len)) if names else ONE_OF_SEVERAL
        # One major's files load the other's runtime, which reports a driver that does not fit.
        errors = [
            case.failed_import_of("cupy"),
            *(one for one in case.shown("driver-insufficient") if one.has("names-cupy")),
        ]
        yield fault_behind(sign, _summary(names) if names else summary, goal, also=errors, area=Area(import_of="cupy"))
    for framework in WITH_RIVALS:
        if fault := _rivals(case, framework):
            yield fault
    yield from _parts_of_two_rivals(case)


def _parts_of_two_rivals(case: Case) -> Iterator[Fault]:
    """A submodule that only one distribution has is there but empty, since another's compiled code lies over it."""
    for name in missing_names(case):
        usual, *rivals = packages.holders_of(name.path) or [""]
        if not rivals or name.lookup is not Lookup.ATTRIBUTE or "." not in name.parent:
            continue
        probe = HasName(name.parent, name.path.rpartition(".")[2])
        answer = case.inquiry.ask(When(usual, probe), name.signs)
        if not (answer and answer.history.never and answer.history.read) or answer.raising:
            continue
        for rival in rivals:
            if not (answer := case.inquiry.ask(When(rival, probe), name.signs)):
                break
            if answer.history.releases and not answer.raising:
                summary = (
                    f"{quote(name.parent)} comes with {rival}, which has {quote(probe.name)} in it. "
                    f"Yours lacks that, so another distribution has overwritten the code of {quote(name.top)}."
                )
                yield Fault(summary, OnlyHolder(name.top, rival), name.signs)
                break


def _summary(names: Sequence[str]) -> str:
    return f"{quote(names[0])} and {quote(names[1])} are both installed, and overwrite each other's files."


def _rivals(case: Case, framework: str) -> Fault | None:
    machine = case.machine
    facts = [fact for name in imports.distributions_of(machine, framework) if (fact := machine.fact_of(name))]
    facts = [fact for fact in facts if machine.all(fact.component, Role.INSTALLED, Role.STATED)]
    if len(facts) < 2:
        return None
    names = [fact.component for fact in facts]
    keep = max(names, key=lambda name: ("gpu" in name or "cuda" in name, "cpu" not in name))
    fault = Fault(_summary(names), OneDistribution(names, keep), evidence=facts)
    # Versions that are typed far apart are what was tried, one after the other.
    if any(fact.role is Role.STATED for fact in facts) and abs(facts[0].line - facts[1].line) != 1:
        return fault
    cpu_wins = machine.all("cuda", Role.BUILT_WITH, state=State.ABSENT, owner=framework)
    return replace(
        fault,
        explains=case.shown("provider-unavailable", "paddle-without-cuda"),
        area=Area(gpu=True, import_of=framework, framework=framework),
        breaks=ALL_GPU_WORK if cpu_wins else NOTHING,
    )


def find_behind(case: Case, harms: Sequence[Fault]) -> Iterator[Fault]:
    """The wheels for two CUDA majors install the same files, and the later install wins."""
    machine = case.machine
    for stem in tables.load("sonames")["suffixed"]["wheels"]:
        library = stem.removeprefix("nvidia-").replace("nvshmem", "nvshmem_host")
        wheels = machine.wheels_of(library)
        # cuDNN's files are named for its own major.
        are_apart = library == "cudnn" and len({numbers(wheel.version)[:1] for wheel in wheels}) == len(wheels)
        if len(wheels) < 2 or are_apart:
            continue
        names = [wheel.component for wheel in wheels]
        goal = OneDistribution(names, _wheel_to_keep(machine, library, wheels))
        for harm in (harm for harm in harms if harm.library == library):
            evidence = [*([] if harm.signs else harm.evidence[:1]), *wheels]
            yield replace(harm, summary=_summary(names), goal=goal, evidence=evidence, subject="", rows=())
        yield Fault(_summary(names), goal, evidence=wheels)


def _wheel_to_keep(machine: Machine, library: str, wheels: Sequence[Fact]) -> str:
    if pin := loaded.pin_on(machine, library):
        return str(pin)
    cuda = machine.version("cuda")
    wanted = cuda and releases.wheel_for(library, cuda.major)
    keep = next((wheel for wheel in wheels if wheel.component == wanted), wheels[-1])
    return f"{keep.component}=={keep.version}"


CAUSE = Cause(
    id="duplicate-install",
    meaning="two distributions own the same files",
    why=(
        "`onnxruntime` and `onnxruntime-gpu`, or cuDNN's wheels for CUDA 12 and 13, install into one folder. The "
        "later install wins, and removing one breaks the other."
    ),
    raised="both are installed, and the failure is in what they share; or a submodule of one is there but empty.",
    silent="both are installed and nothing fails. Then it is a note.",
    remedy="uninstall both, then install one.",
    vendors=EVERY_VENDOR,
    find=find,
    find_behind=find_behind,
    absorbs=(
        "cudnn-runtime-mismatch",
        "mixed-sublibraries",
        "multiple-copies-loaded",
        "cuda-library-skew",
        "cpu-only-build",
        "mixed-cuda-builds",
        "driver-missing",
        "stale-package-metadata",
    ),
)
