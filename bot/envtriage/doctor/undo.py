"""The commands that take an environment from one inventory back to an earlier one."""

import os
import re
from collections.abc import Iterable, Iterator

from envtriage.doctor.examination import Environment
from envtriage.doctor.inventory import Inventory, Wheel

Command = list[str]

_TORCH_INDEX = "https://download.pytorch.org/whl/"
_TORCH_VARIANT = re.compile(r"\+(cpu|xpu|cu\d+|rocm[\d.]+)$")


def undo_installs(before: Inventory, after: Inventory, environment: Environment) -> Iterator[Command]:
    """The commands that take the packages from `after` back to `before`.

    Removals come first, since a rival's removal takes shared files with it.
    """
    lost, earlier = before.wheels - after.wheels, {(each.name, each.in_user_site) for each in before.wheels}
    if added := sorted(each.name for each in after.wheels if (each.name, each.in_user_site) not in earlier):
        yield [*_installer(environment, "uninstall"), *([] if _uses_uv(environment) else ["--yes"]), *added]
    yield from _undo_conda(before, after, environment)
    groups: dict[tuple[str, ...], list[str]] = {}
    for wheel in sorted(lost):
        groups.setdefault(tuple(_options(wheel)), []).extend(_request(wheel))
    for options, requests in groups.items():
        yield [*_installer(environment, "install"), "--no-deps", *options, *requests]


def undo_rename(old: str, new: str) -> Command:
    return ["Move-Item" if os.name == "nt" else "mv", new, old]


def undo_edit(file: str, copy: str) -> Command:
    return ["Copy-Item" if os.name == "nt" else "cp", copy, file]


def _undo_conda(before: Inventory, after: Inventory, environment: Environment) -> Iterator[Command]:
    place = ["--yes", "--prefix", environment.prefix]
    if added := sorted({each.name for each in after.conda} - {each.name for each in before.conda}):
        yield [environment.tool, "remove", *place, "--force", *added]
    if lost := sorted(before.conda - after.conda):
        yield [environment.tool, "install", *place, *(each.url for each in lost)]


def _uses_uv(environment: Environment) -> bool:
    return environment.owner.startswith("uv-")


def _installer(environment: Environment, action: str) -> Command:
    if _uses_uv(environment):
        return ["uv", "pip", action, "--python", environment.python]
    return [environment.python, "-m", "pip", action]


def _options(wheel: Wheel) -> Iterable[str]:
    if wheel.in_user_site:
        yield "--user"
    if not wheel.source and (variant := _TORCH_VARIANT.search(wheel.version)):
        yield from ("--index-url", _TORCH_INDEX + variant[1])


def _request(wheel: Wheel) -> list[str]:
    if wheel.is_editable:
        return ["--editable", wheel.source]
    return [f"{wheel.name} @ {wheel.source}" if wheel.source else f"{wheel.name}=={wheel.version}"]
