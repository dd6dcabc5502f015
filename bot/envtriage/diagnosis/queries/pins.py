"""What an installed package requires of another: as its report prints it, or as its metadata has it."""

from collections.abc import Sequence

from envtriage import atlas
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.knowledge import releases
from envtriage.diagnosis.knowledge.vocabulary import Requirement
from envtriage.diagnosis.queries import providers
from envtriage.diagnosis.queries.wheels import places
from envtriage_parsers.versions import is_plain, series_of


def pin_of(case: Case, owner: str, package: str, *, optional: bool = False) -> Requirement | None:
    """A printed pin beats the atlas. A nightly or a source build has none there.

    With `optional`, the extra that is named for the package counts too, as in transformers[accelerate].
    """
    machine = case.machine
    if printed := machine.requirements_on(package, owner):
        return printed[0]
    version = machine.version(owner)
    if not (version and version.fact and version.release):
        return None
    # 0.0.28 may be what a cut left of 0.0.28.post3.
    known = releases.known_releases(owner) if machine.may_be_cut(version.fact) else ()
    candidates = [version.release, *(other for other in known if other.startswith(version.release))]
    python = series_of(machine.version_of("python"))
    where = (python if "." in python else None, case.wheel_platform or atlas.Platform.LINUX_X86_64)
    specifier, *others = {releases.pins(owner, candidate, *where).get(package) for candidate in candidates}
    if optional and not specifier:
        specifier = _pin_of_an_extra(atlas.release(owner, version.release), package, *where)
    return Requirement(package, specifier, owner) if specifier and not others else None


def pin_on_the_index(case: Case, owner: str, package: str, signs: Sequence[Sign]) -> Requirement | None:
    """The pin of an installed release that the atlas does not hold."""
    stated = providers.stated_version(case, owner) if signs and providers.may_read(case, owner) else None
    version = atlas.public_version(stated.text) if stated and (stated.release or is_plain(stated.text)) else None
    if not version or atlas.release(owner, version):
        return None
    release = providers.metadata(case, owner, version, signs)
    where = (places.python_series(case) or releases.ANY_PYTHON, case.wheel_platform or atlas.Platform.LINUX_X86_64)
    pins = [str(one.specifier) for one in (release and release.requires(*where)) or () if one.name == package]
    return Requirement(package, ",".join(filter(None, pins)), owner) if any(pins) else None


def _pin_of_an_extra(owner: atlas.Release | None, package: str, python: str | None, platform: atlas.Platform) -> str:
    declared = owner and owner.requires(python or releases.ANY_PYTHON, platform, [package])
    return next((str(wanted.specifier) for wanted in declared or () if wanted.name == package), "")
