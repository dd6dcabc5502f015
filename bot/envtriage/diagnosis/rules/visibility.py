"""A variable hides the GPU."""

from collections.abc import Iterator

from envtriage.diagnosis import fixes
from envtriage.diagnosis.case import Case
from envtriage.diagnosis.findings import Confidence, Finding, Fix, quote
from envtriage_parsers import Role

_CUDA = "CUDA_VISIBLE_DEVICES"


def gpu_hidden(case: Case) -> Iterator[Finding]:
    machine = case.machine
    if machine.gpu_works:
        return
    error = next((sign for sign in case.shown("no-device", "gpu-unused") if not sign.survived), None)
    count = sum(gpu.fact.role is Role.INSTALLED for gpu in machine.gpus)
    devices = machine.variable(_CUDA)
    if devices and (error or (count and machine.gpu_unusable)):
        # CUDA stops at the first entry that names no GPU.
        first = (devices.detail or "").split(",")[0].strip()[:9]
        fix = Fix("Run once without the variable:", fixes.run_with(case, _CUDA, []))
        grounds = [devices, error, machine.gpu_unusable]
        if first in ("", "-1", "none", "NoDevFiles"):
            summary = f"{_CUDA} is {quote(first) if first else 'empty'}, which hides every GPU."
            meant = not error or case.shown("cpu-meant")
            yield case.finding("gpu-hidden", Confidence.NOTE if meant else Confidence.LIKELY, summary, grounds, fix)
        elif first.isdecimal() and count and int(first) >= count and not machine.may_be_cut(machine.gpus[-1].fact):
            summary = f"{_CUDA} starts with {quote(first)}, but this machine's last GPU is number {count - 1}."
            yield case.finding("gpu-hidden", case.weigh_fact("gpu"), summary, grounds, fix)
        # Whoever lists several GPUs has several.
        elif first == devices.detail and first.isdecimal() and int(first) and not count and case.shown("no-device"):
            summary = f"{_CUDA} starts with {quote(first)}, which hides every GPU unless there is one of that number."
            yield case.finding("gpu-hidden", Confidence.LIKELY, summary, grounds, fix)

    container = machine.variable("NVIDIA_VISIBLE_DEVICES")
    # Containers that get their GPUs through CDI also say `void`, but there the GPUs are listed.
    if container and container.detail in ("void", "none") and error and not count:
        summary = f"NVIDIA_VISIBLE_DEVICES is {quote(container.detail)}, so the container was given no GPU."
        fix = Fix("Start the container with its GPUs, as with Docker's --gpus all.")
        yield case.finding("gpu-hidden", Confidence.LIKELY, summary, [container, error], fix)
