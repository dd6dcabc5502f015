"""Takes a goal's first plan that leaves the machine better, and can be written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from envtriage.diagnosis.advice.commands import writing
from envtriage.diagnosis.advice.commands.trust import Trust
from envtriage.diagnosis.advice.solving import aftermath
from envtriage.diagnosis.advice.solving.situation import Situation
from envtriage.diagnosis.advice.solving.stack import Stack
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.faults import Fault
from envtriage.diagnosis.findings import Fix
from envtriage.diagnosis.plans import Plan
from envtriage.diagnosis.queries.environment import Environment

Faults = Sequence[tuple[str, Fault]]


@dataclass(frozen=True)
class Planner:
    case: Case
    trust: Trust
    faults_in: Callable[[Case], Faults]
    """Runs every rule. Each fault comes with its cause's id."""

    @cached_property
    def _stack(self) -> Stack:
        environment = Environment(self.case)
        if environment.is_windows and not self.case.platform:
            # What shows Windows also decides which wheels exist.
            environment = Environment(replace(self.case, chosen_platform="windows"))
        return Stack(environment)

    def fix(self, cause: str, fault: Fault) -> Fix:
        for plan in fault.goal.plans(Situation(self._stack, fault.signs)):
            fix = writing.written(plan, self._stack, self.trust)
            if fix and self._helps(plan, cause, fault):
                return fix
        raise LookupError(f"{fault.goal!r} ends with no plan in words")

    def _helps(self, plan: Plan, cause: str, fault: Fault) -> bool:
        if not aftermath.can_foresee(plan):
            return True
        left = self._faults_after(plan)
        remains = any((other, one.summary) == (cause, fault.summary) for other, one in left)
        harms = _harms(left)
        return not remains and (not harms or harms <= self._harms_before - _harms([(cause, fault)]))

    @cached_property
    def _harms_before(self) -> set[tuple[str, str | None]]:
        return _harms(self._faults_after(Plan("Nothing changes")))

    def _faults_after(self, plan: Plan) -> Faults:
        """The faults that are left after the plan.

        Only the facts are diagnosed again, since error lines belong to the machine as it was.
        """
        return self.faults_in(replace(self.case, machine=aftermath.after(self.case.machine, plan), signs=()))


def _harms(faults: Faults) -> set[tuple[str, str | None]]:
    """The faults that are certain to break something, each as its cause and the import that it breaks.

    A toolkit that no longer fits harms only a build that may never come.
    """
    return {
        (cause, fault.breaks.import_of) for cause, fault in faults if fault.breaks.gpu_work or fault.breaks.import_of
    }
