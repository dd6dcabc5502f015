"""Finds the fewest moves after which a wish, and every requirement that held before, holds."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from envtriage import atlas
from envtriage.diagnosis.advice.solving import release_cache
from envtriage.diagnosis.advice.solving.search import Search
from envtriage.diagnosis.advice.solving.stack import Stack
from envtriage.diagnosis.advice.solving.torch_policy import TorchPolicy, distance_from_torch
from envtriage.diagnosis.advice.solving.wishes import Choices, Wish
from envtriage.diagnosis.knowledge.vocabulary import Requirement
from envtriage.diagnosis.plans import Install
from envtriage.diagnosis.queries.declared import project_requirements
from envtriage_parsers.versions import numbers

# A move costs 1. People chose these packages themselves, and got the others with them.
_EXTRA_COSTS = {
    **dict.fromkeys(("torch", "tensorflow", "jax", "onnxruntime", "onnxruntime-gpu", "transformers", "diffusers"), 0.5),
    **dict.fromkeys(("vllm", "sglang"), 1.0),
}
_COST_OF_GOING_BACK = 0.2
# Further back than this, a downgrade does more harm than the fault.
_MOST_SERIES_BACK = {"torch": 4, "vllm": 6, "sglang": 2}
_UNMOVED = Choices()


def solve(stack: Stack, wish: Wish) -> tuple[Install, ...] | None:
    """The installs that meet the wish. None where there is no way, and empty where it holds already."""
    problem = _Requirements(stack, wish)
    choices = Search(problem).solution_from(problem.torch.start)
    return None if choices is None else tuple(problem.install_of(name, choices) for name in choices.moved)


class _Requirements:
    """The packages' requirements on each other, as a `Problem` for the search."""

    def __init__(self, stack: Stack, wish: Wish) -> None:
        self.stack, self.wish, self.torch = stack, wish, TorchPolicy(stack, wish)
        self.wished = {one.package for one in wish.requirements}
        self.binding = [one for one in stack.requirements if self._is_binding(one)]

    def _is_binding(self, requirement: Requirement) -> bool:
        """Whether a plan has to meet this requirement. One that is broken already stays so, unless it is the fault."""
        version = self._version(requirement.package, _UNMOVED)
        is_to_mend = requirement.owner in self.wish.mend and requirement.package in self.wish.mend
        return is_to_mend or not version or release_cache.accepts(requirement.specifier, version)

    def _version(self, package: str, choices: Choices) -> str | None:
        return choices.moved.get(package) or self.stack.version(package) or self.torch.implied_version(package, choices)

    def _requirements(self, choices: Choices) -> Iterator[Requirement]:
        for one in chain(self.wish.requirements, self.binding):
            if one.owner not in choices.moved:
                yield one
        for name, release in choices.moved.items():
            for one in self._requirements_of(name, release):
                if not self.torch.comes_with_torch(name, one, choices):
                    yield one

    def _requirements_of(self, name: str, release: str) -> tuple[Requirement, ...]:
        return self.stack.atlas_requirements_of(name, release, self.wish.extras.get(name, ()))

    def next_conflict(self, choices: Choices) -> tuple[str, ...]:
        if waiting := next((name for name in self.wish.install if name not in choices.moved), None):
            return (waiting,)
        for one in self._requirements(choices):
            version = self._version(one.package, choices)
            if not (release_cache.accepts(one.specifier, version) if version else one not in self.wish.requirements):
                return (one.package, one.owner) if one.owner else (one.package,)
        return (companion,) if (companion := self.torch.next_left_behind(choices)) else ()

    def _can_move(self, name: str, choices: Choices) -> bool:
        is_free = name not in choices.moved and release_cache.is_in_atlas(name) and not self.stack.is_custom(name)
        return is_free and self.torch.allows_a_move(name, choices)

    def _is_firm(self, name: str, choices: Choices) -> bool:
        return name in choices.held or not self._can_move(name, choices)

    def moves(self, name: str, choices: Choices, holding: Iterable[str]) -> Iterator[Choices]:
        if not self._can_move(name, choices):
            return
        choices = replace(choices, held=choices.held.union(holding))
        on_it = [one for one in self._requirements(choices) if one.package == name]
        firm = [one for one in on_it if not one.owner or self._is_firm(one.owner, choices)]
        kept, declared = self.stack.release(name), project_requirements(self.stack.case).get(name)

        def rank(release: str) -> tuple[float, ...]:
            broken = sum(not release_cache.accepts(one.specifier, release) for one in on_it)
            return (
                broken,
                release != kept,
                distance_from_torch(name, release, choices),
                *self._distance(name, release),
            )

        known = release_cache.releases_of(name)
        possible = known.keys() & {kept} if name in choices.held else known
        accepted = (
            release
            for release in possible
            if all(release_cache.accepts(one.specifier, release) for one in firm)
            # A package that breaks the project's requirement may stay as it is, but moves only into it.
            and (release == kept or not declared or release_cache.accepts(declared.specifier, release))
            and (release == kept or known[release].was_out_by(self.stack.case.inquiry.until))
        )
        for release in sorted(accepted, key=rank):
            if self._is_too_far_back(name, release) or not self.stack.pythons_of(known[release]):
                continue
            moved = replace(choices, moved={**choices.moved, name: release})
            if name == "torch":
                yield from (replace(moved, torch=wheel) for wheel in self.torch.wheels_of(release, choices))
            elif self._fits(name, release, choices):
                yield moved

    def _fits(self, name: str, release: str, choices: Choices) -> bool:
        """Whether this release suits the packages that are already chosen, and changes anything."""
        for one in self._requirements_of(name, release):
            version = self._version(one.package, choices)
            if version and not release_cache.accepts(one.specifier, version) and self._is_firm(one.package, choices):
                return False
        is_a_change = release != self.stack.release(name) or name in self.wish.install
        return self.torch.has_a_wheel(name, release, choices) and (
            is_a_change or self.torch.is_left_behind(name, choices)
        )

    def _distance(self, name: str, release: str) -> tuple[float, ...]:
        """Sort key: minor versions away from the installed release, then the newest patch."""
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

    def cost(self, choices: Choices) -> float:
        chosen = sum(_EXTRA_COSTS.get(name, 0) for name in choices.moved)
        back = sum(numbers(release) < numbers(self.stack.version(name)) for name, release in choices.moved.items())
        return len(choices.moved) + chosen + back * _COST_OF_GOING_BACK + self.torch.extra_cost(choices)

    def is_last_resort(self, choices: Choices) -> bool:
        return self.torch.series_back(choices) > 1

    def install_of(self, name: str, choices: Choices) -> Install:
        release, previous = choices.moved[name], self.stack.version(name)
        install = Install(name, f"=={release}", release, previous, self.wish.extras.get(name, ()))
        if in_a_variant := self.torch.from_its_index(install, choices):
            return in_a_variant
        if any(one.specifier.startswith(f"=={release}") for one in self._requirements(choices) if one.package == name):
            return install
        bounds = (one for one in self._requirements(choices) if one.package == name and one.owner not in choices.moved)
        ranges = [one.specifier for one in bounds]
        # Where so little is known, the installer picks better within the range than a guess would.
        # It takes the newest, though, which is the nearest only on the way back.
        serves_all = self.stack.pythons_of(release_cache.releases_of(name)[release]) == self.stack.pythons
        is_sure = previous and (self.stack.python or (serves_all and numbers(release) > numbers(previous)))
        if name in self.wished and release != previous and not is_sure:
            return replace(install, specifier=",".join(dict.fromkeys(filter(None, ranges))) or install.specifier)
        return install
