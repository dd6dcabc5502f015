"""Decides which reports describe one machine, within a text and along a thread."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from operator import attrgetter

from envtriage.diagnosis.case.machine import Machine
from envtriage_parsers import Fact, Reading, Report, Role
from envtriage_parsers.traits import Trait

# A piece this close below a whole report is its tail, such as the nvidia-smi table that JAX prints.
_TAIL_LINES = 6
_without_line = attrgetter(*(field.name for field in fields(Fact) if field.name != "line"))


def machines_in(reading: Reading) -> tuple[Machine, ...]:
    """The machines that a text describes. Its loose pieces describe one machine, but two whole reports never do."""
    return machines_at([reading], 0)


def machines_at(readings: Sequence[Reading], source: int) -> tuple[Machine, ...]:
    reports = _without_talk(readings[source]) if source else readings[source].reports
    if sum(report.whole for report in reports) < 2:
        return (_machine(reports, readings, source),) if reports else ()
    groups: list[list[Report]] = []
    strays: list[Report] = []
    for report in reports:
        if report.whole:
            groups.append([report])
        elif groups and report.line <= groups[-1][-1].last_line + _TAIL_LINES and not report.has(Trait.HEARSAY):
            groups[-1].append(report)
        else:
            strays.append(report)
    if any(not report.has(Trait.HEARSAY) for report in strays):
        groups.append(strays)
    # A log may print the same report once for every process.
    distinct = {frozenset(_without_line(fact) for report in group for fact in report.facts): group for group in groups}
    return tuple(_machine(group, readings, source) for group in distinct.values())


def _without_talk(comment: Reading) -> tuple[Report, ...]:
    """A later comment's reports, without the versions that a sentence mentions: those may be a wish, or anybody's."""

    def told(report: Report) -> Report:
        if not (report.has(Trait.HEARSAY) or report.line == report.last_line):
            return report
        return replace(report, facts=tuple(f for f in report.facts if not comment.structure.is_a_sentence(f.line)))

    return tuple(report for report in map(told, comment.reports) if report.facts or report.problem)


def updated(old: Machine, new: Machine) -> Machine:
    """Lay the loose pieces of a later text over what was known."""
    if _names_build(old.reports):
        outranked = _typed_builds(new.reports)
        new = replace(new, facts=tuple(fact for fact in new.facts if fact not in outranked))
    # A program lists only the GPUs that it is shown.
    if old.all("gpu", Role.INSTALLED) and {gpu.target for gpu in new.gpus} < {gpu.target for gpu in old.gpus}:
        new = replace(new, facts=tuple(fact for fact in new.facts if fact.component != "gpu"))
    observed = [fact for fact in new.facts if fact.role is not Role.STATED]
    changed = {
        fact.component
        for fact in observed
        if fact.role in (Role.INSTALLED, Role.LOADED) and old.version_of(fact.component) not in (None, fact.version)
    } - {"cuda"}
    changed |= {"gpu-access"} if "driver" in changed else set()
    replaced = {(fact.component, fact.role, fact.owner) for fact in new.facts}
    kept = [
        fact
        for fact in old.facts
        if (fact.component, fact.role, fact.owner) not in replaced and not changed & {fact.component, fact.owner}
    ]
    return Machine({**old.sources, **new.sources}, (*kept, *new.facts), (*old.reports, *new.reports), new.readings)


def _machine(reports: Iterable[Report], readings: Sequence[Reading], source: int) -> Machine:
    reports = tuple(reports)
    facts: dict[object, Fact] = {}
    outranked = _typed_builds(reports) if _names_build(reports) else set()
    gpu_report = max(reports, key=lambda report: sum(map(_is_named_gpu, report.facts)))
    for report in reports:
        for number, fact in enumerate(report.facts):
            if outranked and fact in outranked:
                continue
            if not _is_named_gpu(fact):
                facts.setdefault(_without_line(fact), fact)
            # Eight equal GPUs are eight facts, but a second listing of them adds none.
            elif report is gpu_report:
                facts[number] = fact
    return Machine(dict.fromkeys(facts.values(), source), tuple(facts.values()), reports, readings)


def _names_build(reports: Iterable[Report]) -> bool:
    """Whether a program printed what a package was built with.

    That beats a typed build, which may only have been tried.
    """
    printed = (fact for report in reports if not report.has(Trait.HEARSAY) for fact in report.facts)
    return any(fact.role is Role.BUILT_WITH for fact in printed)


def _typed_builds(reports: Iterable[Report]) -> set[Fact]:
    typed = (fact for report in reports if report.has(Trait.HEARSAY) for fact in report.facts)
    return {fact for fact in typed if fact.role is Role.BUILT_WITH}


def _is_named_gpu(fact: Fact) -> bool:
    return fact.component == "gpu" and fact.role is Role.INSTALLED and bool(fact.detail)
