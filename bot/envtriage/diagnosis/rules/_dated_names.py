"""The fault that a dated name stands for. Three causes share it."""

from envtriage.diagnosis.advice.goals.extensions import BuiltWith
from envtriage.diagnosis.advice.goals.packages import Within
from envtriage.diagnosis.faults import Fault, Goal
from envtriage.diagnosis.findings import Row
from envtriage.diagnosis.queries.names.dating import Gap, is_in_isolated_build


def fault_of(gap: Gap) -> Fault:
    goal: Goal = Within(gap.package, gap.specifier, gap.caller)
    if is_in_isolated_build(gap.name):
        goal = BuiltWith(gap.package, gap.specifier)
    if not gap.installed:
        return Fault(gap.sentence, goal, gap.name.signs)
    rows = [Row("Installed", gap.installed.text, at_fault=True), Row("Has the name", gap.specifier)]
    return Fault(gap.sentence, goal, gap.name.signs, [gap.installed], subject=gap.package, rows=rows)
