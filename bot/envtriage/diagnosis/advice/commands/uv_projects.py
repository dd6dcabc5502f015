"""Changes to a uv project, whose requirements are never rewritten or broken.

`uv add` overwrites a declared requirement, and `uv remove` uninstalls all that the lock file lacks. So a package moves
in the lock file, within what is declared, and then in the environment.
"""

from collections.abc import Iterator, Sequence

from envtriage.diagnosis.advice.solving.situation import listed
from envtriage.diagnosis.case.project import Project
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.plans import How, Install, Plan, Step

WITHIN_THE_PROJECT = ("-r", "pyproject.toml")
"""The arguments that make `uv pip install` fail where it would break one of the project's requirements."""


def locking(installs: Sequence[Install]) -> Iterator[Step]:
    """The step that moves the packages in the lock file, so that `uv run` does not put the old releases back.

    It passes over what is not locked.
    """
    moved = [one for one in installs if one.how is not How.FROM_CHECKOUT and not _keeps_its_release(one)]
    if moved:
        yield Step(
            "uv", "lock", tuple(word for one in moved for word in ("--upgrade-package", one.package + one.specifier))
        )


def edits_by_hand(plan: Plan, project: Project) -> str | None:
    """What has to change in pyproject.toml, in words. None where commands can carry the plan out."""
    staying = {one.package for one in plan.installs}
    leaving = [one.package for one in plan.removals if one.package not in staying]
    if declared := [name for name in dict.fromkeys(leaving) if project.locked is None or name in project.locked]:
        coming = f", require {listed(quote(one.package + one.specifier) for one in plan.installs)}" if staying else ""
        return (
            f"In pyproject.toml, take out {listed(map(quote, declared))} or what requires that{coming}. "
            "Then run `uv pip uninstall` on them all, and `uv sync --inexact`"
        )
    if sourced := [one.package for one in plan.installs if one.package in project.from_elsewhere and not one.index]:
        first = f"Run `uv pip uninstall` on {listed(map(quote, leaving))}. " if leaving else ""
        return (
            f"{first}pyproject.toml names a source for {listed(map(quote, sourced))}, so make any change there. "
            "Then run `uv sync --inexact`, with `--reinstall-package` for that"
        )
    if from_an_index := [one for one in plan.installs if one.index and not _keeps_its_build(one)]:
        # Unless an index is explicit, uv prefers it for every package, and PyTorch's has old copies of common ones.
        pins = listed(quote(one.package + one.specifier) for one in plan.installs)
        return (
            f"In pyproject.toml, add {quote(from_an_index[0].index)} under `[[tool.uv.index]]` with `explicit = true`, "
            f"name that index for {listed(one.package for one in from_an_index)} under `[tool.uv.sources]`, and "
            f"require {pins}. Then run `uv sync --inexact`"
        )
    return None


def _keeps_its_release(install: Install) -> bool:
    is_rebuilt = install.how in (How.AGAIN, How.REBUILD, How.FROM_SOURCE) and not install.specifier
    return is_rebuilt or install.specifier == f"=={(install.previous or '').partition('+')[0]}"


def _keeps_its_build(install: Install) -> bool:
    return install.previous == f"{install.version}+{install.variant}"
