"""Gives every range in a plan both ends.

With only an upper end, an installer may backtrack to a release that is years old. With only a lower end, it takes
whatever comes out next.
"""

from dataclasses import replace

from envtriage import atlas
from envtriage.diagnosis.advice.solving.stack import Stack
from envtriage.diagnosis.knowledge import releases
from envtriage.diagnosis.plans import Install, Plan
from envtriage_parsers.versions import numbers


def with_both_ends(plan: Plan, stack: Stack) -> Plan:
    changes = (replace(one, specifier=_closed(one, stack)) if isinstance(one, Install) else one for one in plan.changes)
    return replace(plan, changes=tuple(changes))


def _closed(install: Install, stack: Stack) -> str:
    clauses = [clause for clause in install.specifier.split(",") if clause]
    if exact := [clause for clause in clauses if clause.startswith("==") and not clause.endswith("*")]:
        return exact[0]
    lower = max((one for one in clauses if one.startswith(">")), key=_edge, default="")
    upper = min((one for one in clauses if one.startswith("<")), key=_edge, default="")
    others = [clause for clause in clauses if not clause.startswith(("<", ">"))]
    if bool(lower) != bool(upper) and not any(clause.startswith(("~=", "==")) for clause in others):
        lower = lower or f">={_floor(install, upper, stack)}"
        upper = upper or f"<{max(_edge(lower), numbers(install.version))[0] + 1}"
    return ",".join(filter(None, [lower, upper, *others]))


def _edge(clause: str) -> tuple[int, ...]:
    return numbers(clause.lstrip("<>="))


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
