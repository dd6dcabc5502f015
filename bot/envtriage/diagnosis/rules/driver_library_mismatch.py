"""The driver's library and its kernel module are of different versions."""

from collections.abc import Iterator
from dataclasses import replace

from envtriage.diagnosis.advice.goals.drivers import DriverOfOnePiece
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.faults import NOTHING, NVIDIA, Cause, Fault, fault_behind
from envtriage_parsers import Role


def find(case: Case) -> Iterator[Fault]:
    machine = case.machine
    for sign in case.shown("driver-combination", "forward-compatibility"):
        # nvidia-smi cannot print its table while its library mismatches.
        table = machine.one("cuda", Role.DRIVER_MAX) if sign.has("from-nvml") else None
        other_half = "Windows' driver" if case.platform == "wsl" else "its kernel module"
        summary = f"The driver's library (libcuda) and {other_half} are of different versions."
        fault = fault_behind(
            sign, summary, DriverOfOnePiece(), machine.fact_of("driver"), cleared_by=[machine.gpu_works, table]
        )
        # NVML can be broken while CUDA works.
        yield replace(fault, breaks=NOTHING) if machine.gpu_works else fault


CAUSE = Cause(
    id="driver-library-mismatch",
    meaning="the driver's library and its kernel module are of different versions",
    why=(
        "An update replaces the files at once and the module only at the next boot. A container's own `libcuda` has "
        "the same effect."
    ),
    raised="CUDA fails with error 803 or 804, or NVML reports a version mismatch.",
    silent="nvidia-smi shows two different numbers under WSL.",
    remedy="reboot after a driver update. In a container, remove the forward-compatibility package.",
    vendors=NVIDIA,
    find=find,
    absorbs=("driver-too-old", "gpu-hidden"),
)
