"""What a reporter's machine runs, coarsely enough to be counted."""

import re

from envtriage.diagnosis import Machine
from envtriage.diagnosis.machine import FRAMEWORKS

_SERIES = re.compile(r"\d{1,4}\.\d{1,4}")
_BRANCH = re.compile(r"\d{3,4}(?!\d)")


def traits_of(machine: Machine) -> dict[str, str]:
    """Any of gpu, driver, cuda and framework."""
    gpus = (
        gpu.generation.title() if gpu.generation else (gpu.name or "").partition(" (")[0][:40] for gpu in machine.gpus
    )
    versions = ((name, _start(_SERIES, machine.version_of(name))) for name in FRAMEWORKS)
    traits = {
        "gpu": next(filter(None, gpus), None),
        "driver": _start(_BRANCH, machine.version_of("driver")),
        "cuda": _start(_SERIES, machine.version_of("cuda")),
        "framework": next((f"{name} {series}" for name, series in versions if series), None),
    }
    return {name: value for name, value in traits.items() if value}


def _start(pattern: re.Pattern[str], version: str | None) -> str | None:
    found = pattern.match(version or "")
    return found[0] if found else None
