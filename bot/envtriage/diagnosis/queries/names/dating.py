"""Dates a missing name: whether its provider is too old or too new for it, and which releases have it.

The error itself proves that the reporter's release lacks the name. The atlas says which releases that can be.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.version import Version as Release

from envtriage import atlas
from envtriage.atlas import Answer, Change, History
from envtriage.diagnosis.case.case import Case, once_for_each_case
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge.vocabulary import Version
from envtriage.diagnosis.queries.names.from_errors import Lookup, MissingName, missing_names
from envtriage_parsers.versions import package_name, series_of

# These have no __init__.py, so Python knows no location for them even in a sound install.
_NAMESPACE_PACKAGES = ("cuda",)


@dataclass(frozen=True)
class Gap:
    """A missing name, and the nearest stretch of releases that has it."""

    name: MissingName
    history: History
    installed: Version | None
    is_too_old: bool
    first: Change | None
    """The change that begins the stretch. None where the atlas's oldest release has the name."""
    end: Change | None
    """The change that ends the stretch. None where the newest release has the name."""
    is_either_side: bool = False
    """Whether no version is known, and releases on both sides of the stretch lack the name.

    The newer ones are commoner.
    """

    @property
    def package(self) -> str:
        return self.history.package

    @property
    def caller(self) -> str | None:
        """The distribution that wants the name."""
        frame = self.name.caller
        if self.name.is_wanted_by_data:
            return None
        return package_name(frame.package) if frame and frame.package else self.name.listed_caller

    @property
    def specifier(self) -> str:
        bounds = (
            f">={self.first.release}" if self.first and (self.is_too_old or self.is_either_side) else "",
            f"<{self.end.release}" if self.end else "",
        )
        return ",".join(filter(None, bounds))

    @property
    def sentence(self) -> str:
        yours = f", but you have {quote(self.installed)}" if self.installed else ""
        return f"{_who_wants(self.name, self.caller)}, which {self.dates}{yours}."

    @property
    def dates(self) -> str:
        """The clause that dates the name, such as "torch added in 2.4".

        It says "added" or "removed" only where the neighbouring release certainly lacks the name.
        """
        first, end, package = self.first, self.end, self.package
        if first and end and self.is_either_side:
            return f"{package} has only from {first.release} to {end.before}"
        if first and self.is_too_old:
            is_sure = self.history.has(first.before) is Answer.NO
            return f"{package} added in {first.release}" if is_sure else f"{package} has from {first.release} on"
        assert end
        is_sure = self.history.has(end.after) is Answer.NO
        return f"{package} removed in {end.release}" if is_sure else f"{package} has only up to {end.before}"


@once_for_each_case
def gaps(case: Case) -> list[Gap]:
    return list(_gaps(case))


def _gaps(case: Case) -> Iterator[Gap]:
    for name in missing_names(case):
        history = name.history
        if not (history and history.releases) or name.is_providers_own or _is_another_module(name):
            continue
        # Whoever builds torch from source is working on this very interface.
        if history.package == "triton" and "+git" in (case.machine.version_of("torch") or ""):
            continue
        installed = None if is_in_isolated_build(name) else case.machine.version(history.package)
        if installed and (release := atlas.public_version(installed.text)):
            yield from _gap_at(name, history, installed, release)
        else:
            yield from _gap_anywhere(name, history, series_of(case.machine.version_of("python")))


def _gap_at(name: MissingName, history: History, installed: Version, release: Release) -> Iterator[Gap]:
    lacking = next((read for read in _stand_ins(history.read, release) if read not in history.releases), None)
    if lacking:
        gap = _gap_beside(name, history, installed, lacking)
        if history.has(lacking) is Answer.NO or not _sound_installs_may_lack(gap):
            yield gap


def _stand_ins(read: Sequence[Release], release: Release) -> list[Release]:
    """The releases in the atlas that this one may be like.

    A nightly lies between two, and a patch is like the next of its series.
    """
    before = [other for other in read if other < release][-1:]
    after = [other for other in read if other >= release][:1]
    is_like_the_next = after and not release.is_prerelease and after[0].release[:2] == release.release[:2]
    return after if is_like_the_next else before + after


