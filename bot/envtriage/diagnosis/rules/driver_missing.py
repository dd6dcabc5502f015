"""The GPU is wanted, but there is no working driver, or the container was given no GPU."""

from collections.abc import Iterator
from dataclasses import replace

from envtriage.diagnosis.advice.goals import prerequisites
from envtriage.diagnosis.advice.goals.drivers import CONTAINER_TOOLKIT, DRIVER_INSTALLED, GPUS_IN_CONTAINER
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.faults import ALL_GPU_WORK, GPU, Cause, Fault, Goal
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge.vocabulary import Vendor
from envtriage_parsers import Fact, Role, State
from envtriage_parsers.details.installs import is_in_a_build

# These come with the driver, and with no wheel or toolkit.
_DRIVER_FILES = {
    Vendor.NVIDIA: ("libcuda.so.1", "nvcuda.dll", "libnvidia-ml.so.1", "nvml.dll"),
    Vendor.INTEL: ("libze_loader.so.1", "ze_loader.dll"),
}


def find(case: Case) -> Iterator[Fault]:
    yield from _no_amd_driver(case)
    if case.gpu_vendor in (None, Vendor.INTEL):
        for sign in [*case.shown("no-intel-device"), *_driver_files_missed(case, Vendor.INTEL)]:
            yield _fault(case, sign, "No driver for an Intel GPU is in reach.", prerequisites.INTEL_DRIVER)
    # Beside another maker's GPU, NVIDIA's driver is rightly absent.
    if case.gpu_vendor is Vendor.NVIDIA or (case.vendor is Vendor.NVIDIA and not _has_other_hardware(case)):
        yield from _container_not_started(case)
        yield from _no_nvidia_driver(case)
        yield from _card_without_driver(case)


def _has_other_hardware(case: Case) -> bool:
    """nvidia-smi's own message speaks of other makers."""
    quoted = {sign.place for sign in case.shown("no-driver")}
    said = case.shown("other-hardware", "rocm-meant")
    return bool(case.gpu_vendor) or any(sign.place not in quoted for sign in said)


def _no_amd_driver(case: Case) -> Iterator[Fault]:
    """Only Linux itself has the module. A device that answers with another error has a module behind it."""
    other_system = case.machine.all("os")[:1] if case.platform in ("wsl", "windows", "macos") else []
    nvidia = case.makers[Vendor.NVIDIA] if case.gpu_vendor is Vendor.NVIDIA else None
    elsewhere = [*case.shown("under-wsl", "in-wsl"), *other_system, nvidia]
    for sign in case.shown("no-amd-driver"):
        reason = sign.value("reason")
        if reason == "Permission":
            summary = "This user may not open `/dev/kfd`, the device of AMD's driver."
            yield _fault(case, sign, summary, prerequisites.AMD_DEVICE_OPEN)
        elif reason in ("", "No"):
            goal = prerequisites.AMD_DEVICES if _is_in_a_container(case) else prerequisites.AMD_DRIVER
            fault = _fault(case, sign, "AMD's kernel driver is not loaded, or not in reach.", goal)
            is_loaded = None if _is_in_a_container(case) else case.first("amd-driver-loaded")
            yield replace(fault, contrary=[*fault.contrary, *elsewhere, is_loaded])


def _is_in_a_container(case: Case) -> bool:
    return bool(case.machine.images or case.shown("other-platform"))


def _fault(case: Case, sign: Sign, summary: str, goal: Goal, *evidence: Fact | None) -> Fault:
    """Every machine without a GPU logs these lines. Why a module fails to build or to bind is beyond the model."""
    return Fault(
        summary,
        goal,
        [sign, *_consequences(case)],
        evidence,
        area=GPU,
        is_routine=True,
        needs_gpu=True,
        contrary=case.shown("kernel-module-fails"),
        cleared_by=[case.machine.gpu_works],
    )


def _consequences(case: Case) -> list[Sign]:
    """The lines that say no more than that there is no GPU."""
    return case.shown("no-device", "gpu-unusable", "driver-insufficient")


def _container_not_started(case: Case) -> Iterator[Fault]:
    for sign in case.shown("no-container-runtime"):
        summary = "The container engine cannot pass a GPU on: NVIDIA's container toolkit is missing or not set up."
        yield _fault(case, sign, summary, CONTAINER_TOOLKIT)
    for sign in case.shown("no-host-driver"):
        yield _fault(case, sign, "The container toolkit reaches no NVIDIA driver on the host.", _installed(case))


