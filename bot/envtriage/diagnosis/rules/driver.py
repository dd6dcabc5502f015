"""The driver is too old, does not match its kernel module, or is no driver at all."""

import re
from collections.abc import Iterator

from envtriage.diagnosis import fixes, hardware, releases, tables
from envtriage.diagnosis.case import Case
from envtriage.diagnosis.findings import Confidence, Finding, Fix, quote
from envtriage.diagnosis.machine import FRAMEWORKS, Machine
from envtriage_parsers import Fact, Role, State
from envtriage_parsers.versions import cuda_version, numbers

_TOO_OLD = "driver-too-old"


def driver_too_old(case: Case) -> Iterator[Finding]:
    yield from _below_floor(case)
    yield from _ptx_or_call_too_new(case)
    if sign := case.first("container-needs-newer-driver"):
        needed = sign.value("needed")
        summary = f"The container image needs CUDA {quote(needed)}, which the host's driver does not support."
        fix = Fix(f"{_update_driver(hardware.branch_for(needed))} on the host, or use an image for an older CUDA.")
        yield case.finding(_TOO_OLD, case.weigh(sign), summary, [sign], fix)


def _build(machine: Machine) -> tuple[str, str, Fact] | None:
    """A framework, its CUDA, and the fact that says so. One that cannot use the GPU comes first."""
    blocked = machine.gpu_unusable and machine.gpu_unusable.owner
    for name in sorted(FRAMEWORKS, key=lambda name: name != blocked):
        if (built := machine.built_cuda(name)) and built.version:
            return name, built.version, built
    tensorflow = machine.fact_of("tensorflow")
    stack = tensorflow and releases.tensorflow_stack(tensorflow.version)
    return ("tensorflow", stack[0], tensorflow) if tensorflow and stack else None


def _below_floor(case: Case) -> Iterator[Finding]:
    machine = case.machine
    sign = case.first("driver-refused", "driver-insufficient")
    build, driver = _build(machine), machine.fact_of("driver")
    if build and machine.all("gpu-access", owner=build[0]):
        return
    highest = (sign and cuda_version(sign.value("cuda"))) or machine.highest_cuda
    if sign and case.is_newer(driver, sign) and hardware.is_older(highest, machine.highest_cuda):
        return
    floor = build and hardware.driver_floor(build[1], windows=case.platform in ("windows", "wsl"))
    if build and floor and highest:
        if not _is_below(build[1], floor, driver, highest):
            return
        confidence = case.weigh(sign) if sign else _weigh_without_error(case)
        has = f"driver {quote(driver.version)}" if driver else "the driver"
        summary = (
            f"Your {build[0]} is built for CUDA {quote(build[1])}, which needs driver {floor} or later, "
            f"but {has} supports only CUDA {quote(highest)}."
        )
        grounds = [sign, build[2], driver or machine.one("cuda", Role.DRIVER_MAX), machine.gpu_unusable]
        yield case.finding(_TOO_OLD, confidence, summary, grounds, _older_build_or_newer_driver(case, floor, highest))
    elif sign and (sign.kind == "driver-refused" or _insufficient_means_old(case, highest)):
        supports = f": it supports only CUDA {quote(highest)}" if highest else ", or is not loaded"
        summary = f"The NVIDIA driver is too old for the CUDA that the program was built with{supports}."
        yield case.finding(
            _TOO_OLD, case.weigh(sign), summary, [sign, driver], _older_build_or_newer_driver(case, None, highest)
        )


def _is_below(cuda: str, floor: str, driver: Fact | None, highest: str) -> bool:
    # From 11 on, every minor of a major runs on that major's first driver.
    places = 1 if numbers(cuda) >= (11,) else 2
    if numbers(highest)[:places] < numbers(cuda)[:places]:
        return True
    has_compat = driver and hardware.is_older(hardware.highest_cuda(driver.version or ""), highest)
    return bool(driver and not has_compat and hardware.is_older(driver.version, floor))


def _weigh_without_error(case: Case) -> Confidence:
    """Forward compatibility lets old drivers run new builds, so the numbers alone prove nothing."""
    return case.weigh_fact("gpu") if case.machine.gpu_unusable or case.failure("gpu") else Confidence.NOTE


def _insufficient_means_old(case: Case, highest: str | None) -> bool:
    """Error 35 also appears where there is no driver, or no GPU."""
    known = case.machine.toolkit() or case.machine.fact_of("cuda")
    if highest and known:
        return numbers(highest)[:1] < numbers(known.version)[:1] or numbers(highest) < (11,)
    no_gpu = case.machine.whole and not case.machine.gpus and not highest
    return not (no_gpu or case.machine.gpu_works or case.cpu_meant or case.shown("no-driver"))


def _update_driver(version: str | None) -> str:
    return f"Update the NVIDIA driver to {version} or later" if version else "Update the NVIDIA driver"


def _older_build_or_newer_driver(case: Case, floor: str | None, highest: str | None) -> Fix:
    is_torch = case.machine.fact_of("torch") or case.shown("driver-refused")
    build = fixes.fitting_torch(case.machine, highest_cuda=highest) if is_torch and highest else None
    if build:
        text = f"{_update_driver(floor)}, or keep it and install torch for CUDA {build[1]}:"
        return Fix(text, fixes.install_torch(case.machine, build))
    older = f"CUDA {numbers(highest)[0]}" if highest else "an older CUDA"
    return Fix(f"{_update_driver(floor)}, or install a build for {older}.")


