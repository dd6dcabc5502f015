"""Which of the damaged files that the collector lists are behind a failure."""

from dataclasses import replace

from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.case.views import Damage, DamagedFile, FailedLoad, Route
from envtriage_parsers import paths
from envtriage_parsers.versions import package_name


def is_behind(damaged: DamagedFile, route: Route, users: frozenset[str]) -> bool:
    """Whether the failure is due to this file. `users` are the packages that require its package.

    The listing alone proves nothing: a file that was edited or stripped on purpose has the wrong size, and works.
    """
    own, message = {damaged.package, package_name(damaged.top_module)}, route.message
    if damaged.damage is Damage.HALF_REMOVED:
        return bool(own & route.packages)
    # An edited module lacks a name only if its release does, so only an absent one counts.
    is_named = damaged.damage is Damage.MISSING and message.names_module(damaged.module)
    if paths.is_compiled(damaged.file):
        is_crash = message.is_a_crash and damaged.damage is Damage.WRONG_SIZE and (own | users) & route.packages
        is_named = is_named or message.names_file(paths.file_of(damaged.file))
        # A library that lacks a symbol has been read whole.
        return bool(is_crash) or (is_named and not message.is_about_a_symbol)
    is_unparsed = message.is_a_syntax_error and route.last_file.endswith(damaged.file)
    # The package's own code wants nothing that its release lacks.
    is_missed = f"-packages/{damaged.top_module}/" in route.last_file and message.quotes(damaged.module)
    return is_unparsed or is_missed or is_named


def route_of(case: Case, sign: Sign) -> Route:
    """The way that an error took. The collector lists it beside the error, and a pasted error has its frames."""
    steps = case.steps_of(sign)
    route = Route.listed(steps) if steps else Route(sign.message, frozenset(), "")
    passed = {package_name(frame.package) for frame in sign.frames if frame.package}
    last_file = sign.frames[-1].path if sign.frames else route.last_file
    return Route(route.message, route.packages | passed | sign.packages, last_file)


def route_of_import(case: Case, failed: FailedLoad) -> Route:
    steps = [fact for fact in case.machine.all("failure") if fact.process == failed.component]
    route = Route.listed(steps, failed.error or "")
    return replace(route, packages=route.packages | {failed.component})


def failed_imports(case: Case) -> list[FailedLoad]:
    """The imports that failed in the collector, as opposed to the program that it ran."""
    return [failed for failed in case.machine.failed_loads if failed.fact.process != "run"]
