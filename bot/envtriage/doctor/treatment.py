"""Carries out fixes, and keeps a file of the commands that take them back."""

import os
import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import platformdirs

from envtriage.diagnosis.findings import Fix
from envtriage.diagnosis.plans import Plan, Rename
from envtriage.doctor.examination import Subject
from envtriage.doctor.installer import Installer
from envtriage.doctor.inventory import Inventory, take_inventory, with_changed
from envtriage.doctor.shell import command_line
from envtriage.doctor.undo import Command, undo_edit, undo_installs, undo_rename

_PROJECT_FILES = ("pyproject.toml", "uv.lock")


class Treatment:
    """All that one run changes in one environment."""

    def __init__(self, installer: Installer) -> None:
        self.installer = installer
        self._before: Inventory | None = None
        self._renames: list[Rename] = []
        self._copies: dict[Path, Path] = {}

    @property
    def has_begun(self) -> bool:
        return bool(self._before or self._renames)

    @cached_property
    def undo_file(self) -> Path:
        folder = tempfile.mkdtemp(prefix="undo-", dir=platformdirs.user_state_dir("envtriage", ensure_exists=True))
        return Path(folder, "undo.ps1" if os.name == "nt" else "undo.sh")

    def prepare(self, fix: Fix, rehearsed: Collection[str]) -> None:
        """Save the undo of a fix before it is applied. `rehearsed` are the packages that its dry runs named."""
        plan = fix.plan or Plan(fix.text)
        if fix.steps and self._before is None:
            self._copies = self._copy_project_files()
            self._before = self._inventory()
        named = {*rehearsed, *(one.package for one in plan.installs), *(one.package for one in plan.removals)}
        expected = self._before and with_changed(self._inventory(), named, by_conda=self._is_by_conda(fix))
        self._save(self._undo(expected, self._copies, [*self._renames, *plan.renames]))

    def apply(self, fix: Fix) -> None:
        for rename in fix.plan.renames if fix.plan else ():
            os.rename(rename.path, rename.to)
            self._renames.append(rename)
        for step in fix.steps:
            self.installer.carry_out(step)

    def subject_after(self, subject: Subject) -> Subject:
        """The subject with the new names of renamed files in its command, since one of them may be the very program."""
        return replace(subject, command=[_renamed(word, self._renames) for word in subject.command])

    def settle(self) -> list[Command]:
        """Save and return the undo of what really changed, which may be more than the plans named, or half of it."""
        edited = {file: copy for file, copy in self._copies.items() if file.read_bytes() != copy.read_bytes()}
        commands = self._undo(self._before and self._inventory(), edited, self._renames)
        self._save(commands)
        return commands

    def _undo(self, after: Inventory | None, copies: Mapping[Path, Path], renames: Sequence[Rename]) -> list[Command]:
        installs = undo_installs(self._before, after, self.installer.environment) if self._before and after else ()
        return [
            *(undo_edit(str(file), str(copy)) for file, copy in copies.items()),
            *installs,
            *(undo_rename(rename.path, rename.to) for rename in reversed(renames)),
        ]

    def _save(self, commands: Sequence[Command]) -> None:
        """Write the undo file in one step, so that it is whole however the process ends."""
        draft = self.undo_file.with_suffix(".new")
        draft.write_text("".join(f"{command_line(command)}\n" for command in commands), encoding="utf-8")
        draft.replace(self.undo_file)

    def _is_by_conda(self, fix: Fix) -> bool:
        return any(step.program == self.installer.environment.tool for step in fix.steps)

    def _inventory(self) -> Inventory:
        environment = self.installer.environment
        return take_inventory(environment.python, environment.prefix, self.installer.variables)

    def _copy_project_files(self) -> dict[Path, Path]:
        environment = self.installer.environment
        if environment.owner != "uv-project":
            return {}
        files = (Path(environment.prefix).parent / name for name in _PROJECT_FILES)
        return {file: Path(shutil.copy(file, self.undo_file.parent)) for file in files if file.is_file()}


def _renamed(word: str, renames: Sequence[Rename]) -> str:
    return next((rename.to for rename in renames if os.path.abspath(word) == rename.path), word)
