"""A library of the stack is needed, and is not found."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from envtriage.diagnosis.advice.goals import platforms, prerequisites
from envtriage.diagnosis.advice.goals.absent_libraries import (
    LISTED_LIBRARY,
    BuiltForThisCuda,
    BuiltForThisCudnn,
    LibraryInReach,
    ProviderLibraries,
    TensorflowLibraries,
)
from envtriage.diagnosis.advice.goals.drivers import DRIVER_IN_REACH
from envtriage.diagnosis.case.case import Case
from envtriage.diagnosis.case.signs import Sign
from envtriage.diagnosis.case.views import UnresolvedLibrary
from envtriage.diagnosis.faults import (
    ALL_GPU_WORK,
    ANY_PACKAGE,
    EVERY_VENDOR,
    GPU,
    NOTHING,
    NOWHERE,
    Area,
    Cause,
    Fault,
    Goal,
    fault_behind,
)
from envtriage.diagnosis.findings import quote
from envtriage.diagnosis.knowledge import releases, tables
from envtriage.diagnosis.knowledge.vendors import PROFILES
from envtriage.diagnosis.knowledge.vocabulary import Vendor, Version
from envtriage.diagnosis.queries import absences, loaded
from envtriage.diagnosis.queries.absences import Absence
from envtriage.diagnosis.queries.culprits import who_fails
from envtriage_parsers import Fact, Role, State
from envtriage_parsers.details.binaries import is_named_with_its_folder
from envtriage_parsers.libraries import Library, is_ffmpegs, library_in, maker_of_library, supporting_library
from envtriage_parsers.versions import numbers

_MOST_NAMED = 6
# Packages whose DLLs need only what they bring and Microsoft's runtime, and those that also need a toolkit's.
_SELF_CONTAINED = ("torch", "jaxlib", "onnxruntime")
_NEED_A_TOOLKIT = (
    *("tensorflow", "paddlepaddle", "cupy", "tensorrt", "ctranslate2", "llama-cpp", "bitsandbytes", "mxnet", "dgl"),
    *("dlib", "pycuda", "faiss", "nvidia"),
)
# A title may hold the error without its traceback.
_PACKAGE_OF_MODULE = {"_pywrap_tensorflow_internal": "tensorflow", "onnxruntime_pybind11_state": "onnxruntime"}


def find(case: Case) -> Iterator[Fault]:
    own = [one for one in absences.absences(case) if not absences.is_foreign(case, one.vendor)]
    for absence in own:
        if absence.is_driver:
            yield from _no_driver_library(case, absence)
        else:
            fault = _missing(case, absence)
            yield replace(
                fault,
                summary=fault.summary + _also_missing(absence, own),
                explains=[absence.sign, case.missing_operator],
                is_routine=_is_only_tried(absence),
                needs_gpu=True,
                contrary=[absence.sign] if absence.sign.has("file-is-there") else [],
                cleared_by=_loaded_copies(case, absence.library),
            )
    yield from _support_libraries(case)
    yield from _ffmpeg(case)
    for sign in case.shown("visual-cpp-runtime-missing"):
        summary = "Microsoft's Visual C++ runtime is needed, but is not found."
        yield fault_behind(sign, summary, prerequisites.VISUAL_CPP_RUNTIME, also=case.shown("dll-not-found"))
    yield from _unnamed_dlls(case)
    yield from _tensorflow_skips_gpu(case)
    yield from _unresolved_in_listing(case)
    if not absences.is_foreign(case, Vendor.NVIDIA):
        yield from map(_provider, case.shown("provider-failed"))


def _provider(sign: Sign) -> Fault:
    cuda, cudnn = sign.value("cuda"), sign.value("cudnn")
    if not cuda:
        summary = "ONNX Runtime does not find the CUDA and cuDNN libraries that it is built for."
        return fault_behind(sign, summary, platforms.PROVIDER_LIBRARIES)
    summary = f"ONNX Runtime needs CUDA {quote(cuda)} and cuDNN {quote(cudnn)}, and did not find them."
    return fault_behind(sign, summary, ProviderLibraries(cuda, cudnn))


def _is_only_tried(absence: Absence) -> bool:
    """ONNX Runtime and TensorFlow try TensorRT on every machine, and go on without it."""
    sign = absence.sign
    return sign.has("tries-tensorrt") and not (sign.frames or sign.has("raised-by-the-loader"))


def _also_missing(first: Absence, missing: Sequence[Absence]) -> str:
    others = (one.file for one in missing if one.file and not one.is_driver and not one.is_tensorrt)
    names = [name for name in dict.fromkeys(others) if name != first.file]
    return f" Also missing: {_listed(names)}." if names else ""


def _listed(files: Sequence[str]) -> str:
    more = f" and {len(files) - _MOST_NAMED} more" if len(files) > _MOST_NAMED else ""
    return ", ".join(map(quote, files[:_MOST_NAMED])) + more


def _loaded_copies(case: Case, library: Library) -> list[Fact]:
    copies = case.machine.all(library.component, Role.LOADED)
    return [fact for fact in copies if loaded.major_of(fact) in (None, *numbers(library.number)[:1])]


def _no_driver_library(case: Case, absence: Absence) -> Iterator[Fault]:
    """Without a driver on the machine, this is no confusion of versions."""
    driver, sign = case.machine.fact_of("driver"), absence.sign
    if absence.vendor is Vendor.NVIDIA and driver and not case.machine.gpu_works and not sign.survived:
        summary = "The NVIDIA driver is installed, but the program does not find its library, libcuda."
        yield fault_behind(sign, summary, DRIVER_IN_REACH, driver)


def _missing(case: Case, absence: Absence) -> Fault:
    library, stack = absence.library, PROFILES[absence.vendor].stack
    present = _stack_version(case, absence.vendor)
    majors = _majors_in_question(absence, present)
    name = quote(absence.file) if absence.file else releases.library_title(library.component)
    needed = f"{name} from {stack} {' or '.join(map(str, sorted(majors)))}" if majors else name
    on_disk = _on_disk(case, library)
    goal, who = _in_reach(absence, on_disk, majors), who_fails(absence.sign, "The program")
    if majors and present and present.major not in majors:
        source = "you report" if present.fact and present.fact.role is Role.STATED else "this environment has"
        goal = BuiltForThisCuda(max(majors), present.major) if absence.vendor is Vendor.NVIDIA else goal
        return Fault(f"{who} needs {needed}, but {source} {stack} {present.major}.", goal, evidence=[present])
    if other := _other_cudnn(case, library):
        wanted, installed = numbers(library.number)[0], numbers(other.version)[0]
        summary = f"{who} needs {name} from cuDNN {wanted}, but this environment has cuDNN {installed}."
        return Fault(summary, BuiltForThisCudnn(installed), evidence=[other])
    if absence.vendor is Vendor.AMD and majors and present and not on_disk:
        goal = platforms.ROCM_IN_REACH
    return Fault(f"{needed} is needed, but is not found.", goal, evidence=[on_disk])


def _majors_in_question(absence: Absence, present: Version | None) -> set[int]:
    """The majors that ship the file: the installed one alone if it does, and none if that is too new to tell."""
    if not present or absence.vendor is not Vendor.AMD:
        return absence.majors
    if (present.major or 0) > tables.load("sonames")["rocm-majors"]["newest"]:
        return set()
    return absence.majors & {present.major} or absence.majors


def _stack_version(case: Case, vendor: Vendor) -> Version | None:
    machine = case.machine
    if vendor is Vendor.AMD:
        return machine.version("rocm") or machine.version("rocm", Role.ON_DISK)
    return (machine.version("cuda") or machine.toolkit()) if vendor is Vendor.NVIDIA else None


def _in_reach(absence: Absence, on_disk: Fact | None, majors: set[int]) -> Goal:
    if absence.is_tensorrt:
        return platforms.TENSORRT_IN_REACH
    if absence.vendor is Vendor.NVIDIA or on_disk:
        return LibraryInReach(absence.library, on_disk)
    return platforms.runtime_in_reach(absence.vendor, min(majors) if len(majors) == 1 else None)


def _on_disk(case: Case, library: Library) -> Fact | None:
    """A file of the wanted major. Where cuDNN itself is loaded and names no file, it is looking for its parts."""
    name, major = library.component, numbers(library.number)[:1]
    if name == "cudnn" and not major:
        main = case.machine.version("cudnn", Role.LOADED)
        name, major = "cudnn_graph", main.numbers[:1] if main else ()
    files = case.machine.all(name, Role.ON_DISK)
    return next((fact for fact in files if fact.path and (loaded.major_of(fact),) == major), None)


def _other_cudnn(case: Case, library: Library) -> Fact | None:
    """Installing the wanted major would overwrite the wheel that the framework needs."""
    wanted = numbers(library.number)[:1]
    wheels = case.machine.wheels_of("cudnn") if releases.family(library.component) == "cudnn" else []
    differs = wanted and all(numbers(wheel.version)[:1] != wanted for wheel in wheels)
    pin = loaded.pin_on(case.machine, "cudnn")
    return wheels[0] if wheels and differs and not (pin and (pin.lowest.major,) == wanted) else None


def _support_libraries(case: Case) -> Iterator[Fault]:
    for sign in case.shown("library-not-found", "dll-not-found", "cudnn-not-found"):
        file = sign.value("library")
        if not library_in(file) and (whose := supporting_library(file)):
            yield Fault(f"{quote(file)} ({whose}) is needed, but is not found.", platforms.SUPPORT_LIBRARY, [sign])


def _ffmpeg(case: Case) -> Iterator[Fault]:
    """torchcodec tries each major of FFmpeg in turn. One that fails in another way was found."""
    if not (refusal := case.first("no-ffmpeg-loaded")) or case.shown("undefined-symbol", "runtime-too-old"):
        return
    missed = case.shown("library-not-found")
    if missed and all(is_ffmpegs(sign.value("library")) for sign in missed):
        summary = "torchcodec needs FFmpeg's shared libraries, and finds no release of them that it supports."
        yield Fault(summary, prerequisites.FFMPEG_IN_REACH, [refusal, *missed])


def _unnamed_dlls(case: Case) -> Iterator[Fault]:
    """Windows names the file that it was asked to load, not the one that it missed."""
    torch = case.machine.version("torch")
    for sign in case.shown("dll-not-found"):
        file, module = sign.value("library"), sign.value("module")
        package = _PACKAGE_OF_MODULE.get(module) or absences.loading_package(sign) or ""
        summary = f"A DLL that {quote(file or package)} needs is not found."
        if file.lower() == "fbgemm.dll" and (not torch or torch.numbers[:3] == (2, 4, 0)):
            summary += " In torch 2.4.0 that is `libomp140.x86_64.dll`, which Microsoft's redistributable lacks."
            goal = platforms.TORCH_AFTER_2_4_0 if torch else platforms.TORCH_AFTER_2_4_0_OR_RUNTIME
            yield Fault(summary, goal, [sign], [torch])
        elif file.lower() == "onnxruntime_providers_cuda.dll":
            if not absences.is_foreign(case, Vendor.NVIDIA):
                yield Fault(summary, platforms.PROVIDER_LIBRARIES, [sign], needs_gpu=True)
        elif file.lower().startswith("onnxruntime_providers"):
            continue  # It tries its other providers on every machine.
        elif package == "intel-extension-for-pytorch" or (package == "torch" and case.vendor is Vendor.INTEL):
            yield Fault(summary, platforms.runtime_in_reach(Vendor.INTEL, None), [sign])
        elif package in _SELF_CONTAINED or (not package and sign.has("names-torch-dll")):
            yield Fault(summary, platforms.BUNDLED_DLLS, [sign])
        elif any(f"{package}-".startswith(f"{name}-") for name in _NEED_A_TOOLKIT) or (
            library_in(file) and is_named_with_its_folder(sign)
        ):
            yield Fault(summary, platforms.DLLS_IN_REACH, [sign])


def _tensorflow_skips_gpu(case: Case) -> Iterator[Fault]:
    tried = [one for one in absences.tried_by_tensorflow(case) if not absences.is_foreign(case, one.vendor)]
    absent = [one for one in tried if not one.is_driver]
    skipped = case.first("gpu-libraries-skipped")
    # Without a driver, the libraries would be of no use.
    if case.machine.gpu_works or not (skipped or (absent and absent == tried)):
        return
    what = _listed(list(dict.fromkeys(one.file for one in absent))) or f"some of its {case.profile.stack} libraries"
    goal: Goal = TensorflowLibraries()
    if absent and absent[0].vendor is not Vendor.NVIDIA:
        goal = _in_reach(absent[0], None, absent[0].majors)
    signs = [one.sign for one in absent]
    yield Fault(
        f"TensorFlow leaves the GPU unused, because it does not find {what}.",
        goal,
        [*signs[:1], skipped, *signs[1:]],
        signs[:2],
        ALL_GPU_WORK if skipped else NOTHING,
        GPU,
        # The notice alone is printed on every machine without a GPU.
        is_routine=not skipped,
        needs_gpu=True,
    )


def _unresolved_in_listing(case: Case) -> Iterator[Fault]:
    """What the loader's own listing shows. A program may load it first by its path, which `ldd` cannot know."""
    components = (name for name in case.machine.components if name != "libcuda" and maker_of_library(name))
    facts = (fact for name in components for fact in case.machine.all(name, Role.WOULD_LOAD, state=State.ABSENT))
    if absent := list(map(UnresolvedLibrary, facts)):
        is_named = any(one.file for one in absent)
        failure = case.failure("import", "gpu") if is_named else None
        files = list(dict.fromkeys(one.file or one.fact.component for one in absent))
        yield Fault(
            f"The loader does not find {_listed(files)}.",
            LISTED_LIBRARY,
            [failure],
            absent,
            area=Area(gpu=True, import_of=ANY_PACKAGE) if is_named else NOWHERE,
        )


CAUSE = Cause(
    id="missing-library",
    meaning="a library of the stack is needed, and is not found",
    why=(
        "A file's name carries its major, so `libcudart.so.13` cannot stand in for `libcudart.so.12`. Often a package"
        " is built for another CUDA or ROCm than the rest. Windows' error 126 says only that some DLL in the chain "
        "is missing."
    ),
    raised=(
        "the loader fails on a library of CUDA, ROCm or oneAPI, on one that the frameworks link to, such as MKL or "
        "torchcodec's FFmpeg, or "
        "on a DLL that a framework needs; or TensorFlow skips a GPU that is there and wanted."
    ),
    silent=(
        "TensorFlow only tries its libraries on a machine without a GPU, TensorRT is only tried, the library has "
        "nothing to do with the stack, or the machine has no driver at all."
    ),
    remedy="install the package in its build for your toolkit, or install the library and put it on the library path.",
    vendors=EVERY_VENDOR,
    find=find,
    absorbs=("pin-violation",),
)
