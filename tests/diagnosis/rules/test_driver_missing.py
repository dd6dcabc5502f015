import pytest

from tests.support.causes import ROCM, UNRELATED, assert_leads
from tests.support.collected import collected
from tests.support.reports import smi, suspected, torch_report
from tests.support.tracebacks import traceback

NO_DRIVER = "RuntimeError: Found no NVIDIA driver on your system.\n"
SMI_FAILED = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
NO_LIBCUDA = "ImportError: libcuda.so.1: cannot open shared object file\n"
NO_GPU_IN_IMAGE = "WARNING: The NVIDIA Driver was not detected.  GPU functionality will not be available.\n"
NO_XPU = "UserWarning: XPU device count is zero!\n"
DLERROR = "W dso_loader.cc:64] Could not load dynamic library 'libcuda.so.1'; dlerror: libcuda.so.1: cannot open shared object file\n"
NO_MODULE = "I diagnostics.cc:156] kernel driver does not appear to be running on this host (box)\n"
UNUSED = "My GPU is not detected.\n\n"
NO_LIBRARY = {"System": "libcuda", "Version": "none"}
CARD = {"System": "GPU vendor", "Detail": "nvidia"}
CUDA_BUILD = {"Build": "torch", "CUDA": "12.4"}
WITHOUT_GPU = torch_report(available=False, gpu=None, driver="No CUDA")