def _no_nvidia_driver(case: Case) -> Iterator[Fault]:
    machine = case.machine
    driver = machine.fact_of("driver") or machine.one("cuda", Role.DRIVER_MAX)
    in_container = _is_in_a_container(case)
    for sign in case.shown("container-without-gpu"):
        yield _fault(case, sign, "The container was given no GPU.", GPUS_IN_CONTAINER)
    # A report that was made where the program runs shows that the line is about something else.
    if machine.gpu_works and not in_container:
        return
    is_unusual = case.platform in ("wsl", "windows") or machine.is_jetson
    logged = () if is_unusual or driver else case.shown("tensorflow-without-driver", "no-nvidia-smi")
    # Where the driver is there, a file of it that is not found is a library off the path.
    files = [] if driver and not in_container else _driver_files_missed(case, Vendor.NVIDIA)
    has_card = Vendor.NVIDIA in case.makers and not driver
    for sign in logged:
        # These are no more than remarks, so only a failure or a complaint about the GPU makes them count.
        fault = _fault(case, sign, "The program reaches no working NVIDIA driver.", _installed(case))
        yield replace(fault, explains=case.shown("driver-insufficient"), evidence=[sign])
    for sign in case.shown("no-nvml"):
        fault = _fault(case, sign, "The program reaches no working NVIDIA driver.", _installed(case))
        # Some systems have a working driver and no NVML, or keep it off the path.
        if not (in_container or (has_card and sign.has("nvml-without-driver"))):
            yield replace(fault, explains=(), evidence=[sign])
        else:
            files.append(sign)
    for sign in [*case.shown("no-driver"), *files]:
        if is_in_a_build(sign):
            summary = "The build asks the NVIDIA driver for the GPU, and reaches none."
            yield _fault(case, sign, summary, prerequisites.BUILD_WITHOUT_GPU)
        elif driver and in_container:
            summary = f"The machine has driver {quote(driver.version)}, but the program's container does not reach it."
            yield _fault(case, sign, summary, GPUS_IN_CONTAINER, driver)
        else:
            yield _fault(case, sign, "The program reaches no working NVIDIA driver.", _installed(case))


def _driver_files_missed(case: Case, vendor: Vendor) -> list[Sign]:
    signs = case.shown("library-not-found", "optional-library-not-found", "dll-not-found", "library-damaged")
    return [sign for sign in signs if sign.value("library").lower() in _DRIVER_FILES[vendor]]


def _card_without_driver(case: Case) -> Iterator[Fault]:
    """The collector asks the loader for the driver's library, and lists the cards on the bus without it."""
    machine = case.machine
    absent = next(iter(machine.all("libcuda", Role.WOULD_LOAD, state=State.ABSENT)), None)
    if not absent or machine.gpu_works or machine.fact_of("driver"):
        return
    card = machine.makers.get(Vendor.NVIDIA)
    is_cuda_build = machine.accelerator == "cuda"
    if card and is_cuda_build:
        summary = "There is an NVIDIA GPU, but its driver is not in reach."
        yield Fault(summary, _installed(case), _consequences(case), [absent, card], ALL_GPU_WORK)
    elif machine.accelerator != "cpu":
        summary, signs = "No NVIDIA driver is in reach.", _consequences(case)
        yield Fault(summary, _installed(case), signs, [absent], area=GPU, is_routine=True, needs_gpu=True)


def _installed(case: Case) -> Goal:
    if case.platform == "wsl":
        return prerequisites.WINDOWS_DRIVER_FOR_WSL
    return GPUS_IN_CONTAINER if case.machine.all("container") else DRIVER_INSTALLED


CAUSE = Cause(
    id="driver-missing",
    meaning="the GPU is wanted, but there is no working driver, or the container was given no GPU",
    why="Wheels bring their GPU libraries, but never the driver. A container gets the host's only on request.",
    raised=(
        "a run ends because it finds no driver of NVIDIA, AMD or Intel, a container cannot be given a GPU, or the "
        "report shows a card without its driver."
    ),
    silent=(
        "the CPU is meant, the line is only logged and nobody misses the GPU, the GPU is another maker's, AMD's "
        "module is shown to be loaded or the system is WSL, or the issue is that the module does not build or bind."
    ),
    remedy="install the driver, or start the container with its GPUs.",
    vendors=frozenset({Vendor.NVIDIA, Vendor.AMD, Vendor.INTEL}),
    find=find,
    absorbs=("missing-library", "driver-too-old"),
)
