"""The framework, an extension, cuDNN or the toolkit has no code for this GPU."""

from collections.abc import Iterator

from envtriage.diagnosis import fixes, hardware, releases
from envtriage.diagnosis.case import Case, Sign
from envtriage.diagnosis.findings import Confidence, Finding, Fix, quote
from envtriage.diagnosis.hardware import Capability, sm
from envtriage.diagnosis.machine import FRAMEWORKS, Gpu, Machine
from envtriage_parsers import Fact, Role
from envtriage_parsers.versions import cuda_tag, numbers

_CAUSE = "unsupported-gpu-arch"


def unsupported_gpu_arch(case: Case) -> Iterator[Finding]:
    error = case.first("no-kernel-image")
    yield from _torch_said_so(case, error)
    yield from _missing_from_build(case, error)
    yield from _compiler_refused(case)
    yield from _tensorflow_predates_gpu(case)
    gpu = _only_gpu(case.machine)
    if sign := case.first("arch-not-in-cudnn"):
        summary = "cuDNN 9.11 and later has no code for GPUs below compute capability 7.5."
        yield case.finding(_CAUSE, case.weigh(sign), summary, [sign], _older_cudnn(case))
    if sign := case.first("arch-not-in-paddle"):
        fix = Fix("Install the Paddle package that is built for your GPU's architecture, or build it from source.")
        yield case.finding(_CAUSE, case.weigh(sign), "Your Paddle has no code for this GPU.", [sign], fix)
    if error:
        yield _some_binary(case, error, gpu)


def _older_cudnn(case: Case) -> Fix:
    """torch refuses a cuDNN older than its own, and from 2.11 on only its CUDA 12.6 build has 9.10."""
    if numbers(case.machine.version_of("torch")) >= (2, 11):
        return _other_torch(case, (6, 1))
    return Fix("Go back to the last cuDNN that has:", fixes.pip("install", "nvidia-cudnn-cu12==9.10.2.21"))


def _only_gpu(machine: Machine) -> Gpu | None:
    return machine.gpus[0] if len({gpu.capability for gpu in machine.gpus}) == 1 else None


def _named(gpu: Gpu | None, capability: Capability | None = None) -> str:
    capability = capability or (gpu.capability if gpu else None)
    name = quote(gpu.name) if gpu and gpu.name else "GPU"
    return f"your {name} ({sm(capability)})" if capability else f"your {name}"


def _refused_capability(sign: Sign) -> Capability | None:
    """None where the warning's own numbers show that the GPU does run the code."""
    digits = sign.value("capability")
    gpu = hardware.capability(cuda_tag(digits) if len(digits) > 1 else sign.value("gpu"))
    if gpu is None or (gpu not in hardware.JETSONS and hardware.runs_on(sign.value("targets"), gpu)):
        return None
    highest = hardware.capability(sign.value("highest"))
    return None if highest and highest[0] == gpu[0] and highest <= gpu else gpu


def _torch_said_so(case: Case, error: Sign | None) -> Iterator[Finding]:
    signs = case.shown("arch-not-listed", "arch-out-of-range")
    # The short form of the warning, as a title has it, lacks the list that can clear the GPU.
    signs = [sign for sign in signs if sign.value("targets")] or signs
    for sign in signs:
        capability = _refused_capability(sign)
        build = _targets(case.machine, "torch")
        fitting = build[1] if build and capability and hardware.runs_on(build[0], capability) else None
        if not capability or (fitting and (case.is_newer(fitting, sign) or not sign.value("targets"))):
            continue
        named = _named(next((gpu for gpu in case.machine.gpus if gpu.capability == capability), None), capability)
        if fitting:
            summary = f"The torch that your program loads has no code for {named}, though the reported one has."
            fix = Fix("The program runs in another environment: print torch.__file__ in it, and update that torch.")
        else:
            summary, fix = f"Your torch has no code for {named}.", _other_torch(case, capability)
        yield case.finding(_CAUSE, case.weigh(sign, error), summary, [sign, error, fitting], fix)


def _targets(machine: Machine, owner: str) -> tuple[str, Fact] | None:
    """A printed list beats the table, which knows only official x86-64 wheels."""
    printed = next(iter(machine.all("gpu-archs", owner=owner)), None)
    if printed and printed.version and not machine.may_be_cut(printed):
        return printed.version, printed
    torch, cuda = machine.fact_of("torch"), machine.built_cuda("torch")
    if owner != "torch" or not torch or not cuda or machine.is_arm or "+cu" not in (torch.version or ""):
        return None
    release = releases.release_of(torch.version)
    targets = release and releases.torch_targets(release, cuda.version or "")
    return (targets, torch) if targets else None


