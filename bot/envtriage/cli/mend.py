"""The rounds of `envtriage doctor --fix`: show, ask, apply, examine again."""

import sys

import click
from rich.console import Console

from envtriage.cli.show_verdict import show_examination
from envtriage.cli.terminal import say
from envtriage.diagnosis.findings import Fix
from envtriage.doctor.examination import Examination, examine
from envtriage.doctor.installer import Installer, InstallerFailed, packages_in
from envtriage.doctor.processes import ending_in_order
from envtriage.doctor.refusals import refusal
from envtriage.doctor.shell import command_line
from envtriage.doctor.treatment import Treatment

MOST_ROUNDS = 4


class _Stop(Exception):
    """Says why no further change is made."""


def mend(console: Console, examination: Examination, *, may_ask: bool) -> Examination:
    """Return the last examination. The way back is saved before each change, and printed however this ends."""
    with ending_in_order():
        return _mend(console, examination, may_ask)


def _mend(console: Console, examination: Examination, may_ask: bool) -> Examination:
    treatment = Treatment(Installer(examination.environment, examination.subject.variables))
    tried: list[Fix] = []
    try:
        while examination.verdict.suspected:
            fix = _next_fix(examination, treatment.installer, tried)
            changes = _show_plan(console, fix, treatment.installer)
            if may_ask:
                _ask()
            tried.append(fix)
            treatment.prepare(fix, packages_in(changes))
            say(console, f"The commands that undo this are saved in {treatment.undo_file}", "dim")
            treatment.apply(fix)
            say(console, "Examining again ...", "bold")
            console.print()
            examination = examine(treatment.subject_after(examination.subject))
            show_examination(console, examination, with_facts=False)
    except InstallerFailed as failure:
        for line in failure.last_lines:
            say(console, line, "dim", indent=4)
        say(console, f"Stopped, because the installer failed: {failure}", "bold red")
    except OSError as error:
        say(console, f"Stopped: {error.filename}: {error.strerror}.", "bold red")
    except _Stop as stop:
        say(console, str(stop), "bold yellow")
    finally:
        _show_undo(console, treatment, was_ill=not examination.is_well)
    return examination


def _next_fix(examination: Examination, installer: Installer, tried: list[Fix]) -> Fix:
    """That of the first cause that doctor can do something about."""
    if examination.environment != installer.environment:
        raise _Stop(f"The program now runs with another Python, {examination.environment.python}. Run doctor again.")
    fixes = [finding.fix for finding in examination.verdict.suspected]
    reasons = [_why_not(fix, installer, tried) for fix in fixes]
    if None not in reasons:
        raise _Stop(reasons[0])
    if len(tried) == MOST_ROUNDS:
        raise _Stop(f"Stopped after {MOST_ROUNDS} rounds. Run doctor again to go on.")
    return fixes[reasons.index(None)]


def _why_not(fix: Fix, installer: Installer, tried: list[Fix]) -> str | None:
    if any(_actions(fix) == _actions(earlier) for earlier in tried):
        return "That fix has been applied, and the cause is still there."
    return refusal(fix, installer.environment, installer.variables)


def _actions(fix: Fix) -> tuple[object, ...]:
    return (*fix.steps, *(fix.plan.renames if fix.plan else ()))


def _show_plan(console: Console, fix: Fix, installer: Installer) -> list[str]:
    """Return the lines of the installers' dry runs."""
    shown: list[str] = []
    say(console, "The plan:", "bold")
    for rename in fix.plan.renames if fix.plan else ():
        say(console, f"Rename {rename.path} to {rename.to}", "cyan", indent=2)
    for step in fix.steps:
        settings = [f"{name}={value}" for name, value in step.variables.items()]
        say(console, " ".join([*settings, command_line(installer.command(step))]), "cyan", indent=2)
        changes = installer.rehearse(step)
        say(console, "The installer has no dry run for this." if changes is None else "Its dry run says:", indent=4)
        for line in changes or ():
            say(console, line, indent=6)
            shown.append(line)
    console.print()
    return shown


def _ask() -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise _Stop("There is no terminal to ask in. Add --yes to apply the plan.")
    if not click.confirm("Apply it?", err=True):
        raise _Stop("The plan was not applied.")


def _show_undo(console: Console, treatment: Treatment, *, was_ill: bool) -> None:
    if not treatment.has_begun:
        say(console, "Nothing was changed." if was_ill else "There is nothing to fix, and nothing was changed.")
    elif commands := treatment.settle():
        say(console, "To undo what was changed:", "bold")
        for command in commands:
            say(console, command_line(command), "cyan", indent=2, whole=True)
    else:
        say(console, "Every package has the version that it had, so there is nothing to undo.")
