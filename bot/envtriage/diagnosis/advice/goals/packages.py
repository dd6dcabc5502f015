"""Goals for which release of a package is installed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from envtriage import atlas
from envtriage.diagnosis.advice.goals.in_words import InWords
from envtriage.diagnosis.advice.goals.pythons import EVERY_PYTHON, span_of
from envtriage.diagnosis.advice.solving import on_demand
from envtriage.diagnosis.advice.solving.situation import Situation, plan_of
from envtriage.diagnosis.advice.solving.stack import Stack
from envtriage.diagnosis.advice.solving.wishes import Wish
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge import releases, tables, variants
from envtriage.diagnosis.knowledge.vendors import PROFILES
from envtriage.diagnosis.knowledge.vocabulary import Requirement, Vendor, Version
from envtriage.diagnosis.plans import How, Install, Plan
from envtriage.diagnosis.queries import culprits, providers
from envtriage.diagnosis.queries.declared import project_requirements
from envtriage.diagnosis.queries.wheels.torch import fitting_wheels
from envtriage.wheels.questions import Releases
from envtriage_parsers.versions import numbers, package_name, series_of

NUMPY_OF_THE_PROGRAM = InWords(
    "The report has NumPy 1 already, so the program gets another: restart it, and print `numpy.__file__` in it."
)
KERNEL_OF_THE_CHECKOUT = InWords("Install SGLang again from its folder, which brings the kernel release that it pins.")

_JAX_PLUGINS = ("jax-cuda12-plugin", "jax-cuda13-plugin")
_JAX = frozenset({"jax", "jaxlib", *_JAX_PLUGINS, "jax-cuda12-pjrt", "jax-cuda13-pjrt"})


def keep_custom_torch(what: str, stack: Stack) -> Plan:
    if ".dev2" in (stack.version("torch") or ""):
        return Plan(f"Your torch is a nightly. Take {what} from the same nightly index, for the same day")
    return Plan(
        "Keep your torch: it is a vendor's build or one from source, which no wheel of an index replaces or fits. "
        f"Take {what} from where that torch came from, such as another tag of its image, or build from source"
    )


@dataclass(frozen=True)
class Satisfied:
    requirement: Requirement
    installed: Version | None = None
    """Where only an error line gives it."""

    def plans(self, situation: Situation) -> Iterator[Plan]:
        wanted = replace(self.requirement, package=package_name(self.requirement.package))
        situation = replace(situation, stack=situation.stack.assuming(wanted.package, self.installed))
        yield from moves_into(wanted, situation, "Install {}")
        yield _out_of_reach(wanted.package, situation) or Plan(
            "Install releases of the two that accept each other", lacks_facts=wanted.package in atlas.packages()
        )


@dataclass(frozen=True)
class Within:
    """The package is of one of these releases, or without a specifier of a newer one."""

    package: str
    specifier: str = ""
    caller: str | None = None
    """Who wants that, where the traceback does not show it."""
    mended_caller: atlas.Release | None = None
    """The first release of the caller that does without it."""

    def plans(self, situation: Situation) -> Iterator[Plan]:
        stack, package = situation.stack, situation.stack.distribution(self.package)
        # Where a package is known to need just this, another release of that one does as well.
        owners = (one.owner for one in stack.requirements if (one.package, one.specifier) == (package, self.specifier))
        wanted = Requirement(package, self.specifier, next(owners, None))
        named = culprits.distribution_named(self.caller) if self.caller else wanted.owner or situation.culprit(package)
        caller = quote(named) if named else "the code that needs it"
        goes_back = self.specifier.startswith("<")
        upgrade = f"Upgrade {caller}"
        if self.mended_caller:
            upgrade += f" to {self.mended_caller.version}, its first release that does without this"
        text = f"{upgrade}, or go back to {{}}" if goes_back else "Move to {}"
        # torch pins its Triton, and few reports that lack torch come from a machine without it.
        is_blind = package == "triton" and not stack.is_listed and not stack.version("torch")
        for plan in () if is_blind else moves_into(wanted, situation, text):
            is_as_worded = goes_back and plan.installs[0].package == package
            verb = _verb_for(
                [one for one in plan.installs if one.package == package] or plan.installs,
                is_newer=not goes_back and "<" not in self.specifier,
            )
            yield plan if is_as_worded else replace(plan, text=plan.text.replace(text.partition("{}")[0], f"{verb} "))
        needs_python = other_pythons_for(wanted, situation)
        lacks_facts = package in atlas.packages() and (is_blind or not stack.version(package))
        if not goes_back:
            together = " and its companions, in the same variant" if package in ("torch", *variants.LABELLED) else ""
            target = f"to {quote(wanted)}" if self.specifier else quote(package)
            verb = "Move" if "<" in self.specifier else "Upgrade"
            python = f"That takes Python {needs_python}" if needs_python else "That may take a newer Python"
            text = f"{verb} {target}{together}. {python}. Or use an older release of {caller}"
            yield _out_of_reach(package, situation) or Plan(text, lacks_facts=lacks_facts)
            return
        why = "is not known to be safe here" if lacks_facts else "does not fit your Python or what else is required"
        why = f"Going back to {quote(wanted)} {f'takes Python {needs_python}' if needs_python else why}"
        if first := self.mended_caller:
            yield from moves_into(
                Requirement(first.package, f">={first.version}"), situation, f"{why}, so install {{}}"
            )
        elif named and (stack.version(named) or named not in atlas.packages()):
            newer = moves_into(Requirement(named, ""), situation, f"{why}, so try {{}}")
            yield from (replace(plan, lacks_facts=lacks_facts) for plan in newer)
        yield Plan(f"{upgrade if first else f'Upgrade or patch {caller}'}. {why}", lacks_facts=lacks_facts)


def other_pythons_for(wanted: Requirement, situation: Situation) -> str | None:
    """The Pythons that have a release which meets this, as in "3.8 to 3.11". None unless this one has none."""
    stack = situation.stack
    known = providers.releases_for(situation.case, wanted, situation.signs) if stack.python else ()
    fitting = [one for one in known if wanted.accepts(Version(str(one.version)))]
    pythons = [python for python in EVERY_PYTHON if any(one.installs_on(python, stack.platform) for one in fitting)]
    return span_of(pythons, situation) if pythons and stack.python not in pythons else None


def _verb_for(installs: Sequence[Install], is_newer: bool) -> str:
    """The words for the direction of these moves. `is_newer` stands in where the installed releases are unknown."""
    rises = {numbers(one.version) >= numbers(one.previous) for one in installs if one.previous and one.version}
    if rises == {True} or (is_newer and not rises):
        return "Upgrade to"
    return "Go back to" if rises == {False} else "Move to"


def _out_of_reach(package: str, situation: Situation) -> Plan | None:
    is_tied = package in ("torch", *variants.COMPANIONS) and situation.stack.is_custom("torch")
    return keep_custom_torch("a newer one" if package == "torch" else package, situation.stack) if is_tied else None


def moves_into(wanted: Requirement, situation: Situation, text: str) -> Iterator[Plan]:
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
        yield from _left_to_the_installer(wanted, stack, text)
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
    stack, package = situation.stack, wanted.package
    installed = stack.version(package)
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


def _left_to_the_installer(wanted: Requirement, stack: Stack, text: str) -> Iterator[Plan]:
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


@dataclass(frozen=True)
class CompanionOfTorch:
    """What is compiled against torch is made for this release and variant of it."""

    package: str
    torch: Version | None = None
    """Where only an error line gives it."""

    def plans(self, situation: Situation) -> Iterator[Plan]:
        name, stack = self.package, situation.stack.assuming("torch", self.torch)
        if stack.is_custom("torch"):
            yield keep_custom_torch(name, situation.stack)
            return
        if name not in variants.COMPANIONS or not stack.torch:
            yield Plan(f"Install the {quote(name)} that is made for your torch's release and variant", lacks_facts=True)
            return
        if name in variants.LABELLED or stack.torch.vendor is Vendor.NVIDIA:
            yield from self._wheels(situation, stack)
        built_for = PROFILES[stack.torch.vendor].stack if stack.torch.vendor else "the CPU"
        yield Plan(f"Install a {name} that is built for torch {stack.torch.release} and {built_for}, or rebuild it")

    def _wheels(self, situation: Situation, stack: Stack) -> Iterator[Plan]:
        name, text = self.package, "Install {}, so that they fit each other"
        pins = [one for one in stack.requirements if (one.owner, one.package) == (name, "torch")]
        if any(not pin.accepts(Version(stack.version("torch") or "")) for pin in pins):
            wishes = [Wish(mend=frozenset({"torch", *group})) for group in (variants.COMPANIONS, [name])]
            if _is_torch_unusable(stack):
                usable = fitting_wheels(situation.case, Vendor.NVIDIA)
                wishes.insert(0, replace(wishes[0], install=["torch"], torch=usable))
            yield from situation.solved("Install {}, to put torch and its companions in step", *wishes, stack=stack)
            return
        # Its release is unknown or fits, so its files are of another build.
        wish = Wish(install=[name], stay=frozenset({"torch"}))
        for plan in situation.solved("Install {} in the build for your torch", wish, stack=stack):
            yield replace(plan, changes=(replace(plan.installs[0], how=How.AGAIN), *plan.installs[1:]))
        yield from situation.solved(text, Wish(install=[name]), stack=stack)


def _is_torch_unusable(stack: Stack) -> bool:
    """Then it is the one to move, and not its companions."""
    machine, major = stack.case.machine, variants.major_of(stack.torch)
    targets = stack.torch and stack.torch.targets
    gpus = [gpu.target for gpu in machine.gpus_of(Vendor.NVIDIA) if gpu.target]
    is_beyond_driver = major and machine.highest_cuda and numbers(machine.highest_cuda)[0] < major
    return bool(is_beyond_driver or (targets and gpus and all(map(targets.lack, gpus))))


@dataclass(frozen=True)
class TritonOfTorch:
    series: str | None

    def plans(self, situation: Situation) -> Iterator[Plan]:
        stack, text = situation.stack, "Install {}, which your torch is made for"
        if stack.torch and stack.torch.vendor in (Vendor.AMD, Vendor.INTEL):
            yield Plan("Remove `triton`, and reinstall the build of it that came with your torch, from the same index")
        if self.series and situation.is_windows:
            yield from _left_to_the_installer(Requirement("triton-windows", f"=={self.series}.*"), stack, text)
        elif self.series:
            pins = stack.requirements_of("torch", stack.release("torch") or "")
            pin = next((one.specifier for one in pins if one.package == "triton"), f"=={self.series}.*")
            yield from situation.solved(text, Wish([Requirement("triton", pin)], stay=frozenset({"torch"})))
        yield Plan("Install the Triton that your torch pins; `pip check` names it", lacks_facts=True)


@dataclass(frozen=True)
class JaxInStep:
    plugin: str | None = ""
    """The name of the CUDA plugin: empty for none, and None where the plugin is not known."""
    jaxlib: Version | None = None
    """Where only an error line gives it."""

    def plans(self, situation: Situation) -> Iterator[Plan]:
        stack = situation.stack.assuming("jaxlib", self.jaxlib)
        # Beside torch, the plugin has to make do with torch's libraries.
        has_own_libraries = situation.machine.wheels_of("cudnn") and not stack.version("torch")
        extras = dict.fromkeys(_JAX_PLUGINS, ("with-cuda",)) if has_own_libraries else {}
        yield from situation.solved(
            "Install {}, to put JAX's packages in step", Wish(mend=_JAX, extras=extras), stack=stack
        )
        if self.plugin is not None and not (stack.version("jax") and stack.version("jaxlib")):
            extra = tuple(f"cuda{major}" for major in (12, 13) if str(major) in self.plugin)
            together = (Install("jax", extras=extra, how=How.UPGRADE), Install("jaxlib", how=How.UPGRADE))
            yield Plan("Upgrade them together", together, lacks_facts=True)
        yield Plan("Install the releases of jax, jaxlib and the plugin that belong together", lacks_facts=True)


@dataclass(frozen=True)
class Keras2:
    """Keras 2 lives on as tf-keras, whose releases follow TensorFlow's."""

    def plans(self, situation: Situation) -> Iterator[Plan]:
        stack = situation.stack
        name = stack.distribution("tensorflow")
        # tf-keras requires the distribution `tensorflow` by that name.
        if (release := stack.release(name)) and name == "tensorflow" and numbers(release) >= (2, 16):
            installs = (
                Install("tf-keras", f"=={series_of(release)}.*"),
                Install(name, f"=={release}", previous=release),
            )
            yield Plan("Install the `tf-keras` of your TensorFlow's series", installs)
        yield Plan(
            "Install the `tf-keras` of your TensorFlow's series. Without a pin, it would upgrade TensorFlow",
            lacks_facts=not release,
        )


@dataclass(frozen=True)
class Restarted:
    """The process holds no part of a release that has since been replaced."""

    package: str

    def plans(self, situation: Situation) -> Iterator[Plan]:
        yield Plan(f"Restart Python or the notebook's kernel. If the error stays, reinstall {quote(self.package)}")
