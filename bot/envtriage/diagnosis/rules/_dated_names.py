"""The fault that a dated need stands for. Several causes share it."""

from dataclasses import replace

from envtriage.diagnosis.advice.goals.dated import Meets
from envtriage.diagnosis.advice.goals.extensions import BuiltWith
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.faults import Fault, Goal
from envtriage.diagnosis.findings import Row, quote
from envtriage.diagnosis.knowledge.vocabulary import Requirement
from envtriage.diagnosis.queries.declared import project_requirements
from envtriage.diagnosis.queries.names.gaps import Gap


def fault_of(case: Case, gap: Gap) -> Fault:
    need, running, summary = gap.need, gap.running, gap.sentence
    goal: Goal = BuiltWith(gap.package, gap.specifier) if need.is_in_isolated_build else Meets(gap)
    pin = project_requirements(case).get(gap.package)
    if pin and gap.is_met_by_none(pin) and not (need.is_of_data or need.is_in_isolated_build):
        summary += f" The project's own requirement, {quote(pin)}, fails in the same way."
    is_the_projects = not (need.is_of_data or need.is_in_isolated_build or (pin and gap.is_met_by_all(pin)))
    fault = Fault(summary, goal, need.signs, bound=Requirement(gap.package, gap.specifier) if is_the_projects else None)
    rows = [
        *(
            [Row("Given" if running.by_frames else "Installed", running.stated.text, at_fault=True)]
            if running.stated
            else []
        ),
        *([Row("In the traceback", running.span)] if running.by_frames else []),
        Row("Has the name" if need.word else "Works", gap.specifier),
    ]
    if not (running.stated and running.stated.fact):
        return fault
    return replace(fault, evidence=[running.stated], subject=gap.package, rows=rows)
