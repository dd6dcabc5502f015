"""The official wheels of torch that a machine has, or could use."""

from collections.abc import Iterable

from envtriage.atlas import Platform
from envtriage.diagnosis.case.case import Case, once_for_each_case
from envtriage.diagnosis.knowledge import hardware
from envtriage.diagnosis.knowledge.hardware import Target
from envtriage.diagnosis.knowledge.torch_wheels import TorchWheel, torch_wheels
from envtriage.diagnosis.knowledge.vocabulary import Vendor
from envtriage_parsers.versions import cuda_of_variant, numbers, series_of


def fitting_wheels(
    case: Case, vendor: Vendor | None, *, gpus: Iterable[Target] = (), highest_cuda: str | None = None
) -> list[TorchWheel]:
    """The wheels that this machine's platform, Python, GPUs and driver can use. What is unknown rules nothing out.

    `gpus` and `highest_cuda` stand in for the machine's, where an error line knows better.
    """
    machine = case.machine
    needed = set(gpus) or {gpu.target for gpu in machine.gpus_of(vendor) if gpu.target}
    highest = (highest_cuda or machine.highest_cuda) if vendor is Vendor.NVIDIA else None
    platform = Platform.LINUX_AARCH64 if needed & hardware.ARM_ONLY else case.wheel_platform or Platform.LINUX_X86_64
    python = series_of(machine.version_of("python"))
    return [
        wheel
        for wheel in torch_wheels(platform, vendor, python if python.startswith("3.") else None)
        if not highest or numbers(wheel.runtime)[:1] <= numbers(highest)[:1]
        if all(map(wheel.has_code_for, needed))
    ]


@once_for_each_case
def installed_wheel(case: Case) -> TorchWheel | None:
    """The official wheel of torch that is installed.

    None for a build from source, conda or a container, and where the version shows no variant.
    """
    torch = case.machine.version("torch")
    if not torch or not torch.release or "+" not in torch.text:
        return None
    variant, platform = torch.text.partition("+")[2], case.wheel_platform or Platform.LINUX_X86_64
    if variant.startswith("cu"):
        cuda = cuda_of_variant(variant)
        return TorchWheel(torch.release, platform, Vendor.NVIDIA, cuda) if cuda else None
    if variant.startswith("rocm"):
        return TorchWheel(torch.release, platform, Vendor.AMD, variant.removeprefix("rocm"))
    return TorchWheel(torch.release, platform, Vendor.INTEL if variant == "xpu" else None)
