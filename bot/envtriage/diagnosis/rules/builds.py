"""A package is the wrong variant: built without CUDA, or for another CUDA than its neighbours."""

from collections.abc import Iterator

from envtriage.diagnosis import fixes, releases
from envtriage.diagnosis.case import Case, Ground, Sign
from envtriage.diagnosis.findings import Confidence, Finding, Fix, Row, quote
from envtriage_parsers import Role, State
from envtriage_parsers.versions import cuda_tag, numbers, package_name, series_of

_CPU, _MIXED = "cpu-only-build", "mixed-cuda-builds"
_LOOK_FOR_GPUS = ("torch-collect-env", "vllm-collect-env", "envtriage-collect-env")
_ERRORS = {
    "torch": "torch-without-cuda",
    "paddlepaddle": "paddle-without-cuda",
    "jax": "jax-without-cuda",
    "onnxruntime": "provider-unavailable",
    "tensorflow": "",
}


def cpu_only_build(case: Case) -> Iterator[Finding]:
    machine = case.machine
    nvidia = machine.fact_of("driver") or next((gpu.fact for gpu in machine.gpus if gpu.capability), None)
    looked = machine.whole and machine.whole.format in _LOOK_FOR_GPUS
    has_no_gpu = not nvidia and (looked or case.shown("other-hardware"))
    for framework, kind in _ERRORS.items():
        sign = case.first(kind) or (_torch_is_cpu(case) if framework == "torch" else None)
        without = next(iter(machine.all("cuda", Role.BUILT_WITH, state=State.ABSENT, owner=framework)), None)
        if machine.built_cuda(framework) or not (sign or without):
            continue
        if sign:
            confidence = Confidence.NOTE if case.cpu_meant or has_no_gpu else case.weigh(sign)
        elif nvidia and not machine.gpu_works and machine.accelerator == "cpu" and nvidia.role is not Role.STATED:
            confidence = case.weigh_fact("gpu")
        elif case.shown("gpu-unused") and machine.accelerator == "cpu" and not has_no_gpu:
            confidence = Confidence.LIKELY
        else:
            continue
        summary = f"Your {framework} is a build without CUDA, so it cannot use the GPU."
        yield case.finding(_CPU, confidence, summary, [sign, without, nvidia], _gpu_build(case, framework))
    yield from _tensorflow_on_windows(case)
    if sign := case.first("extension-without-cuda"):
        summary = "An extension was compiled without its CUDA code."
        fix = Fix("Rebuild it with CUDA_HOME set and a GPU visible (or FORCE_CUDA=1), or install its CUDA wheel.")
        yield case.finding(_CPU, case.weigh(sign), summary, [sign], fix)
    if sign := case.first("torchvision-without-cuda"):
        built = machine.built_cuda("torch")
        summary = "Your torchvision is a build without CUDA, though your torch has it."
        fix = _same_variant(case, "torchvision", built.version if built else None)
        yield case.finding(_CPU, case.weigh(sign), summary, [sign, machine.fact_of("torchvision")], fix)


def _torch_is_cpu(case: Case) -> Sign | None:
    """An extension says so, or misses the libraries that only a CUDA build has."""
    signs = case.shown("xformers-not-loaded", "library-not-found")
    cuda_halves = ("libtorch_cuda.so", "libc10_cuda.so")
    return next((s for s in signs if s.value("torch").endswith("+cpu") or s.value("library") in cuda_halves), None)


def _gpu_build(case: Case, framework: str) -> Fix:
    if framework == "torch":
        if build := fixes.fitting_torch(case.machine):
            return Fix(f"Install torch for CUDA {build[1]}:", fixes.install_torch(case.machine, build))
        return Fix("Uninstall torch, then install a CUDA build with the command that PyTorch's install page gives.")
    if framework in ("jax", "tensorflow") and case.platform == "windows":
        return Fix(f"There is no CUDA build of {framework} for native Windows. Install it in WSL 2.")
    if framework == "jax":
        extra = "cuda13" if numbers(case.machine.highest_cuda) >= (13,) and _all_turing_or_later(case) else "cuda12"
        return Fix("Install JAX with its CUDA plugin:", fixes.pip("install --upgrade", f"jax[{extra}]"))
    if framework == "tensorflow":
        commands = (*fixes.pip("uninstall -y", "tensorflow-cpu"), *fixes.pip("install", "tensorflow[and-cuda]"))
        return Fix("Install TensorFlow with its CUDA libraries:", commands)
    commands = (*fixes.pip("uninstall -y", framework, f"{framework}-gpu"), *fixes.pip("install", f"{framework}-gpu"))
    index = (
        " (Paddle 3 needs the index that its install page gives for your CUDA)" if framework == "paddlepaddle" else ""
    )
    return Fix(f"Replace the CPU package with the GPU one{index}:", commands)


