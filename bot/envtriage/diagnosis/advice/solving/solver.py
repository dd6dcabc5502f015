"""Finds the fewest moves after which a wish, and every requirement that held before, holds.

Each broken requirement can be mended from either side. Both are followed to the end, nearest release first, and the
cheaper outcome wins. So the odd package moves, and not the majority.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from envtriage import atlas
from envtriage.atlas import Platform
from envtriage.diagnosis.advice.solving import release_cache
from envtriage.diagnosis.advice.solving.stack import Stack, is_brought_by_torch
from envtriage.diagnosis.knowledge import hardware, variants
from envtriage.diagnosis.knowledge.torch_wheels import TorchWheel, default_wheel
from envtriage.diagnosis.knowledge.vocabulary import Requirement
from envtriage.diagnosis.plans import How, Install
from envtriage.diagnosis.queries.wheels.torch import fitting_wheels
from envtriage_parsers.versions import numbers

_TORCH_FAMILY = ("torch", *variants.COMPANIONS)
_MOST_STEPS = 150
# A move costs 1. People chose these packages themselves, and got the others with them.
_EXTRA_COSTS = {
    **dict.fromkeys(("torch", "tensorflow", "jax", "onnxruntime", "onnxruntime-gpu", "transformers", "diffusers"), 0.5),
    **dict.fromkeys(("vllm", "sglang"), 1.0),
}
_COST_OF_GOING_BACK, _COST_OF_AN_EXTENSION = 0.2, 1.0
# Each further series that torch goes back loses what other packages and the program have come to use.
_COST_OF_A_SERIES_OF_TORCH = 0.5
# Further back than this, a downgrade does more harm than the fault.
_MOST_SERIES_BACK = {"torch": 4, "vllm": 6, "sglang": 2}


@dataclass(frozen=True)
class Wish:
    requirements: Sequence[Requirement] = ()
    """One with an owner is also met by moving that owner."""
    mend: frozenset[str] = frozenset()
    """Packages whose requirements on each other have to hold, although they are broken now."""
    install: Sequence[str] = ()
    """Packages that are installed anew, even where their release stays."""
    extras: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    torch: Sequence[TorchWheel] | None = None
    """The wheels that torch may become. By default, those of its vendor that the machine can use."""
    newest: bool = False
    stay: frozenset[str] = frozenset()
    """Packages that keep their release."""
    left_behind: frozenset[str] = frozenset()
    """Companions that need not follow torch into another variant."""


@dataclass(frozen=True)
class _State:
    moved: Mapping[str, str] = field(default_factory=dict)
    torch: TorchWheel | None = None
    held: frozenset[str] = frozenset()
    """These keep their release, since the other side of a requirement gave way."""


_UNMOVED = _State()


def solve(stack: Stack, wish: Wish) -> tuple[Install, ...] | None:
    """None where there is no way. Empty where the wish holds already."""
    search = _Search(stack, wish)
    held = wish.stay | ({"torch"} if stack.is_torch_tied else set())
    state = search.finish(_State(torch=stack.torch, held=held))
    return None if state is None else tuple(search.install_of(name, state) for name in state.moved)


class _Search:
    def __init__(self, stack: Stack, wish: Wish) -> None:
        self.stack, self.wish, self.steps = stack, wish, 0
        self.wished = {one.package for one in wish.requirements}
        self.binding = [one for one in stack.requirements if self._is_binding(one)]

    def _is_binding(self, requirement: Requirement) -> bool:
        """Most long-lived environments break some pin. That stays as it is, unless it is the fault."""
        version = self._version(requirement.package, _UNMOVED)
        is_to_mend = requirement.owner in self.wish.mend and requirement.package in self.wish.mend
        return is_to_mend or not version or release_cache.accepts(requirement.specifier, version)

    def _version(self, package: str, state: _State) -> str | None:
        if version := state.moved.get(package) or self.stack.version(package):
            return version
        # Few reports list the wheels that torch brought.
        pin = is_brought_by_torch(package) and not self.stack.is_absent(package) and self.stack.pin_of_torch(package)
        return pin.lowest.text.rstrip(".*") if pin and "torch" not in state.moved else None

    def _requirements(self, state: _State) -> Iterator[Requirement]:
        for one in chain(self.wish.requirements, self.binding):
            if one.owner not in state.moved:
                yield one
        for name, release in state.moved.items():
            for one in self._requirements_of(name, release):
                if not ("torch" in state.moved and name in _TORCH_FAMILY and is_brought_by_torch(one.package)):
                    yield one

    def _requirements_of(self, name: str, release: str) -> tuple[Requirement, ...]:
        return self.stack.atlas_requirements_of(name, release, self.wish.extras.get(name, ()))

    def _movers(self, state: _State) -> tuple[str, ...]:
        """The packages of which one has to move next. Empty once all is well."""
        if waiting := next((name for name in self.wish.install if name not in state.moved), None):
            return (waiting,)
        for one in self._requirements(state):
            version = self._version(one.package, state)
            if not (release_cache.accepts(one.specifier, version) if version else one not in self.wish.requirements):
                return (one.package, one.owner) if one.owner else (one.package,)
        return next(((name,) for name in variants.COMPANIONS if self._is_left_behind(name, state)), ())

    def _is_left_behind(self, companion: str, state: _State) -> bool:
        """Its release fits, but torch has changed its variant."""
        old, new, release = self.stack.torch, state.torch, self.stack.release(companion)
        if not (new and "torch" in state.moved) or companion in state.moved or companion in self.wish.left_behind:
            return False
        if companion in variants.LABELLED:
            # One that no list shows may be there all the same.
            may_be_there = not self.stack.is_listed and not self.stack.version(companion)
            return may_be_there or bool(release and self.stack.variant_of(companion) != new.variant)
        if not release:
            return False
        own = variants.wheel_of(self.stack.version(companion) or "", new.platform)
        major = variants.major_of(own or old) or variants.general_major(companion, release)
        return major != variants.major_of(new)

    def finish(self, state: _State) -> _State | None:
        self.steps += 1
        movers = self._movers(state)
        if not movers:
            return state
        branches = (
            self._moves(name, replace(state, held=state.held | (set(movers) - {name})))
            for name in movers
            if self._can_move(name, state)
        )
        outcomes = list(filter(None, map(self._first_outcome, branches)))
        # Where neither side has a release for the other as it stands, or torch would go far back, both move.
        if (
            movers[1:]
            and all(self._series_back("torch", one) > 1 for one in outcomes)
            and self._can_move(movers[1], state)
        ):
            outcomes += filter(None, [self._first_outcome(self._moves(movers[1], state))])
        return min(outcomes, key=self._cost, default=None)

    def _first_outcome(self, states: Iterable[_State]) -> _State | None:
        for state in states:
            if self.steps > _MOST_STEPS:
                break
            if outcome := self.finish(state):
                return outcome
        return None

    def _can_move(self, name: str, state: _State) -> bool:
        if name in state.moved or not release_cache.is_in_atlas(name) or self.stack.is_custom(name):
            return False
        if name in variants.COMPANIONS:
            return state.torch is not None
        return name != "torch" or bool(self.stack.torch or self.wish.torch)

    def _is_firm(self, name: str, state: _State) -> bool:
        return name in state.held or not self._can_move(name, state)

    def _moves(self, name: str, state: _State) -> Iterator[_State]:
        on_it = [one for one in self._requirements(state) if one.package == name]
        firm = [one for one in on_it if not one.owner or self._is_firm(one.owner, state)]

        kept = self.stack.release(name)

        def rank(release: str) -> tuple[float, ...]:
            broken = sum(not release_cache.accepts(one.specifier, release) for one in on_it)
            return (broken, release != kept, _from_torch(name, release, state), *self._distance(name, release))

        known = release_cache.releases_of(name)
        possible = known.keys() & {kept} if name in state.held else known
        accepted = (
            release for release in possible if all(release_cache.accepts(one.specifier, release) for one in firm)
        )
        for release in sorted(accepted, key=rank):
            if self._is_too_far_back(name, release) or not self.stack.pythons_of(known[release]):
                continue
            moved = replace(state, moved={**state.moved, name: release})
            if name == "torch":
                yield from (replace(moved, torch=wheel) for wheel in self._wheels_of(release, state))
            elif self._fits(name, release, state):
                yield moved

    def _fits(self, name: str, release: str, state: _State) -> bool:
        """With what cannot move any more. A release that stays has to be a new install or another variant."""
        for one in self._requirements_of(name, release):
            version = self._version(one.package, state)
            if version and not release_cache.accepts(one.specifier, version) and self._is_firm(one.package, state):
                return False
        if name in variants.COMPANIONS and not (state.torch and variants.source_of(name, release, state.torch)):
            return False
        is_new_variant = name in variants.COMPANIONS and self._is_left_behind(name, state)
        return release != self.stack.release(name) or name in self.wish.install or is_new_variant

    @cached_property
    def _allowed_wheels(self) -> Sequence[TorchWheel]:
        if self.wish.torch is not None:
            return self.wish.torch
        return fitting_wheels(self.stack.case, self.stack.torch.vendor if self.stack.torch else None)

    def _wheels_of(self, release: str, state: _State) -> list[TorchWheel]:
        old, case = self.stack.torch, self.stack.case
        highest, usual = case.machine.highest_cuda, default_wheel(release, Platform.LINUX_X86_64)
        staying = {self.stack.variant_of(name) for name in variants.LABELLED if name in state.held}

        def rank(wheel: TorchWheel) -> tuple[object, ...]:
            is_beyond_driver = bool(variants.major_of(wheel)) and hardware.is_older(highest, wheel.runtime)
            is_other_major = variants.major_of(old) not in (None, variants.major_of(wheel))
            # Without a known driver the lowest runtime is the safest, and with one the default or else the highest.
            order = tuple(-number if highest else number for number in numbers(wheel.runtime))
            is_usual = usual and usual.variant == wheel.variant and (highest or variants.major_of(old))
            is_kept = old and old.variant == wheel.variant
            return (wheel.variant not in staying, not is_kept, is_other_major, is_beyond_driver, not is_usual, order)

        wheels = (
            replace(wheel, platform=self.stack.platform) for wheel in self._allowed_wheels if wheel.release == release
        )
        return sorted((wheel for wheel in wheels if wheel != old), key=rank)

    def _distance(self, name: str, release: str) -> tuple[float, ...]:
        """In series, and within a series the last patch is nearest."""
        newest_first, current = release_cache.newest_first(release), self.stack.version(name)
        if self.wish.newest and name in self.wished:
            return newest_first
        if current:
            return (abs(release_cache.series_between(name, current, release) - 0.1), *newest_first)
        if name == "torch":
            # With nothing to go by, the newest that serves the most Pythons.
            known = atlas.release(name, release)
            return (-len(self.stack.pythons_of(known)) if known else 0, *newest_first)
        return newest_first

    def _is_too_far_back(self, name: str, release: str) -> bool:
        current = self.stack.version(name)
        is_forced = name == "torch" and self.wish.torch is not None
        return bool(
            current
            and not is_forced
            and -release_cache.series_between(name, current, release) > _MOST_SERIES_BACK.get(name, 999)
        )

    def _cost(self, state: _State) -> float:
        chosen = sum(_EXTRA_COSTS.get(name, 0) for name in state.moved)
        back = sum(numbers(release) < numbers(self.stack.version(name)) for name, release in state.moved.items())
        to_rebuild = len(self.stack.extensions) if "torch" in state.moved else 0
        extra = chosen + back * _COST_OF_GOING_BACK + to_rebuild * _COST_OF_AN_EXTENSION
        return len(state.moved) + extra + max(self._series_back("torch", state) - 1, 0) * _COST_OF_A_SERIES_OF_TORCH

    def _series_back(self, name: str, state: _State) -> int:
        current, release = self.stack.version(name), state.moved.get(name)
        return -release_cache.series_between(name, current, release) if current and release else 0

    def install_of(self, name: str, state: _State) -> Install:
        release, previous = state.moved[name], self.stack.version(name)
        install = Install(name, f"=={release}", release, previous, self.wish.extras.get(name, ()))
        if name in _TORCH_FAMILY and state.torch:
            index = self._index_of(name, state, state.torch)
            if index and name in variants.LABELLED and not state.torch.labels_companions:
                # No pin tells it from the installed build of that release.
                return replace(
                    install, index=index, how=How.AGAIN if release == self.stack.release(name) else install.how
                )
            return replace(install, variant=state.torch.variant or None, index=index)
        if any(one.specifier.startswith(f"=={release}") for one in self._requirements(state) if one.package == name):
            return install
        bounds = (one for one in self._requirements(state) if one.package == name and one.owner not in state.moved)
        ranges = [one.specifier for one in bounds]
        # Where so little is known, the installer picks better within the range than a guess would.
        # It takes the newest, though, which is the nearest only on the way back.
        serves_all = self.stack.pythons_of(release_cache.releases_of(name)[release]) == self.stack.pythons
        is_sure = previous and (self.stack.python or (serves_all and numbers(release) > numbers(previous)))
        if name in self.wished and release != previous and not is_sure:
            return replace(install, specifier=",".join(dict.fromkeys(filter(None, ranges))) or install.specifier)
        return install

    def _index_of(self, name: str, state: _State, torch: TorchWheel) -> str | None:
        # An installer takes any variant of the same release for the default one, and the default differs by platform.
        needs_label = state.moved[name] == self.stack.release(name) or not self.stack.case.wheel_platform
        if name == "torch":
            return None if variants.is_default(torch) and not needs_label else torch.index
        source = variants.source_of(name, state.moved[name], torch)
        is_beside_pinned_label = "torch" in state.moved and self._index_of("torch", state, torch)
        wants_label = name in variants.LABELLED and (needs_label or is_beside_pinned_label)
        if wants_label and variants.is_on_index(name, state.moved[name], torch):
            return torch.index
        return source.index if source else None


def _from_torch(name: str, release: str, state: _State) -> float:
    """Several releases of a companion accept a recent torch, and the one that came out with it is the safest."""
    made_for = state.torch and name in variants.COMPANIONS and variants.built_with(name, release)
    if not (made_for and state.torch):
        return math.inf
    is_twin = made_for == state.torch.release
    return 0 if is_twin else abs(release_cache.series_between("torch", state.torch.release, made_for) - 0.1)
