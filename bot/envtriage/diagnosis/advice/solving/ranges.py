"""Keeps every range in a plan within the project's, and gives it both ends.

With only an upper end, an installer may backtrack to a release that is years old. With only a lower end, it takes
whatever comes out next.
"""

from dataclasses import replace

from envtriage import atlas
from envtriage.diagnosis.advice.solving.stack import Stack
from envtriage.diagnosis.knowledge import releases
from envtriage.diagnosis.plans import Install, Plan
from envtriage.diagnosis.queries.declared import project_requirements
from envtriage_parsers.versions import numbers


def bounded(plan: Plan, stack: Stack) -> Plan:
    return replace(
        plan, changes=tuple(_bounded(one, stack) if isinstance(one, Install) else one for one in plan.changes)
    )


def _bounded(install: Install, stack: Stack) -> Install:
    declared = project_requirements(stack.case).get(install.package)
    # The newest release meets a lower bound, and an upper one that was made up for it might be years old.
    is_met = not declared or (not install.specifier and releases.satisfies("99999", declared.specifier))
    if declared and not is_met and releases.overlap(install.specifier, declared.specifier):
        install = replace(install, specifier=",".join(filter(None, [install.specifier, declared.specifier])))
    return replace(install, specifier=_closed(install, stack))


def _closed(install: Install, stack: Stack) -> str:
    clauses = list(dict.fromkeys(clause for clause in install.specifier.split(",") if clause))
    if exact := [clause for clause in clauses if clause.startswith("==") and not clause.endswith("*")]:
        return exact[0]
    lower = max((one for one in clauses if one.startswith(">")), key=_edge, default="")
    upper = min((one for one in clauses if one.startswith("<")), key=_edge, default="")
    others = [clause for clause in clauses if not clause.startswith(("<", ">"))]
    if bool(lower) != bool(upper) and not any(clause.startswith(("~=", "==")) for clause in others):
        lower = lower or f">={_floor(install, upper, stack)}"
        upper = upper or f"<{_ceiling(install, lower, stack)}"
    return ",".join(filter(None, [lower, upper, *others]))


def _edge(clause: str) -> tuple[int, ...]:
    return numbers(clause.lstrip("<>="))


def _ceiling(install: Install, lower: str, stack: Stack) -> int:
    """The end of the first major release that is in the range, and has a wheel for the newest possible Python."""
    fitting = (one for one in atlas.releases(install.package) if releases.satisfies(str(one.version), lower))
    majors = [one.version.major for one in fitting if stack.pythons[-1] in stack.pythons_of(one)]
    checked = majors[:1] if majors and not install.previous else numbers(install.version)[:1]
    return max(*_edge(lower)[:1], *checked, 0) + 1


def _floor(install: Install, upper: str, stack: Stack) -> str:
    """The start of the oldest series that some possible Python would get, or else of the last one below the end."""
    fitting = [
        one for one in atlas.releases(install.package) if releases.satisfies(str(one.version), install.specifier)
    ]
    newest = {python: one.version.release for one in fitting for python in stack.pythons_of(one)}
    if newest:
        return ".".join(map(str, min(newest.values())[:2]))
    major, minor, patch = (*_edge(upper), 0, 0, 0)[:3]
    if patch or upper.startswith("<="):
        return f"{major}.{minor}"
    return f"{major}.{minor - 1}" if minor else str(max(major - 1, 0))
