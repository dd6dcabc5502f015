"""Spells installers' calls, variables and renames for sh, PowerShell and cmd.

`Trust` has let only plain values through, so quoting here has only spaces and comparisons to deal with.
"""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator

from envtriage.diagnosis.advice.commands.trust import Trust
from envtriage.diagnosis.findings import Shell
from envtriage.diagnosis.plans import (
    AddFolder,
    DropEntries,
    Look,
    Plan,
    SetVariable,
    Step,
    UnsetVariable,
    VariableChange,
)
from envtriage.diagnosis.queries.environment import Environment, Installer

SCRIPT = "your_script.py"

_PYTHONS = {Installer.EMBEDDED: r".\python_embeded\python.exe -s", Installer.UV_PROJECT: "uv run python"}
_LOOKS = {
    Look.DRIVER_VERSIONS: (
        "cat /proc/driver/nvidia/version",
        "readlink -f $(ldconfig -p | awk '/libcuda.so.1/ {print $NF}')",
    ),
    Look.LOADED_LIBCUDA: (
        """LD_DEBUG=libs python -c 'import ctypes; ctypes.CDLL("libcuda.so.1")' 2>&1 | grep 'init.*libcuda'""",
    ),
}


def own_python(installer: Installer) -> str | None:
    """The command that starts this installer's Python. None where a bare `python` does."""
    return _PYTHONS.get(installer)


def can_spell(plan: Plan, environment: Environment) -> bool:
    """Whether the user's shell can express the plan. cmd cannot put one variable into the replacement of another."""
    entries = (entry for one in plan.variables if isinstance(one, DropEntries) for entry in one.entries)
    return environment.shell != "cmd" or all(re.fullmatch(r"[A-Za-z]:[^$]+", entry) for entry in entries)


def is_for_a_cell(plan: Plan, environment: Environment) -> bool:
    """Whether the commands are for a notebook's cell.

    A cell's shell ends with its line, so whatever sets a variable for later lines is for a terminal.
    """
    is_for_a_terminal = plan.for_a_build or (plan.variables and environment.is_windows)
    return environment.installer is Installer.NOTEBOOK and not is_for_a_terminal


def lines_of(plan: Plan, steps: tuple[Step, ...], environment: Environment, trust: Trust) -> tuple[str, ...]:
    in_a_cell = is_for_a_cell(plan, environment)
    # On Windows, IPython hands a `!` line to cmd.
    kind = _Cmd if in_a_cell and environment.is_windows else _SHELLS[environment.shell]
    shell = kind(environment, trust)
    renames = (shell.rename(one.path, one.to) for one in plan.renames)
    looks = shell.look(plan.look) if plan.look else ()
    calls = list(map(shell.call, steps))
    if steps and steps[0].action == "lock":
        # Only the lock knows the project's groups, extras and members, so its refusal has to stop the rest.
        calls = [shell.while_all_succeed(calls)]
    lines = (*calls, *renames, *(shell.variables(plan) if plan.variables else ()), *looks)
    return tuple(map(_in_a_cell, lines)) if in_a_cell else lines


def _in_a_cell(line: str) -> str:
    """The command as a notebook's cell takes it. pip becomes `%pip`, which belongs to the kernel's Python."""
    if line.startswith("python -m pip "):
        return "%" + line.removeprefix("python -m ")
    return f"!{line}"


class _Shell:
    def __init__(self, environment: Environment, trust: Trust) -> None:
        self.environment, self.trust = environment, trust
        # Debian and its kin have no `python` outside an environment.
        is_systems = environment.installer in (Installer.SYSTEM, Installer.USER_SITE) and not environment.is_windows
        self.python = own_python(environment.installer) or ("python3" if is_systems else "python")

    def while_all_succeed(self, calls: list[str]) -> str:
        return " && ".join(calls)

    def _call(self, step: Step) -> str:
        program = f"{self.python} -m pip" if step.program == "pip" else step.program
        return " ".join([program, step.action, *map(self._word, step.arguments)])

    def _word(self, text: str) -> str:
        """The argument, quoted if it needs to be.

        Every shell takes double quotes, but only single ones keep bash from expanding `!`.
        """
        if re.fullmatch(r"[\w.=+:/-]+", text):
            return text
        return f"'{text}'" if "!" in text and not self.environment.is_windows else f'"{text}"'

    def _folder_of_package(self, module: str) -> str:
        """A command that prints a package's folder, so that no path has to be taken from the reporter's text."""
        return f'{self.python} -c "import {module} as m; print(m.__path__[0])"'


