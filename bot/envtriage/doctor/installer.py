"""Calls the installer that owns an environment."""

import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from envtriage.collector.children import ending
from envtriage.collector.masking import mask_secrets
from envtriage.diagnosis.plans import Step
from envtriage.doctor.examination import Environment
from envtriage.doctor.processes import run_to_its_end
from envtriage.doctor.shell import Variables, command_line, find_program

# How the installers list what would change. mamba also lists what was asked for, without a version column.
_WHEEL_CHANGE = re.compile(r"Would (?:install [^\d]|make no)|\s*[-+~] \w|(?:Update|Add|Remove) \S+ v\d|No lockfile")
_CONDA_CHANGE = re.compile(r"\s*[-+o] \S+ +\d|\s+\S+\s.*-->|\s+\S+\s+\S+/\S+::")
_NAME_BEFORE_A_VERSION = re.compile(r"(?<![\w./-])([A-Za-z][\w.-]*?)(?:-(?=\d[^\s-]*(?:\s|$))|==| +(?=\d|\S+::))")
_LAST_LINES = 15
_STANDARD_ERROR = 2


class InstallerFailed(Exception):
    def __init__(self, command: list[str], outcome: str, output: str = "") -> None:
        super().__init__(f"`{command_line(command)}` {outcome}.")
        self.last_lines = _last_lines(output)


@dataclass(frozen=True)
class Installer:
    environment: Environment
    variables: Variables

    def command(self, step: Step) -> list[str]:
        return step.argv(self.environment.python, self.environment.prefix)

    def rehearse(self, step: Step) -> list[str] | None:
        """What the step would change, in the installer's words; None if it has no dry run."""
        command = step.dry_run(self.environment.python, self.environment.prefix)
        if command is None:
            return None
        done = self._call(command, step, output=subprocess.PIPE)
        if "no such option: --dry-run" in done.stdout:  # pip before 22.2
            return None
        if done.returncode:
            raise InstallerFailed(command, ending(done.returncode), done.stdout)
        change = _WHEEL_CHANGE if step.program in ("pip", "uv pip", "uv") else _CONDA_CHANGE
        changes = [mask_secrets(line.strip()) for line in done.stdout.splitlines() if change.match(line)]
        return changes or _last_lines(done.stdout)

    def carry_out(self, step: Step) -> None:
        """Run the step. The installer's own output goes to standard error, as it comes."""
        done = self._call(self.command(step), step, output=_STANDARD_ERROR)
        if done.returncode:
            raise InstallerFailed(self.command(step), ending(done.returncode))

    def _call(self, command: list[str], step: Step, output: int) -> subprocess.CompletedProcess[str]:
        try:
            return run_to_its_end(
                [find_program(command[0], self.variables) or command[0], *command[1:]],
                env={**self.variables, **step.variables},
                output=output,
            )
        except OSError as error:
            raise InstallerFailed(command, f"could not start: {error.strerror}") from error


def packages_in(changes: Iterable[str]) -> set[str]:
    """The names in the lines of a dry run, and perhaps some words that are none."""
    return {canonicalize_name(name) for line in changes for name in _NAME_BEFORE_A_VERSION.findall(line)}


def _last_lines(output: str) -> list[str]:
    return [mask_secrets(line) for line in output.splitlines() if line.strip()][-_LAST_LINES:]
