"""A CUDA library that is needed is not found."""

from collections.abc import Iterator

from envtriage.diagnosis import fixes, releases
from envtriage.diagnosis.case import Case, Sign
from envtriage.diagnosis.findings import Confidence, Finding, Fix, quote
from envtriage.diagnosis.rules import loaded
from envtriage_parsers import Fact, Role, State
from envtriage_parsers.libraries import Library, library_in
from envtriage_parsers.versions import numbers

_CAUSE = "missing-library"
_NOT_FOUND = ("library-not-found", "cudnn-not-found", "wheel-library-not-found")


def _wanted(sign: Sign) -> Library | None:
    if sign.kind == "wheel-library-not-found":
        name = sign.value("name").lower().removeprefix("lib")
        return Library(name, None) if releases.is_library(name) else None
    return library_in(sign.value("library")) or (Library("cudnn", None) if sign.kind == "cudnn-not-found" else None)


def needs_gpu_library(sign: Sign) -> bool:
    return sign.kind in _NOT_FOUND and _wanted(sign) is not None


def missing_library(case: Case) -> Iterator[Finding]:
    # TensorFlow quotes the loader's error in a notice that every machine without a GPU prints.
    notices = {(sign.source, sign.value("library")) for sign in case.shown("optional-library-not-found")}
    for sign in case.shown(*_NOT_FOUND):
        library = _wanted(sign)
        if not library or (sign.source, sign.value("library")) in notices or _loaded_since(case, library, sign):
            continue
        if library.component == "libcuda":
            yield from _no_driver_library(case, sign)
        else:
            yield _missing(
                case, library, sign, Confidence.NOTE if case.cpu_meant else case.weigh(sign, case.missing_operator)
            )
    yield from _asked_for_in_words(case)
    yield from _tensorflow_skips_gpu(case)
    yield from _unresolved_in_listing(case)
    for sign in case.shown("provider-failed"):
        needs = f"CUDA {quote(sign.value('cuda'))} and cuDNN {quote(sign.value('cudnn'))}"
        fix = Fix(
            f"Put {needs} on the library path, or install the onnxruntime-gpu release for the CUDA that you have."
        )
        yield case.finding(_CAUSE, case.weigh(sign), f"ONNX Runtime needs {needs}, and did not find them.", [sign], fix)


def _asked_for_in_words(case: Case) -> Iterator[Finding]:
    """With no error line, only a library of another CUDA major than the environment's carries the claim."""
    present = case.machine.fact_of("cuda")
    for sign in case.shown("library-asked-for"):
        library = library_in(sign.value("library"))
        needed = library and releases.cuda_major_of(*library)
        if library and needed and present and needed != numbers(present.version)[0]:
            yield _missing(case, library, sign, Confidence.LIKELY)


def _loaded_since(case: Case, library: Library, sign: Sign) -> bool:
    return any(
        case.machine.sources[fact] > sign.source and loaded.major_of(fact) in (None, *numbers(library.number)[:1])
        for fact in case.machine.all(library.component, Role.LOADED)
    )


def _no_driver_library(case: Case, sign: Sign) -> Iterator[Finding]:
    """Without a driver on the machine, this is no confusion of versions."""
    driver = case.machine.fact_of("driver")
    if driver and not case.machine.gpu_works and not sign.survived:
        summary = "The NVIDIA driver is installed, but the program does not find its library, libcuda."
        fix = Fix("Start the container with GPU access, or add the driver's folder to the library path.")
        yield case.finding(_CAUSE, Confidence.LIKELY, summary, [sign, driver], fix)


def _missing(case: Case, library: Library, sign: Sign, confidence: Confidence) -> Finding:
    machine = case.machine
    known = releases.is_library(library.component)
    name = (
        quote(sign.value("library"))
        if sign.value("library") or not known
        else releases.library_title(library.component)
    )
    needed = releases.cuda_major_of(library.component, library.number)
    present = machine.fact_of("cuda") or machine.toolkit()
    have = numbers(present.version)[0] if present else None
    if needed and have and needed != have:
        source = "you report" if present and present.role is Role.STATED else "this environment has"
        summary = f"Something needs {name} from CUDA {needed}, but {source} CUDA {have}."
        fix = Fix(
            f"Install the package in the traceback in its build for CUDA {have}, or move everything to CUDA {needed}."
        )
        return case.finding(_CAUSE, confidence, summary, [sign, present], fix)
    if other := _other_cudnn(case, library):
        wanted, installed = numbers(library.number)[0], numbers(other.version)[0]
        summary = f"Something needs {name} from cuDNN {wanted}, but this environment has cuDNN {installed}."
        fix = Fix(f"Install a release of the package in the traceback that is built for cuDNN {installed}.")
        return case.finding(_CAUSE, confidence, summary, [sign, other], fix)
    summary = f"{name}{f' from CUDA {needed}' if needed else ''} is needed, but is not found."
    on_disk = _on_disk(case, library)
    major, is_cudnn = needed or have, releases.family(library.component) == "cudnn"
    supported = numbers(machine.highest_cuda)[:1]
    if needed and supported and supported[0] < needed:
        fix = Fix(
            f"Your driver stops at CUDA {supported[0]}: install the package in the traceback in its build for that."
        )
    elif known and fixes.pin_on(machine, library.component):
        fix = fixes.restore_library(case, library.component)
    elif on_disk:
        commands = fixes.run_with_library_folder(case, loaded.folder_of(on_disk[0]))
        fix = Fix("It is on disk, but not on the library path. Run once with:", commands)
    elif is_cudnn and not library.number:
        fix = Fix("Install the cuDNN major that your framework is built with, and put its folder on the library path.")
    elif known and major and major >= 11 and case.shell == "sh":
        wheel = releases.wheel_for(library.component, major)
        command = fixes.pip("install", f"{wheel}=={numbers(library.number)[0]}.*" if is_cudnn else wheel)
        step = "Install" if have else f"Check that your other packages are for CUDA {major} too. If so, install"
        fix = Fix(f"{step} the library, and put its folder on LD_LIBRARY_PATH if it is still not found:", command)
    else:
        path = "PATH" if case.shell == "powershell" else "LD_LIBRARY_PATH"
        what = f"CUDA {needed}" if needed else "that version"
        fix = Fix(f"Install {what} and put its library folder on {path}, or use a build for the CUDA that you have.")
    return case.finding(_CAUSE, confidence, summary, [sign, *on_disk[:1]], fix)


