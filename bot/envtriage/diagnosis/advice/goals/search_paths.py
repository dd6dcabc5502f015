"""Changes to the variables that list folders."""

from envtriage.diagnosis.advice.solving.situation import Situation
from envtriage.diagnosis.plans import AddFolder, DropEntries, UnsetVariable
from envtriage_parsers import paths
from envtriage_parsers.traits import Trait


def without(situation: Situation, variable: str, *offenders: str) -> DropEntries | UnsetVariable:
    """Other entries stay, since clusters find their driver through them."""
    entries = situation.case.entries_of(variable)
    unwanted = [offender.rstrip("/\\") for offender in offenders if offender]
    if not entries:
        return DropEntries(variable, tuple(unwanted)) if variable == "PATH" else UnsetVariable(variable)
    # A file may have been reached through a symbolic link, so the entry's last folders count too.
    tails = {tuple(offender.split("/")[-2:]) for offender in unwanted}
    dropped = [entry for entry in entries if entry.rstrip("/\\") in unwanted]
    dropped = dropped or [entry for entry in entries if tuple(entry.rstrip("/").split("/")[-2:]) in tails]
    if not dropped and variable != "PATH":
        dropped = [entry for entry in entries if not paths.is_for_driver_or_network(entry)]
    return DropEntries(variable, tuple(dict.fromkeys(one for one in dropped if not paths.is_a_system_folder(one))))


def with_folder(variable: str, folder: str) -> AddFolder:
    """A wheel's folder is named by its module, so that the command holds no path from the text."""
    wheel = paths.folder_of_a_wheel(folder)
    return AddFolder(variable, wheel.folder, wheel.module) if wheel else AddFolder(variable, folder)


def may_be_set(situation: Situation, variable: str) -> bool:
    return bool(situation.case.entries_of(variable)) or not situation.machine.has_report_that(Trait.COMPLETE)