def _ptx_or_call_too_new(case: Case) -> Iterator[Finding]:
    machine = case.machine
    driver, highest = machine.fact_of("driver") or machine.one("cuda", Role.DRIVER_MAX), machine.highest_cuda
    supports = f", which supports CUDA {quote(highest)}" if highest else ""
    built = machine.fact_of("cuda")
    needed = built.version if built and hardware.is_older(highest, built.version) else None
    advice = _update_driver(needed and hardware.branch_for(needed))
    fix = Fix(
        f"{advice}, or use a build made with {f'CUDA {quote(highest)} or older' if highest else 'an older CUDA'}."
    )
    if sign := case.first("ptx-too-new"):
        summary = f"Some GPU code was compiled with a CUDA that is too new for the driver{supports}."
        yield case.finding(_TOO_OLD, case.weigh(sign), summary, [sign, driver, built if needed else None], fix)
    if sign := case.first("driver-call-unsupported"):
        summary = f"The program makes a call that is newer than the driver{supports}."
        yield case.finding(_TOO_OLD, case.weigh(sign), summary, [sign, driver], fix)
    if (sign := case.first("triton-invalid-image")) and numbers(highest)[:1] < max((12,), numbers(needed)[:1]):
        summary = f"Triton compiles with its own CUDA, which is too new for the driver{supports}."
        fix = Fix(f"{advice}, or set TRITON_PTXAS_PATH to the ptxas of a CUDA that the driver supports.")
        yield case.finding(_TOO_OLD, case.weigh(sign), summary, [sign, driver], fix)
    for sign in case.shown("undefined-symbol"):
        added = _added_in(sign.value("symbol"))
        if added and (not highest or hardware.is_older(highest, added)):
            summary = f"{quote(sign.value('symbol'))} came with CUDA {added}, and is missing from the driver{supports}."
            fix = Fix(f"{_update_driver(hardware.branch_for(added))}.")
            yield case.finding(_TOO_OLD, case.weigh(sign), summary, [sign, driver], fix)


def _added_in(symbol: str) -> str | None:
    calls = tables.load("drivers")["calls"]
    prefix = max((name for name in calls if name.startswith("cu") and symbol.startswith(name)), key=len, default=None)
    return calls[prefix] if prefix else None


def driver_library_mismatch(case: Case) -> Iterator[Finding]:
    sign = case.first("driver-combination", "forward-compatibility")
    if not sign or case.is_newer(case.machine.gpu_works, sign):
        return
    # nvidia-smi cannot print a driver's version while its library mismatches.
    if "library version" in sign.symptom.text and case.is_newer(case.machine.one("cuda", Role.DRIVER_MAX), sign):
        return
    compat = [entry for entry in fixes.entries_of(case, "LD_LIBRARY_PATH") if "compat" in entry]
    if compat:
        text = "Run once without the forward-compatibility driver on the path:"
        fix = Fix(text, fixes.run_without(case, "LD_LIBRARY_PATH", *compat))
    elif case.platform == "windows":
        fix = Fix("Reinstall the NVIDIA driver and restart.")
    else:
        fix = Fix(
            "If the driver was updated, reboot. In a container, remove the image's own libcuda "
            "(usually in /usr/local/cuda/compat). These two should show one version:",
            ("cat /proc/driver/nvidia/version", "readlink -f $(ldconfig -p | awk '/libcuda.so.1/ {print $NF}')"),
        )
    summary = "The driver's library (libcuda) and its kernel module are of different versions."
    grounds = [sign, case.machine.fact_of("driver")]
    yield case.finding("driver-library-mismatch", case.weigh(sign), summary, grounds, fix)


def stub_driver(case: Case) -> Iterator[Finding]:
    machine = case.machine
    drivers = [*machine.all("libcuda", Role.LOADED, Role.WOULD_LOAD), *machine.all("libcuda", state=State.FAILED)]
    stub = next((fact for fact in drivers if re.search(r"/stubs?/", fact.path or "")), None)
    sign = case.first("stub-driver")
    first_calls = tables.load("drivers")["first-calls"]["names"]
    # Triton links its launcher on the spot. Any other extension may just have been linked without -lcuda.
    launchers = (s for s in case.shown("undefined-symbol") if re.search(r"triton|launcher|cuda_utils", s.line))
    no_driver = next((s for s in launchers if s.value("symbol") in first_calls), None)
    if not (stub or sign or no_driver) or (sign and case.is_newer(machine.gpu_works, sign)):
        return
    stub = stub or next((fact for fact in drivers if fact.state is State.FAILED and fact.path), None)
    folders = [entry for entry in fixes.entries_of(case, "LD_LIBRARY_PATH") if "stub" in entry.rstrip("/")[-6:]]
    if stub and stub.path:
        folders.append(stub.path.rpartition("/")[0])
    if stub and stub.via == "LD_PRELOAD":
        fix = Fix("Run once without preloading it:", fixes.run_without(case, "LD_PRELOAD", stub.path or ""))
    elif folders and machine.variable("LD_LIBRARY_PATH"):
        text = "The stub is only for linking. Run once without its folder on the path:"
        fix = Fix(text, fixes.run_without(case, "LD_LIBRARY_PATH", *folders))
    else:
        fix = Fix(
            "Take any stubs folder off LD_LIBRARY_PATH and the linker's paths. This shows which file is loaded:",
            ("""LD_DEBUG=libs python -c 'import ctypes; ctypes.CDLL("libcuda.so.1")' 2>&1 | grep 'init.*libcuda'""",),
        )
    if stub or sign:
        summary = "The toolkit's link stub is loaded in place of the NVIDIA driver"
        summary += f", from {quote(stub.path)}." if stub else "."
    else:
        summary = "The code was linked against something other than the real driver, such as the toolkit's stub."
    shown = sign or no_driver
    confidence = Confidence.CONFIRMED if stub and sign else case.weigh(shown) if shown else case.weigh_fact("gpu")
    yield case.finding("stub-driver", confidence, summary, [shown, stub], fix)
