"""The sentences that say what was checked, and which odd-looking things are harmless."""

from collections import Counter
from collections.abc import Iterator

from envtriage.diagnosis import hardware
from envtriage.diagnosis.case import Case
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.machine import FRAMEWORKS, Machine
from envtriage_parsers import Role
from envtriage_parsers.versions import numbers


def overview(machine: Machine) -> str:
    parts = []
    for name in FRAMEWORKS:
        if version := machine.version_of(name):
            cuda = machine.built_cuda(name)
            parts.append(f"{name} {quote(version)}" + (f" for CUDA {quote(cuda.version)}" if cuda else ""))
    if driver := machine.version_of("driver"):
        parts.append(f"driver {quote(driver)}")
    for name, count in Counter(gpu.name for gpu in machine.gpus if gpu.name).most_common(3):
        parts.append(f"{count} x {quote(name)}" if count > 1 else quote(name))
    if python := machine.version_of("python"):
        parts.append(f"Python {quote(python)}")
    return " · ".join(parts)


def harmless(case: Case) -> Iterator[str]:
    """The differences that people blame most often."""
    machine = case.machine
    built, toolkit = machine.built_cuda("torch"), machine.toolkit()
    if not built:
        return
    if toolkit and numbers(toolkit.version)[:2] != numbers(built.version)[:2] and not case.failure("build"):
        yield f"nvcc is {quote(toolkit.version)}, and nothing is being compiled."
    if machine.highest_cuda and hardware.is_older(built.version, machine.highest_cuda):
        yield f"The driver supports CUDA {quote(machine.highest_cuda)}, and runs builds for any older one."
    system = machine.one("cudnn", Role.ON_DISK)
    if system and not machine.all("cudnn", Role.LOADED) and not case.failure("kernel", "import"):
        yield f"cuDNN {quote(system.version)} is on disk, but torch brings its own."