TRIGGERS = {
    "torch": (NO_DRIVER, "nvidia-smi"),
    "smi-on-windows": (
        f"{SMI_FAILED} This can also be happening if non-NVIDIA GPU is running as primary.",
        "nvidia-smi",
    ),
    "libcuda": (NO_LIBCUDA + WITHOUT_GPU, "nvidia-smi"),
    "placeholder": ("ImportError: /usr/lib/x86_64-linux-gnu/libcuda.so.1: file too short", "nvidia-smi"),
    "wsl": (NO_DRIVER + torch_report(available=False, gpu=None, driver="No CUDA", system="Ubuntu on WSL2"), "Windows"),
    "engine": (
        'docker: Error response from daemon: could not select device driver "" with capabilities: [[gpu]].',
        "toolkit",
    ),
    "podman": ("Error: setting up CDI devices: unresolvable CDI devices nvidia.com/gpu=all", "toolkit"),
    "host": ("nvidia-container-cli: initialization error: nvml error: driver not loaded: unknown", "nvidia-smi"),
    "no-gpu-given": (f"{NO_GPU_IN_IMAGE}RuntimeError: No CUDA GPUs are available", "--gpus"),
    "host-has-it": (f"It fails in Docker.\n\n{NO_LIBCUDA}{smi('550.54.14', '12.4')}", "--gpus"),
    "nvml": ("It fails in Docker.\n\npynvml.NVMLError_DriverNotLoaded: Driver Not Loaded", "nvidia-smi"),
    "in-a-build": (traceback(NO_DRIVER, "/src/setup.py"), "TORCH_CUDA_ARCH_LIST"),
    "tensorflow-library": (UNUSED + DLERROR, "nvidia-smi"),
    "tensorflow-module": (UNUSED + NO_MODULE, "nvidia-smi"),
    "no-smi": (f"{UNUSED}bash: nvidia-smi: command not found", "nvidia-smi"),
    "card-on-the-bus": (collected(NO_LIBRARY, CARD, CUDA_BUILD), "nvidia-smi"),
    "error-35": (
        "RuntimeError: CUDA driver version is insufficient for CUDA runtime version\n\n" + collected(NO_LIBRARY),
        "nvidia-smi",
    ),
    "amd-module": ("ROCk module is NOT loaded, possibly no GPU devices", "AMD's kernel driver"),
    "amd-group": ("Unable to open /dev/kfd read-write: Permission denied", "render"),
    "intel": (UNUSED + NO_XPU, "Level Zero"),
    "intel-loader": ("ImportError: libze_loader.so.1: cannot open shared object file", "Level Zero"),
    "nvml-beside-a-card": ("pynvml.NVMLError_DriverNotLoaded: Driver Not Loaded\n\nI use an RTX 3060.", "nvidia-smi"),
    "no-device-file": (
        f"{UNUSED}I diagnostics.cc:163] no NVIDIA GPU device is present: /dev/nvidia0 does not exist",
        "nvidia-smi",
    ),
    "error-35-without-smi": (
        "RuntimeError: CUDA driver version is insufficient for CUDA runtime version\n\nbash: nvidia-smi: command not found",
        "nvidia-smi",
    ),
    "works-on-the-host": (f"It fails in Docker.\n\n{NO_DRIVER}\nOn the host:{torch_report()}", "--gpus"),
    "collectors-run": (
        collected({"Error": NO_DRIVER.strip(), "Process": "run"}, {"Note": "--run: the program exited with status 1."}),
        "nvidia-smi",
    ),
}
LOOK_ALIKES = {
    "cpu-meant": f"I have no GPU and want to run on the CPU.\n\n{NO_DRIVER}",
    "amd": NO_DRIVER + torch_report(**ROCM),
    "amd-in-words": f"It does not start on ROCm\n\n{NO_DRIVER}",
    "mac": f"It does not start on macOS\n\n{NO_DRIVER}",
    "banner": NO_GPU_IN_IMAGE + UNRELATED,
    "bare-warning": f"```\nWARNING Failed to import from vllm._C with {NO_LIBCUDA}```{WITHOUT_GPU}",
    "tensorflow-noise": DLERROR + NO_MODULE + UNRELATED,
    "tensorflow-beside-a-driver": UNUSED + NO_MODULE + smi("550.54.14", "12.4"),
    "no-smi-on-a-jetson": f"{UNUSED}Jetson Orin Nano\n\nbash: nvidia-smi: command not found",
    "no-smi-in-a-form": f"{UNRELATED}bash: nvidia-smi: command not found",
    "xpu-noise": NO_XPU + UNRELATED,
    "script-goes-on": f"```\n{SMI_FAILED}\n" + "copying files\n" * 8 + "```",
    "gpu-works": NO_DRIVER + torch_report(),
    "library-off-the-path": NO_LIBCUDA + smi("550.54.14", "12.4"),
    "collectors-probe": collected(NO_LIBRARY, {"Error": "cudaErrorInsufficientDriver", "Process": "cupy"}),
    "no-card": collected(NO_LIBRARY, CUDA_BUILD),
    "cpu-build": UNUSED + collected(NO_LIBRARY, CARD, {"Build": "torch", "CUDA": "none"}),
    "monitoring": "pynvml.NVMLError_LibraryNotFound: NVML Shared Library Not Found",
    "hidden-or-busy": "RuntimeError: No HIP GPUs are available",
    "cpu-runner": f"The tests stop on our CPU runner\n\n{NO_DRIVER}",
    "machine-without-cuda": f"It stops on a server without CUDA\n\n{NO_LIBCUDA}",
    "monitoring-beside-a-card": "pynvml.NVMLError_LibraryNotFound: NVML Shared Library Not Found\n\nI use a GTX 1080.",
    "npu-in-words": f"{NO_DRIVER}\nI run it on an Ascend NPU.",
    "monitoring-beside-a-driver": "pynvml.NVMLError_DriverNotLoaded: Driver Not Loaded\n" + smi("550.54.14", "12.4"),
    "torch-finds-the-library": collected(NO_LIBRARY, CARD, CUDA_BUILD, {"Import": "torch", "Sees GPU": "yes"}),
    "driver-off-the-path": collected(NO_LIBRARY, CARD, CUDA_BUILD, {"System": "driver", "Version": "550.54.14"}),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("driver-missing", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_is_not_taken_for_it(text):
    assert "driver-missing" not in suspected(text)


def test_a_newer_report_with_a_working_gpu_clears_it():
    assert suspected(TRIGGERS["engine"][0], torch_report()) == []
