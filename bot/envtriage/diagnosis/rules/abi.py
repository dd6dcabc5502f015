"""A binary was built against another torch, NumPy or C library than the one that it runs on."""

import re
from collections.abc import Iterator

from envtriage.diagnosis import fixes
from envtriage.diagnosis.case import Case, Sign
from envtriage.diagnosis.findings import Confidence, Finding, Fix, quote
from envtriage_parsers import Role
from envtriage_parsers.versions import numbers

TORCH_SYMBOL = re.compile(r"_+Z(?:T[IVS])?NK?R?(?:3c10|2at|5torch|6caffe2|4c10d)|THP[A-Z]|aoti_torch_|torch_library_")
_TENSORFLOW_SYMBOL = re.compile(r"_+Z(?:T[IVS])?NK?(?:10tensorflow|3tsl|15stream_executor|4absl)")
_MODULE = re.compile(r"-packages/([A-Za-z_]\w{0,60})")
_DISTRIBUTIONS = {"flash_attn_2_cuda": "flash-attn", "flash_attn_cuda": "flash-attn", "sgl_kernel": "sgl-kernel"}
_TORCH_EXTENSION = re.compile(r"_C|_ext|\w+_cuda|_C_flashattention")
_OLD_TORCH_LIBRARIES = ("libtorch_cuda_cu.so", "libtorch_cuda_cpp.so", "libcaffe2.so")


def is_torch_itself(sign: Sign) -> bool:
    return bool(re.search(r"/torch/lib/lib(?:torch|c10|shm)\w*\.so", sign.line))


def extension_abi_mismatch(case: Case) -> Iterator[Finding]:
    for sign in case.shown("undefined-symbol", "library-not-found"):
        symbol = sign.value("symbol")
        if is_torch_itself(sign):
            continue
        if TORCH_SYMBOL.match(symbol) or sign.value("library") in _OLD_TORCH_LIBRARIES:
            yield _extension(case, sign, "torch")
        elif _TENSORFLOW_SYMBOL.match(symbol) and ("absl" not in symbol[:12] or "tensorflow" in sign.line.lower()):
            yield _extension(case, sign, "tensorflow")
    for sign in case.shown("procedure-not-found"):
        if _TORCH_EXTENSION.fullmatch(sign.value("module")) and not any("/torch/" in f for f in sign.frames()[-1:]):
            yield _extension(case, sign, "torch")


def _extension(case: Case, sign: Sign, framework: str) -> Finding:
    module = _MODULE.search(sign.line.partition("undefined symbol")[0][-600:].rpartition(": /")[2] or sign.line)
    name = _DISTRIBUTIONS.get(module[1], module[1]) if module and module[1] not in (framework, "_C") else None
    version = case.machine.fact_of(framework)
    yours = f"your {quote(version.version)}" if version else "yours"
    extension = quote(name) if name else "A compiled extension"
    summary = f"{extension} was built for another {framework} release or C++ ABI than {yours}."
    text = f"Install its wheel for exactly your {framework}, or rebuild it against that"
    if name == "flash-attn":
        rebuild = "install --force-reinstall --no-deps --no-build-isolation --no-cache-dir"
        force = (
            "$env:FLASH_ATTENTION_FORCE_BUILD = 'TRUE'; "
            if case.shell == "powershell"
            else "FLASH_ATTENTION_FORCE_BUILD=TRUE "
        )
        fix = Fix(f"{text}:", tuple(force + command for command in fixes.pip(rebuild, name)))
    else:
        fix = Fix(f"{text}, with no cached build.")
    confidence = case.weigh(sign, case.missing_operator)
    if sign.survived and "Failed to load image Python extension" in sign.line:
        confidence = Confidence.NOTE
    return case.finding("extension-abi-mismatch", confidence, summary, [sign, version], fix)


def numpy_abi_mismatch(case: Case) -> Iterator[Finding]:
    numpy, torch = case.machine.fact_of("numpy"), case.machine.fact_of("torch")
    unusable = case.first("numpy-unusable")
    sign = case.first("numpy-abi")
    old_torch = numpy and torch and numbers(numpy.version) >= (2,) and numbers(torch.version) < (2, 3)
    has_numpy_1 = numpy and numpy.role is not Role.STATED and numbers(numpy.version) < (2,)
    # The type grew to 96 bytes in NumPy 1.20, and its public part shrank to 88 in NumPy 2.
    if sign and "size changed" in sign.symptom.text and (has_numpy_1 or int(sign.value("got") or 88) < 88):
        yield _needs_newer_numpy(case, sign)
    elif (sign or (unusable and old_torch)) and not (sign and has_numpy_1 and case.is_newer(numpy, sign)):
        summary = f"{'Your torch' if old_torch else 'A package'} was built for NumPy 1, but NumPy 2 is installed."
        fix = Fix("Upgrade that package, or go back to NumPy 1:", fixes.pip("install", "numpy<2"))
        confidence = case.weigh(sign, unusable, case.failure_naming("numpy")) if sign else Confidence.LIKELY
        yield case.finding("numpy-abi-mismatch", confidence, summary, [sign, unusable, numpy], fix)
    if sign := case.first("numpy-too-old"):
        yield _needs_newer_numpy(case, sign)


def _needs_newer_numpy(case: Case, sign: Sign) -> Finding:
    summary = "A package was built for a newer NumPy than the one installed."
    fix = Fix("Upgrade NumPy:", fixes.pip("install --upgrade", "numpy"))
    confidence = case.weigh(sign, case.first("numpy-unusable"))
    return case.finding("numpy-abi-mismatch", confidence, summary, [sign, case.machine.fact_of("numpy")], fix)


def system_runtime_too_old(case: Case) -> Iterator[Finding]:
    for sign in case.shown("runtime-too-old"):
        glibc = case.machine.fact_of("glibc") if sign.value("glibc") else None
        if sign.value("glibc"):
            have = f"{quote(glibc.version)}" if glibc else "an older one"
            summary = f"A binary needs glibc {quote(sign.value('glibc'))}, but this system has {have}."
            fix = Fix("Use a newer system or container image, or build that package from source on this one.")
        else:
            summary = "A binary needs a newer libstdc++ than the one that is loaded."
            if re.search(r"conda|miniforge|mamba", sign.line.partition("not found")[0]):
                fix = Fix("conda's own copy is loaded. Update it:", ("conda install -c conda-forge libstdcxx-ng",))
            else:
                fix = Fix(
                    "Install a newer GCC's libstdc++ and put it first on the library path, or rebuild the binary."
                )
        yield case.finding("system-runtime-too-old", case.weigh(sign), summary, [sign, glibc], fix)
