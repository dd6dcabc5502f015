"""Goals for builds and libraries that no installer's index provides."""

from collections.abc import Iterator

from envtriage.diagnosis.advice.goals.in_words import InWords
from envtriage.diagnosis.advice.solving.situation import Situation
from envtriage.diagnosis.advice.solving.wishes import Wish
from envtriage.diagnosis.knowledge.vendors import PROFILES
from envtriage.diagnosis.knowledge.vocabulary import Requirement, Vendor
from envtriage.diagnosis.plans import How, Install, Plan
from envtriage_parsers.versions import numbers

PACKAGE_WITH_GPU = InWords("Replace it with its GPU build, or compile it with GPU support.")
TENSORRT_IN_REACH = InWords("Install that major of TensorRT, and put its library folder on the library path.")
SUPPORT_LIBRARY = InWords(
    "Install the release that has this file, with your system's package manager or with conda, "
    "and put its folder on the library path."
)
DLLS_IN_REACH = InWords(
    "Install Microsoft's current Visual C++ Redistributable (x64). A GPU build also needs the libraries of its own "
    "CUDA or ROCm major, and Python looks for them only in folders that are given to os.add_dll_directory()."
)
BUNDLED_DLLS = InWords(
    "Install Microsoft's current Visual C++ Redistributable (x64). If that does not help, reinstall the package, "
    "since one of its own files may be gone."
)
PROVIDER_LIBRARIES = InWords(
    "Install the CUDA and cuDNN majors that your ONNX Runtime release is built for, and put their folders on the "
    "library path, which is PATH on Windows."
)
TORCH_AFTER_2_4_0_OR_RUNTIME = InWords(
    "If your torch is 2.4.0, move to 2.4.1 or later. Otherwise install Microsoft's current Visual C++ Redistributable."
)
ONE_COPY_OF_EACH_DLL = InWords(
    "Import this package before any other that brings native libraries, and take other copies of them off PATH. "
    "If that does not help, install it in a new environment."
)
WITHOUT_ONEAPI = InWords(
    "Run it in a shell where oneAPI's setvars script was not sourced: torch brings its own runtime."
)
_FIRST_WITH_GGML_OPTIONS = (0, 3, 3)
_RUNTIMES = {
    Vendor.AMD: "Install {release} and put its library folder on the library path, or use a build for the ROCm that "
    "you have.",
    Vendor.INTEL: "Install the oneAPI release that the package is built for, and source its setvars script in the "
    "shell that runs the program.",
}


ROCM_IN_REACH = InWords(
    "Your ROCm has this file. Put its library folder, such as `/opt/rocm/lib`, on the library path. "
    "If the file is not there, install the part of ROCm that holds it."
)


def runtime_in_reach(vendor: Vendor, major: int | None) -> InWords:
    return InWords(_RUNTIMES[vendor].format(release=f"ROCm {major}" if major else "the ROCm that has this file"))


def image_for_vendor(vendor: Vendor) -> InWords:
    devices = "--device /dev/kfd --device /dev/dri" if vendor is Vendor.AMD else "--device /dev/dri"
    return InWords(f"Use the image for {PROFILES[vendor].stack}, with {devices} in place of NVIDIA's runtime.")


class TorchAfter240:
    def plans(self, situation: Situation) -> Iterator[Plan]:
        text = "Later releases do not need it, so take no file from a DLL site. Move to {}"
        yield from situation.solved(text, Wish([Requirement("torch", ">=2.4.1")]))
        yield Plan(text.format("torch 2.4.1 or later"))


class LlamaCppWithGpu:
    def plans(self, situation: Situation) -> Iterator[Plan]:
        name, backend = "llama-cpp-python", situation.case.profile.component
        release = situation.stack.version(name)
        is_in_use = release or situation.culprit() == name or situation.environment.surroundings.mentions(name)
        if is_in_use and backend in ("cuda", "rocm") and (not release or numbers(release) >= _FIRST_WITH_GGML_OPTIONS):
            pin = f"=={release}" if release else ""
            install = Install(name, pin, release, release, variant=backend, how=How.FROM_SOURCE)
            text = f"With the {situation.case.profile.stack} toolkit installed, build it again with its GPU backend on"
            yield Plan(text, (install,))
        yield Plan(
            "Build it again with its GPU backend on (-DGGML_CUDA=on, or -DGGML_HIP=on for AMD). For llama-cpp-python, "
            "put that in CMAKE_ARGS and reinstall without pip's cache, or install one of its GPU wheels"
        )


TORCH_AFTER_2_4_0 = TorchAfter240()
LLAMA_CPP_WITH_GPU = LlamaCppWithGpu()