def _gap_anywhere(name: MissingName, history: History, python: str) -> Iterator[Gap]:
    if _may_be_just_absent(name, history, python):
        return
    # The error also shows what the release does have.
    present = [atlas.python_module(name.parent), atlas.python_name(name.suggestion or "")]
    having = set(history.releases)
    possible = [
        release
        for release in history.read
        if release not in having
        and not any(other and other.releases and other.has(release) is Answer.NO for other in present)
        and _installs_on(history.package, release, python)
    ]
    if not possible:
        return
    certain = [release for release in possible if history.has(release) is Answer.NO]
    gap = _gap_beside(name, history, None, (certain or possible)[-1], oldest=possible[0])
    if not (gap.is_too_old and _sound_installs_may_lack(gap)):
        yield gap


def _may_be_just_absent(name: MissingName, history: History, python: str) -> bool:
    """Whether the error may only mean that the whole package is not installed."""
    if name.lookup is not Lookup.MODULE or (name.parent and name.parent not in _NAMESPACE_PACKAGES):
        return False
    # Once a module is dropped, an older release is the remedy either way. The Python tells a report from before that.
    is_dropped = history.read[-1] not in history.releases and bool(name.parent or "." in python)
    return not (is_dropped or is_in_isolated_build(name))


def _gap_beside(
    name: MissingName, history: History, installed: Version | None, lacking: Release, oldest: Release | None = None
) -> Gap:
    """The gap between a release that lacks the name and the nearest stretch that has it.

    A name that an earlier release had counts as removed, even if it came back later. A backport does not count as an
    earlier release.
    """
    stretches = history.stretches()
    earlier = [
        (first, end) for first, end in stretches if end and end.after <= lacking and not _is_backport(first, end)
    ]
    later = [(first, end) for first, end in stretches if first and first.before >= lacking]
    first, end = earlier[-1] if earlier else next(iter(later), stretches[-1])
    is_too_old = not earlier and bool(later)
    is_either_side = bool(not is_too_old and first and oldest and oldest <= first.before)
    return Gap(name, history, installed, is_too_old, first, end, is_either_side)


def _is_backport(first: Change | None, end: Change) -> bool:
    """Whether the stretch is a backport: only late patches of one series have the name."""
    return bool(first and first.before.release[:2] == end.before.release[:2] != end.after.release[:2])


def _installs_on(package: str, version: Release, python: str) -> bool:
    release = atlas.release(package, version) if "." in python else None
    return not release or any(release.has_wheel(python, platform) for platform in atlas.Platform)


def _sound_installs_may_lack(gap: Gap) -> bool:
    """Whether a release that has the name may still raise this error, which then does not date the install."""
    name, history = gap.name, gap.history
    if "." in name.parent and all(map(history.is_conditional, history.releases)):
        # It depends on how the package was built, as all of torch.distributed does.
        return True
    return name.lookup is Lookup.ATTRIBUTE and atlas.needs_its_own_import(name.path)


def _is_another_module(name: MissingName) -> bool:
    """Whether the module that lacks the name is a script, an empty folder, or a provider that is only half loaded."""
    if any(sign.has("circular-import") or sign.has("not-a-package") for sign in name.signs):
        return True
    if name.location == "unknown location":
        return name.parent not in _NAMESPACE_PACKAGES
    return name.parent == name.top and f"/{name.location}".endswith(f"/{name.top}.py")


def is_in_isolated_build(name: MissingName) -> bool:
    return any(frame.is_in_isolated_build for frame in name.sign.frames)


def _who_wants(name: MissingName, caller: str | None) -> str:
    if name.lookup is Lookup.MODEL_TYPE:
        return f"The checkpoint has the model type {quote(name.path)}"
    wanted = quote(f"aten::{name.path.partition('.')[2]}" if name.lookup is Lookup.OPERATOR else name.path)
    frame = name.caller
    if name.is_wanted_by_data:
        return f"What is being loaded needs {wanted}"
    if frame and "/transformers_modules/" in frame.path:
        return f"The model's own code uses {wanted}"
    if frame and (frame.package or frame.path.endswith(".py")):
        return f"{quote(frame.package or frame.path.rpartition('/')[2])} uses {wanted}"
    return f"{quote(caller) if caller else 'The program'} uses {wanted}"