class _Sh(_Shell):
    def call(self, step: Step) -> str:
        return " ".join([*(f"{name}={shlex.quote(value)}" for name, value in step.variables.items()), self._call(step)])

    def rename(self, path: str, to: str) -> str:
        return f"mv -n {self._path(path)} {self._path(to)}"

    def look(self, look: Look) -> tuple[str, ...]:
        return _LOOKS.get(look) or (f"which -a {look.value}",)

    def variables(self, plan: Plan) -> Iterator[str]:
        values: dict[str, str | None] = {}
        for change in plan.variables:
            values[change.name] = self._value(change, values.get(change.name))
        assignments = [f"{name}={value}" for name, value in values.items() if value is not None]
        unset = [name for name, value in values.items() if value is None]
        if plan.for_a_build:
            yield from (*(f"unset {name}" for name in unset), *(f"export {one}" for one in assignments))
        else:
            env = ["env", *(f"-u {name}" for name in unset)] if unset else []
            yield " ".join([*env, *assignments, self.python, SCRIPT])

    def _value(self, change: VariableChange, so_far: str | None) -> str | None:
        """The variable's new value, spelt for sh. None if the variable is to be unset."""
        match change:
            case SetVariable():
                return self._path(change.value)
            case AddFolder():
                inside = f'"$({self._folder_of_package(change.inside)})"/' if change.inside else ""
                # An empty entry would stand for the current folder.
                rest = f":{so_far}" if so_far else f'"${{{change.name}:+:${change.name}}}"'
                return inside + self._path(change.folder) + rest
            case DropEntries():
                return self._without(change)
        return None

    def _without(self, change: DropEntries) -> str | None:
        """The search path without the dropped entries.

        The rest is spelt out only if all of it is trusted folders. Otherwise the shell's own value is filtered.
        """
        entries = self.environment.case.entries_of(change.name)
        kept = [entry for entry in entries if entry not in change.entries]
        if entries and all(map(self.trust.allows_folder, kept)) and change.name != "PATH":
            return ":".join(map(self._path, kept)) or None
        split = r"': ' '\n\n'" if change.name == "LD_PRELOAD" else r": '\n'"
        dropped = " ".join(f"-e {self._path(entry)}" for entry in change.entries)
        return f'"$(printenv {change.name} | tr {split} | grep -vxF {dropped} | paste -sd: -)"'

    @staticmethod
    def _path(path: str) -> str:
        """The path, quoted for sh.

        Only `~` and `$USER`, which the collector writes for what is private, are expanded.
        """
        home = "~/" if path.startswith("~/") else ""
        return home + '"$USER"'.join(part and shlex.quote(part) for part in path.removeprefix(home).split("$USER"))


class _Windows(_Shell, ABC):
    def look(self, look: Look) -> tuple[str, ...]:
        return () if look in _LOOKS else (f"where.exe {look.value}",)

    def variables(self, plan: Plan) -> Iterator[str]:
        for change in plan.variables:
            yield from self._set(change)
        if not plan.for_a_build:
            yield f"{self.python} {SCRIPT}"

    @abstractmethod
    def _set(self, change: VariableChange) -> Iterator[str]: ...


class _PowerShell(_Windows):
    def call(self, step: Step) -> str:
        return "; ".join([*(f"$env:{name} = '{value}'" for name, value in step.variables.items()), self._call(step)])

    def while_all_succeed(self, calls: list[str]) -> str:
        """The calls on one line that stops at the first failure. The PowerShell that comes with Windows has no `&&`."""
        first, *others = calls
        return f"{first}; if ($?) {{ {self.while_all_succeed(others)} }}" if others else first

    def rename(self, path: str, to: str) -> str:
        return f"Move-Item -LiteralPath {self._path(path)} -Destination {self._path(to)}"

    def _set(self, change: VariableChange) -> Iterator[str]:
        name = f"$env:{change.name}"
        match change:
            case SetVariable():
                yield f"{name} = {self._path(change.value)}"
            case AddFolder(inside=str(module)):
                yield f"{name} = ({self._folder_of_package(module)}) + '\\{change.folder};' + {name}"
            case AddFolder():
                yield f"{name} = {self._path(change.folder)} + ';' + {name}"
            case DropEntries():
                dropped = ", ".join(self._path(entry.rstrip("\\")) for entry in change.entries)
                yield f"{name} = ({name} -split ';' | Where-Object {{ $_.TrimEnd('\\') -notin {dropped} }}) -join ';'"
            case UnsetVariable():
                yield f"Remove-Item Env:{change.name}"

    @staticmethod
    def _path(path: str) -> str:
        quoted = "'{}'".format(path.removeprefix("~").replace("$USER", "' + $env:USERNAME + '"))
        return f"($HOME + {quoted})" if path.startswith("~") else f"({quoted})" if "$USER" in path else quoted


class _Cmd(_Windows):
    def call(self, step: Step) -> str:
        return " && ".join([*(f'set "{name}={value}"' for name, value in step.variables.items()), self._call(step)])

    def rename(self, path: str, to: str) -> str:
        return f'move /-y "{self._path(path)}" "{self._path(to)}"'

    def _set(self, change: VariableChange) -> Iterator[str]:
        name = change.name
        match change:
            case SetVariable():
                yield f'set "{name}={self._path(change.value)}"'
            case AddFolder(inside=str(module)):
                asked = f"""for /f "delims=" %i in ('{self._folder_of_package(module)}')"""
                yield f'{asked} do set "{name}=%i\\{change.folder};%{name}%"'
            case AddFolder():
                yield f'set "{name}={self._path(change.folder)};%{name}%"'
            case DropEntries():
                # cmd can only replace text, so the last entry gets its semicolon too.
                yield f'set "{name}=%{name}%;"'
                yield from (f'set "{name}=%{name}:{entry};=%"' for entry in change.entries)
            case UnsetVariable():
                yield f'set "{name}="'

    @staticmethod
    def _path(path: str) -> str:
        return re.sub("^~", "%USERPROFILE%", path).replace("$USER", "%USERNAME%")


_SHELLS: dict[Shell, type[_Sh | _PowerShell | _Cmd]] = {"sh": _Sh, "powershell": _PowerShell, "cmd": _Cmd}
