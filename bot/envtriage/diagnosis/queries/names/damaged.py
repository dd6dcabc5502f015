"""Missing names that no choice of release explains, because a sound install has them."""

from envtriage import atlas
from envtriage.atlas import Answer, History
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge import packages
from envtriage.diagnosis.queries import modules, providers
from envtriage.diagnosis.queries.names.dating import from_the_wheels
from envtriage.diagnosis.queries.names.from_errors import Lookup, MissingName
from envtriage_parsers.traits import Trait
from envtriage_parsers.versions import series_of

_IN_CODE = (Lookup.MODULE, Lookup.IMPORT, Lookup.ATTRIBUTE)


def is_from_an_empty_folder(case: Case, name: MissingName) -> bool:
    """Whether the name was looked up in a folder that has lost the package's files.

    A folder without `__init__.py` imports as an empty module, for which Python knows no location.
    """
    if name.location != "unknown location":
        return False
    if name.top == "cuda":  # It never has that file.
        installed = case.machine.version("cuda-python")
        return bool(installed and name.history and name.history.has(installed.text) is Answer.YES)
    # Compiled and lazy submodules have no location either.
    return name.parent == "google.protobuf" or modules.is_well_known(name.parent)


def damage_behind(case: Case, name: MissingName) -> str | None:
    """What the missing name says of its package's files, as a sentence."""
    if is_from_an_empty_folder(case, name):
        return f"Python finds a folder {quote(name.parent)}, but the package's files are not in it."
    if _is_in_every_release_of_rivals(case, name):
        return f"{quote(name.path)} is missing, although every release of {name.top} has it."
    history = name.history
    if not (history and name.parent and name.lookup in _IN_CODE) or _may_be_lacking(name, history):
        return None
    if name.is_providers_own:
        summary = (
            f"{history.package} lacks {quote(name.path)}, which its own code uses, so its files do not fit together."
        )
        return summary if _fails_to_load_itself(name, history) else None
    if _is_in_the_installed_release(case, name, history):
        return f"{quote(name.path)} is missing, although your release of {history.package} has it."
    return None


def _is_in_every_release_of_rivals(case: Case, name: MissingName) -> bool:
    """Whether the name is always in a module that several distributions install. Removing one empties the other."""
    has_rivals = name.parent == name.top and len(packages.holders_of(name.top)) > 1
    if not has_rivals or name.lookup is Lookup.MODULE or any(sign.has("partially-initialized") for sign in name.signs):
        return False
    dated = from_the_wheels(case, name)
    if not (dated and dated.history.releases and dated.history.releases == dated.history.read):
        return False
    installed = providers.stated_version(case, dated.history.package)
    return not installed or dated.history.has(installed.text) is Answer.YES


def _may_be_lacking(name: MissingName, history: History) -> bool:
    """Whether a sound install may lack the name, because it is defined under a condition or not imported yet."""
    is_half_imported = any(sign.has("partially-initialized") or sign.has("not-a-package") for sign in name.signs)
    is_unimported = name.lookup is Lookup.ATTRIBUTE and atlas.needs_its_own_import(name.path)
    return is_half_imported or is_unimported or any(map(history.is_conditional, history.releases))


def _fails_to_load_itself(name: MissingName, history: History) -> bool:
    """Whether the package misses its own name while it is being imported.

    Every release can be imported. A name that fails later, or that none ever had, may be its own bug.
    """
    caller = name.caller
    if not (caller and caller.environment is not None and caller.function == "<module>"):
        return False
    entrance = f"-packages/{name.top}/__init__.py"
    is_plain_import = any(frame.path.endswith(entrance) and frame.function == "<module>" for frame in name.sign.frames)
    return is_plain_import or bool(history.releases)


def _is_in_the_installed_release(case: Case, name: MissingName, history: History) -> bool:
    """Whether the release that is imported is known to have the name.

    A version that somebody typed, or that another pip listed, may not be the one that is imported.
    """
    machine = case.machine
    installed = machine.version(history.package)
    has_it = bool(installed and history.has(installed.text) is Answer.YES)
    if history.releases != history.read:
        return has_it and machine.has_report_that(Trait.ONE_INTERPRETER)
    if installed:
        return has_it
    if any(sign.value("rest") == name.top[1:] for sign in case.shown("leftover-folder")):
        return True
    return name.path == f"{name.top}.__version__" or _is_younger_than_the_atlas(history, machine.version_of("python"))


def _is_younger_than_the_atlas(history: History, python: str | None) -> bool:
    """Whether this Python is so new that no release from before the atlas installs on it."""
    oldest = atlas.release(history.package, history.read[0])
    if not (oldest and python and python.startswith("3.1")):
        return False
    return not any(oldest.has_wheel(series_of(python), platform) for platform in atlas.Platform)
