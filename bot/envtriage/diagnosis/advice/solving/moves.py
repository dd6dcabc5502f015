"""The ways into a range of releases: by the atlas, by the index, or left to the installer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from envtriage import atlas
from envtriage.diagnosis.advice.solving import on_demand
from envtriage.diagnosis.advice.solving.situation import Situation, plan_of
from envtriage.diagnosis.advice.solving.stack import Stack
from envtriage.diagnosis.advice.solving.wishes import Wish
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge import releases, tables, variants
from envtriage.diagnosis.knowledge.vocabulary import Requirement, Version
from envtriage.diagnosis.plans import How, Install, Plan
from envtriage.diagnosis.queries import providers
from envtriage.diagnosis.queries.declared import project_requirements
from envtriage.wheels.questions import Releases
from envtriage_parsers.versions import numbers


def moves_into(wanted: Requirement, situation: Situation, text: str) -> Iterator[Plan]:
    """The plans that meet a requirement, the best first. `{}` in the text stands for what is installed."""
    stack, package = situation.stack, wanted.package
    installed, declared = stack.version(package), project_requirements(situation.case).get(package)
    if declared and not wanted.specifier and not installed:
        wanted = declared
    known = atlas.releases(package)
    is_in_atlas = any(wanted.accepts(Version(str(one.version))) for one in reversed(known))
    if not is_in_atlas and (offered := _on_the_index(package, situation)):
        yield from _by_the_index(wanted, offered, situation, text)
        return
    is_before_atlas = (
        known and wanted.owner and () < wanted.lowest.numbers < known[0].version.release and "==" in str(wanted)
    )
    if not known or is_before_atlas or not (wanted.specifier or installed):
        yield from left_to_the_installer(wanted, stack, text)
        return
    wish = Wish([wanted])
    if not wanted.specifier:
        # Whatever was built for this NumPy has to go on working.
        is_numpy_1 = package == "numpy" and numbers(installed) < (1, 26)
        wish = Wish([replace(wanted, specifier=f">{installed}{',<2' if is_numpy_1 else ''}")], newest=True)
    elif package == "jax" and not installed:
        wish = Wish([wanted, Requirement("jaxlib", wanted.specifier)])
    owners = {one.owner or "" for one in stack.requirements if one.package == package}
    others = {one.package for one in stack.requirements if one.owner and one.owner == wanted.owner}
    # Its owner may need its other pins as much, and is the odd one out if it breaks several.
    groups = dict.fromkeys((frozenset({package, *owners, *others}), frozenset({package, *owners})))
    plans = list(situation.solved(text, *(replace(wish, mend=group) for group in groups)))
    is_too_large = plans and len(plans[0].installs) > len(plans[-1].installs) + 1
    yield from reversed(plans) if is_too_large else plans
    yield from situation.solved(text, wish)


def _on_the_index(package: str, situation: Situation) -> Sequence[atlas.Release]:
    """The index's releases of a package whose general wheels suit every machine. Nothing where they are unknown."""
    is_special = package in ("torch", *variants.COMPANIONS, *tables.load("advice")["packages"]["conda-only"])
    may_ask = not is_special and providers.may_read(situation.case, package)
    return (may_ask and situation.case.inquiry.ask(Releases(package), situation.signs)) or ()


def _by_the_index(
    wanted: Requirement, offered: Sequence[atlas.Release], situation: Situation, text: str
) -> Iterator[Plan]:
    package = wanted.package
    stack = situation.stack.assuming(package, providers.stated_version(situation.case, package))
    situation, installed = replace(situation, stack=stack), stack.version(package)
    if stack.is_custom(package) or not providers.is_the_only_holder(situation.case, package):
        return
    if not wanted.specifier:
        offered = [one for one in offered if one.version.release > numbers(installed)]
    candidates = on_demand.nearest_first(wanted, offered, situation)
    for installs in on_demand.installs_of(
        candidates if wanted.specifier else candidates[-1:] if installed else candidates, situation
    ):
        chosen = next(one for one in candidates if str(one.version) == installs[0].version)
        if stack.is_on_an_index(package, installs[0].version):
            yield plan_of(text, installs, stack, highest_python=on_demand.pythons_for(chosen, situation)[-1])


def left_to_the_installer(wanted: Requirement, stack: Stack, text: str) -> Iterator[Plan]:
    """The atlas does not know its releases, so the command carries every bound that the report shows."""
    package, table = wanted.package, tables.load("advice")
    if package in ("torch", *variants.COMPANIONS) or stack.is_custom(package):
        return
    previous = stack.version(package)
    held = (one for one in stack.requirements if one.package == package and previous and one.accepts(Version(previous)))
    bounds = [wanted.specifier, *(one.specifier for one in held)]
    if wanted.specifier.startswith("==") and not all(releases.satisfies(wanted.lowest.text, one) for one in bounds[1:]):
        return
    how = How.BUILD if package in table["extensions"] else How.RESOLVE if wanted.specifier else How.UPGRADE
    installs = [Install(package, ",".join(dict.fromkeys(filter(None, bounds))), previous=previous, how=how)]
    if package in table["packages"]["on-torch"] and stack.version("torch"):
        if not (release := stack.release("torch")):
            return
        installs.append(Install("torch", f"=={release}", previous=stack.version("torch"), how=how))
    name = quote(wanted) if wanted.specifier else f"a newer {quote(package)}"
    is_blind = package in table["packages"]["on-torch"] and not stack.version("torch")
    yield Plan(text.replace("{}", name), tuple(installs), lacks_facts=is_blind)
