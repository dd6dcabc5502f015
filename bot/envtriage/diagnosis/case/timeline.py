"""Follows an author's texts from the oldest to the newest, to settle which facts and symptoms still count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from envtriage.diagnosis.case.differences import differences
from envtriage.diagnosis.case.grouping import machines_at, updated
from envtriage.diagnosis.case.machine import Machine
from envtriage.diagnosis.case.signs import Sign, signs_in
from envtriage_parsers import Reading, Role

_MOST_MACHINES = 32
# Laying a piece over a machine costs as much as all that is known of it.
_MOST_LOOSE_TEXTS = 12


@dataclass(frozen=True)
class Present:
    machines: tuple[Machine, ...]
    signs: list[Sign]
    first: int
    """The oldest text whose failures still count."""


def follow(readings: Sequence[Reading]) -> Present:
    """The newest report wins. Of many texts with only loose pieces, the facts of the first and the newest count."""
    machines: tuple[Machine, ...] = ()
    signs: list[Sign] = []
    first = 0
    loose = [source for source, reading in enumerate(readings) if not any(one.whole for one in reading.reports)]
    passed_over = set([source for source in loose if readings[source].reports][1:-_MOST_LOOSE_TEXTS])
    for source, reading in enumerate(readings):
        newer = () if source in passed_over else machines_at(readings, source)[-_MOST_MACHINES:]
        said = {symptom.kind for symptom in reading.symptoms}
        # A report from a machine that never had the fault cannot show it gone.
        if "works-elsewhere" in said and "solved" not in said and _are_other_hardware(machines, newer):
            continue
        if len(machines) == len(newer) == 1 and not newer[0].whole:
            newer = (updated(machines[0], newer[0]),)
        elif machines and not any(machine.whole for machine in newer):
            newer = ()
        if newer and "still-fails" not in said and _is_another_environment(machines, newer, is_solved="solved" in said):
            # An unrelated issue stays unrelated, whatever has been installed since.
            is_unrelated = all(sign.area in ("other", "context") or sign.survived for sign in signs)
            signs = [sign for sign in signs if sign.kind == "cpu-meant" or (is_unrelated and not sign.survived)]
            first = first if is_unrelated else source
        machines = newer or machines
        signs += signs_in(reading, source)
    return Present(machines, signs, first)


def _are_other_hardware(before: Sequence[Machine], after: Sequence[Machine]) -> bool:
    old, new = (
        {(m.platform, m.version_of("driver"), *(gpu.capability for gpu in m.gpus)) for m in machines if m.whole}
        for machines in (before, after)
    )
    return bool(old and new) and not old & new


def _is_another_environment(before: Sequence[Machine], after: Sequence[Machine], *, is_solved: bool) -> bool:
    """An error says nothing about an environment that has changed since."""
    has_new_report = after[-1].whole not in (None, *(machine.whole for machine in before))
    return (is_solved and has_new_report) or any(_has_changed(old, after[-1]) for old in before[-2:])


def _has_changed(old: Machine, new: Machine) -> bool:
    """Typed versions are too loose to tell, and formats spell a GPU's name differently."""
    before, after = (
        replace(machine, facts=tuple(f for f in machine.facts if f.role is not Role.STATED and f.component != "gpu"))
        for machine in (old, new)
    )
    return any((left and right) or new.whole is not old.whole for _, left, right in differences(before, after))
