"""The part of pin-violation that rests on the project's own requirements.

Most working environments break one of them. So a broken one speaks only where the failure is a clash of interfaces
with that very package, and the wheels do not speak against it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from envtriage.diagnosis.advice.goals.dated import AsDeclared
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import Fault
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge import releases
from envtriage.diagnosis.knowledge.vocabulary import Requirement, Version
from envtriage.diagnosis.queries import providers
from envtriage.diagnosis.queries.declared import project_requirements
from envtriage.diagnosis.queries.names.clashes import clashes, dated
from envtriage.diagnosis.queries.names.dating import from_the_wheels, gaps, is_of_an_installed_package
from envtriage.diagnosis.queries.names.from_errors import Lookup, missing_names
from envtriage.diagnosis.rules._dated_names import fault_of
from envtriage_parsers.errors.frames import Frame


def broken_by_a_clash(case: Case) -> Iterator[Fault]:
    pins = project_requirements(case)
    if not pins:
        return
    for gap in gaps(case):
        pin, installed = pins.get(gap.package), gap.running.installed
        if pin and installed and _breaks(installed, pin) and gap.is_met_by_all(pin) and not gap.need.is_of_data:
            summary = f"{_unmet(pin, installed)} {gap.need.clause}, which {gap.dates}."
            yield replace(fault_of(case, gap), summary=summary, subject="", rows=())
    for package, signs in _undated(case):
        pin, installed = pins.get(package), providers.stated_version(case, package)
        if pin and installed and _breaks(installed, pin):
            summary = f"{_unmet(pin, installed)} The failing code asks it for something that yours lacks."
            yield Fault(summary, AsDeclared(pin, installed), signs, [installed])


def _undated(case: Case) -> Iterator[tuple[str, Sequence[Sign]]]:
    """The packages that the program's own code clashes with, where neither the atlas nor the wheels were read."""
    # Without a frame, a missing attribute may as well be the package's own affair.
    for name in (one for one in missing_names(case) if one.caller or one.lookup is not Lookup.ATTRIBUTE):
        if (
            name.parent
            and not name.history
            and _is_the_programs(name.caller)
            and is_of_an_installed_package(case, name)
        ):
            answer = from_the_wheels(case, name)
            if not (answer and answer.history.read) and (package := providers.provider_of(case, name.path)):
                yield package, name.signs
    for clash in (one for readings in clashes(case).values() for one in readings):
        answer = dated(case, clash.tie.package, clash.probe, clash.need.signs)
        if clash.tie.is_firm and _is_the_programs(clash.need.frame) and not (answer and answer.history.read):
            yield clash.tie.package, clash.need.signs


def _is_the_programs(frame: Frame | None) -> bool:
    return not (frame and frame.is_library)


def _breaks(installed: Version, pin: Requirement) -> bool:
    """A typed 2.1 may stand for any of its patches."""
    return not pin.accepts(installed) and (
        len(installed.numbers) > 2 or not releases.overlap(f"=={installed}.*", pin.specifier)
    )


def _unmet(pin: Requirement, installed: Version) -> str:
    return f"The project requires {quote(pin)}, but you have {quote(installed)}."
