"""What `--fix` will not do."""

import os
from pathlib import Path

from envtriage.collector.catalog import SITE_NAMES
from envtriage.diagnosis.findings import Fix
from envtriage.diagnosis.plans import Driver, Image, Plan, Rename
from envtriage.doctor.examination import Environment
from envtriage.doctor.inventory import take_inventory, without_a_source
from envtriage.doctor.shell import Variables, find_program

_OF_THE_SYSTEM = ("system", "user-site")


def refusal(fix: Fix, environment: Environment, variables: Variables) -> str | None:
    """Why this fix is left to the user, or None if it can be carried out."""
    plan = fix.plan or Plan(fix.text)
    if (plan.installs or plan.removals or fix.steps) and environment.owner in _OF_THE_SYSTEM:
        return (
            f"{environment.python} is a system Python, which doctor never changes. "
            "Make a virtual environment, and install the packages there."
        )
    if not (fix.steps or plan.renames):
        return _why_by_hand(plan)
    for step in fix.steps:
        program = step.argv(environment.python, environment.prefix)[0]
        if not find_program(program, variables):
            return f"The fix needs `{program}`, which is not on PATH."
    if fix.steps and not _is_writable(Path(environment.prefix)):
        return f"You may not write to {environment.prefix}, and doctor never uses sudo."
    if fix.steps and (lost := _irreplaceable(plan, environment, variables)):
        return f"The file that {lost[0]} was installed from is gone, so the fix could not be undone."
    return next(filter(None, (_why_not_renamed(rename, environment) for rename in plan.renames)), None)


def _irreplaceable(plan: Plan, environment: Environment, variables: Variables) -> list[str]:
    changed = {*(one.package for one in plan.installs), *(one.package for one in plan.removals)}
    return without_a_source(take_inventory(environment.python, environment.prefix, variables), changed)


def _why_by_hand(plan: Plan) -> str:
    if any(isinstance(change, Driver) for change in plan.changes):
        return "The fix changes the driver, which doctor never touches."
    if any(isinstance(change, Image) for change in plan.changes):
        return "The fix is another image, which only you can start."
    if plan.variables:
        return "The fix changes a variable of your shell, which only you can do."
    if plan.installs or plan.removals:
        return "The fix changes what your project declares, or goes through its own tool, which only you can do."
    return "The fix has to be made by hand: it is no install and no renamed file."


def _is_writable(prefix: Path) -> bool:
    sites = (*prefix.glob("lib/python*/site-packages"), *prefix.glob("Lib/site-packages"))
    return all(os.access(folder, os.W_OK) for folder in (prefix, *sites))


def _why_not_renamed(rename: Rename, environment: Environment) -> str | None:
    path = Path(rename.path)
    if environment.owner in _OF_THE_SYSTEM and set(path.parts) & set(SITE_NAMES):
        return f"{path} belongs to a system Python, which doctor never changes."
    if os.path.lexists(rename.to):
        return f"{rename.to} already exists, and doctor overwrites nothing."
    if not os.access(path.parent, os.W_OK):
        return f"You may not write to {path.parent}, and doctor never uses sudo."
    return None