def _missing_from_build(case: Case, error: Sign | None) -> Iterator[Finding]:
    machine = case.machine
    capabilities = [gpu.capability for gpu in machine.gpus]
    if not capabilities or None in capabilities or hardware.JETSONS & set(capabilities):
        return
    for owner in dict.fromkeys(["torch", *(fact.owner or "" for fact in machine.all("gpu-archs"))]):
        build = _targets(machine, owner)
        lacking = [
            gpu for gpu in machine.gpus if build and gpu.capability and not hardware.runs_on(build[0], gpu.capability)
        ]
        # One old card that only drives the display breaks nothing.
        if not build or not lacking or not (error or len(lacking) == len(capabilities)):
            continue
        gpu = lacking[0]
        proven = owner == "torch" and gpu.fact.role is Role.INSTALLED
        confidence = case.weigh_fact("kernel") if proven or case.failure("kernel") else Confidence.NOTE
        summary = f"Your {'torch' if owner == 'torch' else quote(owner)} has no code for {_named(gpu)}."
        fix = _other_torch(case, gpu.capability) if owner == "torch" and gpu.capability else _rebuild(gpu.capability)
        yield case.finding(_CAUSE, confidence, summary, [error, gpu.fact, build[1]], fix)


def _other_torch(case: Case, gpu: Capability) -> Fix:
    if build := fixes.fitting_torch(case.machine, gpus=[gpu]):
        text = f"Install torch for CUDA {build[1]}, which has code for it:"
        return Fix(text, fixes.install_torch(case.machine, build))
    return Fix(f"Install a torch that lists {sm(gpu)} in torch.cuda.get_arch_list(), or build it from source.")


def _rebuild(gpu: Capability | None) -> Fix:
    target = f'TORCH_CUDA_ARCH_LIST="{gpu[0]}.{gpu[1]}"' if gpu else "your GPU in TORCH_CUDA_ARCH_LIST"
    return Fix(f"Use a build of the package in the traceback that supports this GPU, or compile it with {target}.")


def _some_binary(case: Case, error: Sign, gpu: Gpu | None) -> Finding:
    build = _targets(case.machine, "torch")
    if case.machine.accelerator == "rocm" or error.symptom.text.lower().startswith(("hip", "tensile")):
        summary = f"Some library has no code for {_named(gpu)}."
        fix = Fix("Use a ROCm build that lists your GPU's gfx target, or compile with it in PYTORCH_ROCM_ARCH.")
    elif gpu and gpu.capability and build and hardware.runs_on(build[0], gpu.capability):
        summary = f"An extension has no code for {_named(gpu)}, though torch itself has."
        fix = _rebuild(gpu.capability)
    else:
        summary = f"The framework or an extension has no code for {_named(gpu)}."
        fix = _rebuild(gpu.capability if gpu else None)
        if not case.machine.fact_of("torch") and any(map(case.machine.fact_of, FRAMEWORKS)):
            fix = Fix("Use a build of the package in the traceback that supports this GPU, or compile it for that.")
    return case.finding(_CAUSE, case.weigh(error), summary, [error, gpu.fact if gpu else None], fix)


def _compiler_refused(case: Case) -> Iterator[Finding]:
    if not (sign := case.first("arch-not-in-compiler")):
        return
    digits, gpu, toolkit = sign.value("capability"), _only_gpu(case.machine), case.machine.toolkit()
    target = hardware.capability(cuda_tag(digits) if len(digits) > 1 else sign.value("gpu")) or (gpu and gpu.capability)
    first = target and hardware.first_toolkit_for(target)
    span = hardware.toolkit_range(toolkit.version or "") if toolkit else ()
    if target and ((span and target < span[0]) or (not toolkit and target < (7, 5))):
        fix = Fix(f"Newer toolkits dropped {sm(target)}: use an older one, or take it off the build's list of targets.")
    elif first:
        fix = Fix(f"Use CUDA {first} or later, for both the toolkit and the framework's build.")
    else:
        fix = Fix("Use a toolkit and a framework build that know your GPU, or take the target off the build's list.")
    who = "Your torch" if sign.value("gpu") else "The CUDA compiler in use"
    summary = f"{who} does not know the target {sm(target) if target else 'of your GPU'}."
    yield case.finding(_CAUSE, case.weigh(sign), summary, [sign, toolkit, gpu.fact if gpu else None], fix)


def _tensorflow_predates_gpu(case: Case) -> Iterator[Finding]:
    """Its PTX runs on most later GPUs. The libraries of CUDA 10 do not, and Blackwell rejects some of it."""
    failure = case.first("kernel-hint", "library-failure", "no-kernel-image")
    tensorflow, gpu = case.machine.fact_of("tensorflow"), _only_gpu(case.machine)
    stack = tensorflow and releases.tensorflow_stack(tensorflow.version)
    notice = case.first("arch-not-in-tensorflow")
    capability = hardware.capability(notice.value("gpu")) if notice else gpu and gpu.capability
    if not failure or not capability:
        return
    predates = stack and numbers(stack[0]) < (11,) and capability >= (8, 0)
    rejects = failure.kind != "library-failure" and (notice or (stack and capability >= (10, 0)))
    if predates or rejects:
        cuda = hardware.first_toolkit_for(capability)
        summary = f"Your TensorFlow is built with a CUDA that predates {_named(gpu, capability)}."
        fix = Fix(f"Use a TensorFlow that is built with CUDA {cuda or 'for your GPU'}{' or later' if cuda else ''}.")
        grounds = [failure, notice, tensorflow, gpu.fact if gpu else None]
        yield case.finding(_CAUSE, Confidence.LIKELY, summary, grounds, fix)