def _on_disk(case: Case, library: Library) -> list[Fact]:
    """Files of the wanted major. Where cuDNN itself is loaded and names no file, it is looking for its parts."""
    name, major = library.component, numbers(library.number)[:1]
    if name == "cudnn" and not major:
        main = case.machine.one("cudnn", Role.LOADED)
        name, major = "cudnn_graph", numbers(main.version if main else None)[:1]
    return [fact for fact in case.machine.all(name, Role.ON_DISK) if fact.path and (loaded.major_of(fact),) == major]


def _other_cudnn(case: Case, library: Library) -> Fact | None:
    """Installing the wanted major would overwrite the wheel that the framework needs."""
    wheels = case.machine.wheels_of("cudnn") if releases.family(library.component) == "cudnn" else []
    differs = library.number and all(numbers(wheel.version)[:1] != numbers(library.number)[:1] for wheel in wheels)
    pin = fixes.pin_on(case.machine, "cudnn")
    is_pinned = pin and numbers((pin.version or "").lstrip("=>~"))[:1] == numbers(library.number)[:1]
    return wheels[0] if wheels and differs and not is_pinned else None


def _tensorflow_skips_gpu(case: Case) -> Iterator[Finding]:
    if case.machine.gpu_works or case.cpu_meant:
        return
    tried = [(library_in(sign.value("library")), sign) for sign in case.shown("optional-library-not-found")]
    absent = [(library, sign) for library, sign in tried if library and library.component not in ("libcuda", "cupti")]
    # A title names the notice without the loader's words that follow it in a log.
    titles = (sign for _, sign in absent if sign.symptom.line == 1 and "dlerror" not in sign.line)
    skipped, complaint = case.first("gpu-libraries-skipped"), case.first("gpu-unused") or next(titles, None)
    has_no_driver = any(library and library.component == "libcuda" for library, _ in tried)
    if not (skipped or (absent and complaint and not has_no_driver)):
        return
    confidence = case.weigh(skipped) if skipped else Confidence.LIKELY
    tensorflow = case.machine.fact_of("tensorflow")
    stack = tensorflow and releases.tensorflow_stack(tensorflow.version)
    if tensorflow and case.shell == "sh" and numbers(tensorflow.version) >= (2, 15):
        release = releases.release_of(tensorflow.version)
        command = fixes.pip("install", f"tensorflow[and-cuda]=={release}" if release else "tensorflow[and-cuda]")
        text = "Install its CUDA libraries, and if they are still not found, put their folders on LD_LIBRARY_PATH:"
        fix = Fix(text, command)
    else:
        needs = (
            f"CUDA {stack[0]} and cuDNN {stack[1]}"
            if stack
            else "the CUDA and cuDNN that this TensorFlow was built for"
        )
        fix = Fix(
            f"Install {needs}, and put their folders on {'PATH' if case.shell == 'powershell' else 'LD_LIBRARY_PATH'}."
        )
    what = quote(absent[0][1].value("library")) if absent else "some of its CUDA libraries"
    summary = f"TensorFlow leaves the GPU unused, because it does not find {what}."
    yield case.finding(_CAUSE, confidence, summary, [*(sign for _, sign in absent[:2]), skipped, complaint], fix)


def _unresolved_in_listing(case: Case) -> Iterator[Finding]:
    """What the loader's own listing shows, without any error line."""
    for component in filter(releases.is_library, case.machine.components):
        for fact in case.machine.all(component, Role.WOULD_LOAD, state=State.ABSENT):
            # A program may load it first by its path, as torch does, which `ldd` cannot know.
            confidence = Confidence.LIKELY if case.failure("import", "gpu") and fact.detail else Confidence.NOTE
            summary = f"The loader does not find {quote(fact.detail or component)}."
            fix = Fix("Install that version, and put its folder on the library path.")
            yield case.finding(_CAUSE, confidence, summary, [fact], fix)
