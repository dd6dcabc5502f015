"""The user's shell, as it was before uvx or pipx started envtriage."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from envtriage.collector.catalog import FRAMEWORKS

Variables = Mapping[str, str]

_ACTIVATION = ("VIRTUAL_ENV", "CONDA_PREFIX")
_UV_CACHE_BUCKET = re.compile(r"(?:archive|builds|environments)-v\d+")


def users_variables(variables: Variables = os.environ, own_prefix: str = sys.prefix) -> dict[str, str]:
    folders = variables.get("PATH", os.defpath).split(os.pathsep)
    while len(folders) > 1 and _is_only_for_envtriage(folders, Path(own_prefix), variables):
        del folders[0]
    kept = {name: value for name, value in variables.items() if name != "VIRTUAL_ENV" or not _is_a_tools(Path(value))}
    return {**kept, "PATH": os.pathsep.join(folders)}


def _is_only_for_envtriage(folders: Sequence[str], own_prefix: Path, variables: Variables) -> bool:
    """Whether the first folder of PATH is there only to run envtriage.

    People also install envtriage beside their own packages.
    """
    prefix = Path(folders[0]).parent
    if not (prefix / "pyvenv.cfg").is_file():
        return False
    if prefix.resolve() != own_prefix.resolve():
        return _is_in_uv_cache(prefix) and _is_in_uv_cache(own_prefix)  # `uv run --with` stacks two.
    if _is_a_tools(prefix):
        return True
    is_activated = any(Path(variables[name]).resolve() == prefix.resolve() for name in _ACTIVATION if name in variables)
    follows = any(_is_environment(Path(folder).parent) and folder != folders[0] for folder in folders)
    return follows and not is_activated and not any(find_spec(name) for name in FRAMEWORKS if "." not in name)


def _is_a_tools(prefix: Path) -> bool:
    marks = ("pipx_metadata.json", "uv-receipt.toml")
    return _is_in_uv_cache(prefix) or any((prefix / mark).is_file() for mark in marks)


def _is_in_uv_cache(prefix: Path) -> bool:
    return any(_UV_CACHE_BUCKET.fullmatch(folder.name) for folder in prefix.parents[:2])


def _is_environment(prefix: Path) -> bool:
    return (prefix / "pyvenv.cfg").is_file() or (prefix / "conda-meta").is_dir()


def find_program(name: str, variables: Variables) -> str | None:
    """The absolute path of a program on PATH. Links are not followed, since a venv's Python links out of the venv."""
    found = shutil.which(name, path=variables["PATH"])
    return found and os.path.abspath(found)


def find_python(choice: str | None, variables: Variables) -> str | None:
    """The path of the Python to examine. `choice` is a command's name, an executable or an environment's folder."""
    if choice is None:
        names = ["python", "python3"]
    else:
        names = [choice, *(os.path.join(choice, name) for name in ("bin/python", "Scripts/python.exe", "python.exe"))]
    return next(filter(None, (find_program(name, variables) for name in names)), None)


def command_line(words: Sequence[str]) -> str:
    """The command, quoted for a person to paste: into PowerShell on Windows, and into sh elsewhere."""
    if os.name != "nt":
        return shlex.join(words)
    quoted = [
        word if re.fullmatch(r"[\w.:=+/\\-]+", word) else "'{}'".format(word.replace("'", "''")) for word in words
    ]
    return " ".join(["&", *quoted] if quoted[0].startswith("'") else quoted)
