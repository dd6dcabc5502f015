"""Goals for what has to be on the machine before any package can work. Most need an administrator, and get words."""

from collections.abc import Iterator

from envtriage.diagnosis.advice.goals.in_words import InWords
from envtriage.diagnosis.advice.solving.situation import Situation
from envtriage.diagnosis.plans import AddFolder, Install, Plan, SetVariable
from envtriage.diagnosis.queries.environment import Installer

AMD_DRIVER = InWords("Install AMD's kernel driver, and reboot.")
AMD_DEVICES = InWords("Give the container `/dev/kfd` and `/dev/dri`. Without them on the host, install AMD's driver.")
AMD_DEVICE_OPEN = InWords("Add your user to the groups `render` and `video`, and log in again.")
INTEL_DRIVER = InWords("Install Intel's GPU driver with its Level Zero runtime. Give a container `/dev/dri`.")
WINDOWS_DRIVER_FOR_WSL = InWords("Install the NVIDIA driver in Windows, and none inside WSL. Then restart WSL.")
BUILD_WITHOUT_GPU = InWords("A build needs no GPU if `TORCH_CUDA_ARCH_LIST` names the GPUs to compile for.")
TOOLKIT = InWords("Install the CUDA toolkit that your framework is built for, and point `CUDA_HOME` and `PATH` at it.")
ROCM_INSTALLED = InWords("Install ROCm's development packages, in the release of your torch, and set `ROCM_HOME`.")
ROCM_HEADERS = InWords(
    "Compile with `hipcc`, or put ROCm's `include` folder on the include path. "
    "If the file is not there, install the development package that holds it."
)
ONEAPI_INSTALLED = InWords("Install oneAPI's compiler, and Level Zero's development package.")
CUDA_HEADERS = InWords("Install the whole toolkit, or the library's development package, and point `CUDA_HOME` at it.")
VISUAL_CPP_RUNTIME = InWords(
    "Install Microsoft's current Visual C++ Redistributable (x64), from https://aka.ms/vs/17/release/vc_redist.x64.exe."
)
NEWER_VISUAL_CPP_RUNTIME = InWords(
    "Update Microsoft's Visual C++ Redistributable, from https://aka.ms/vs/17/release/vc_redist.x64.exe. "
    "If that does not help, import this package before any other: some, such as PyQt5, bring an older copy."
)
NEWER_TOOLKIT = InWords("Build with a newer toolkit: point `CUDA_HOME` and `PATH` at it, ahead of any `/usr/bin/nvcc`.")
TOOLKIT_OF_THE_PROJECT = InWords("Build with the CUDA release that the project names, and point `CUDA_HOME` at it.")
TOOLKIT_FOR_THIS_SYSTEM = InWords("Use a toolkit that supports this system's release, or build in a `devel` image.")
EMBEDDED_HEADERS = InWords("Copy `include` and `libs` into it from a full Python of the same release.")
NEWER_HOST_COMPILER = InWords("Install a newer GCC that your toolkit supports, and name it in `CC` and `CXX`.")
FFMPEG_IN_REACH = InWords("Install a shared build of an FFmpeg release that the error lists, on the library path.")


def _toolkit_folder(situation: Situation) -> str | None:
    toolkit = situation.machine.toolkit()
    return toolkit.fact.path if toolkit and toolkit.fact else None


class HostCompiler:
    def plans(self, situation: Situation) -> Iterator[Plan]:
        if situation.is_windows:
            yield Plan("Install Visual Studio's Build Tools for C++, and work in their x64 developer prompt")
        where = " in the image" if situation.machine.all("container") else ""
        yield Plan(f"Install a C and C++ compiler{where}, such as Debian's and Ubuntu's `build-essential`")


class CppHeaders:
    def plans(self, situation: Situation) -> Iterator[Plan]:
        if situation.is_windows:
            yield Plan("Install Visual Studio's `Build Tools` with the workload for C++, which hold them")
        yield Plan(
            "Install `g++`, or the `libstdc++` development package of this system's newest GCC, which Clang uses"
        )


class PythonHeaders:
    def plans(self, situation: Situation) -> Iterator[Plan]:
        if situation.environment.installer is Installer.EMBEDDED:
            yield Plan("Embedded Python has none. Copy `include` and `libs` into it from a full Python of its release")
        if situation.is_windows:
            yield Plan("Use a full Python, which comes with `include` and `libs`. Embedded Python has none")
        package = f"python{situation.stack.python or 3}-dev"
        yield Plan(f"Install this Python's development package, such as Debian's and Ubuntu's `{package}`")


class Ninja:
    def plans(self, situation: Situation) -> Iterator[Plan]:
        if not situation.stack.version("ninja"):
            yield Plan("Install it, and run your program with the environment activated", (Install("ninja"),))
        yield Plan("Activate the environment before you run your program, so that its `ninja` is on PATH")


class OneCudaHome:
    def plans(self, situation: Situation) -> Iterator[Plan]:
        text = "Set `CUDA_HOME` to one folder, with no colon in it"
        if folder := next(filter(None, (sign.part("toolkit-after-a-colon") for sign in situation.signs)), None):
            yield Plan(f"{text}, and build again after", (SetVariable("CUDA_HOME", folder),), for_a_build=True)
        yield Plan(text)


class DriverStub:
    def plans(self, situation: Situation) -> Iterator[Plan]:
        text = "Put the toolkit's `lib64/stubs` folder in `LIBRARY_PATH`, which only the linker reads"
        if folder := _toolkit_folder(situation):
            change = AddFolder("LIBRARY_PATH", f"{folder}/lib64/stubs")
            yield Plan(f"{text}, and build again after", (change,), for_a_build=True)
        yield Plan(text)


class Libdevice:
    def plans(self, situation: Situation) -> Iterator[Plan]:
        if (folder := _toolkit_folder(situation)) and " " not in folder:
            change = SetVariable("XLA_FLAGS", f"--xla_gpu_cuda_data_dir={folder}")
            yield Plan("Tell XLA where your toolkit is. To test this, run once with", (change,))
        text = "Install the toolkit's nvcc package, and name its folder in `XLA_FLAGS=--xla_gpu_cuda_data_dir`"
        yield Plan(text, lacks_facts=True)


HOST_COMPILER = HostCompiler()
PYTHON_HEADERS = PythonHeaders()
CPP_HEADERS = CppHeaders()
NINJA = Ninja()
ONE_CUDA_HOME = OneCudaHome()
DRIVER_STUB = DriverStub()
LIBDEVICE = Libdevice()