def _all_turing_or_later(case: Case) -> bool:
    return bool(case.machine.gpus) and all((gpu.capability or (0, 0)) >= (7, 5) for gpu in case.machine.gpus)


def _tensorflow_on_windows(case: Case) -> Iterator[Finding]:
    tensorflow, complaint = case.machine.fact_of("tensorflow"), case.first("gpu-unused")
    is_about_it = complaint and not case.machine.fact_of("torch") and not _runs_elsewhere(case)
    if is_about_it and tensorflow and case.platform == "windows" and numbers(tensorflow.version) >= (2, 11):
        summary = f"TensorFlow {quote(tensorflow.version)} has no GPU support on native Windows; 2.10 was the last."
        fix = Fix("Use WSL 2, or with Python 3.10, CUDA 11.2 and cuDNN 8.1:", fixes.pip("install", "tensorflow<2.11"))
        grounds = [complaint, tensorflow, *case.machine.all("os")[:1]]
        yield case.finding(_CPU, Confidence.LIKELY, summary, grounds, fix)


def _runs_elsewhere(case: Case) -> bool:
    systems = (fact.detail or "" for fact in case.machine.all("os"))
    return bool(case.shown("other-platform", "other-hardware")) or any("wsl" in name.lower() for name in systems)


def mixed_cuda_builds(case: Case) -> Iterator[Finding]:
    machine = case.machine
    torch = machine.built_cuda("torch")
    for sign in case.shown("builds-differ"):
        name = package_name(sign.value("package"))
        yield _differs(case, name, sign.value("other"), sign.value("torch"), case.weigh(sign), [sign])
    for name in ("torchvision", "torchaudio", "xformers", "detectron2", "mmcv"):
        other = machine.one("cuda", Role.BUILT_WITH, owner=name)
        if torch and other and numbers(torch.version)[:1] != numbers(other.version)[:1]:
            related = (case.failure_naming(name), case.first("kernel-hint"))
            # These two compare the majors at import. The others may get by.
            checks = name in ("torchvision", "torchaudio")
            confidence = case.weigh_fact("import", *related) if checks or any(related) else Confidence.NOTE
            yield _differs(case, name, other.version, torch.version, confidence, [*related, other, torch])
    for sign in case.shown("no-binary-for-cuda"):
        summary = f"Your bitsandbytes has no binary for CUDA {quote(cuda_tag(sign.value('cuda')))}, which torch uses."
        fix = Fix("Newer releases have more binaries:", fixes.pip("install --upgrade", "bitsandbytes"))
        yield case.finding(_MIXED, case.weigh(sign, case.failure_naming("bitsandbytes")), summary, [sign], fix)
    for cudnn in machine.all("cuda", Role.BUILT_WITH, owner="cudnn"):
        if torch and numbers(cudnn.version)[:1] != numbers(torch.version)[:1]:
            summary = (
                f"The loaded cuDNN is built for CUDA {quote(cudnn.version)}, but torch for {quote(torch.version)}."
            )
            confidence = Confidence.LIKELY if case.failure("kernel") else Confidence.NOTE
            yield case.finding(_MIXED, confidence, summary, [cudnn, torch], fixes.restore_library(case, "cudnn"))


def _same_variant(case: Case, name: str, cuda: str | None) -> Fix:
    tag = series_of(cuda).replace(".", "")
    if not tag or name not in ("torchvision", "torchaudio", "xformers"):
        return Fix("Install or compile it for the same CUDA as your torch.")
    torch, index = releases.release_of(case.machine.version_of("torch")), f"{fixes.TORCH_INDEX}/cu{tag}"
    if release := torch and releases.release_for(name, torch):
        command = fixes.reinstall(f"{name}=={release}", index=index)
    else:
        command = fixes.pip("install --force-reinstall", "torch", name, index=index)
    return Fix("Install it from the index of your torch's variant:", command)


def _differs(
    case: Case, name: str, its: str | None, torchs: str | None, confidence: Confidence, grounds: list[Ground]
) -> Finding:
    known = its and torchs
    builds = f"CUDA {quote(its)}, but torch for {quote(torchs)}" if known else "another CUDA than torch"
    fix = _same_variant(case, name, torchs)
    rows = [Row(name, its, at_fault=True), Row("torch", torchs)] if known and name.isalnum() else []
    return case.finding(
        _MIXED, confidence, f"{quote(name)} is built for {builds}.", grounds, fix, "Built for CUDA", rows
    )
