import pytest

from tests.support.causes import ROCM, UNRELATED, assert_leads
from tests.support.collected import collected
from tests.support.reports import SITE, diagnosed, smi, suspected, torch_report

NO_NVIDIA = (
    "\nRuntimeError: Found no NVIDIA driver on your system. Please check that you have an NVIDIA GPU and installed a "
    "driver from http://www.nvidia.com/Download/index.aspx\n"
)
NO_HIP = "\nRuntimeError: No HIP GPUs are available\n"
MISSING = "ImportError: {}: cannot open shared object file: No such file or directory\n"
NO_GPU = {"available": False, "gpu": None, "driver": "No CUDA"}
ROCM_ON_NVIDIA = {**ROCM, "available": False, "gpu": "NVIDIA GeForce RTX 3060", "driver": "560.35.05"}
ROCMINFO = "\n```\nName: gfx1100\nMarketing Name: Radeon RX 7900 XTX\n```\n"
NO_CUDA_HOME = "OSError: CUDA_HOME environment variable is not set.\n"
TRIGGERS = {
    "cuda-on-a-radeon": ("It stops on my RX 7800 XT." + NO_NVIDIA, "built for CUDA, but your GPU is AMD's"),
    "amd-gpu-in-words": ("I don't have an NVIDIA card, I use an AMD GPU." + NO_NVIDIA, "your GPU is AMD's"),
    "amd-gpu-in-chinese": ("我是A卡 启动报错" + NO_NVIDIA, "your GPU is AMD's"),
    "rocm-intended": ("I followed the ROCm steps." + NO_NVIDIA, "you mean to use ROCm"),
    "rocm-intended-for-integrated-graphics": (
        "I followed the ROCm steps for my Radeon 780M." + NO_NVIDIA,
        "your GPU is AMD's",
    ),
    "rocm-installed-but-cuda-runs": (
        "I installed torch 2.7.0+rocm6.3 for my RX 7900 XTX." + NO_NVIDIA,
        "The torch that runs is built for CUDA",
    ),
    "cuda-on-an-arc": ("It stops on my Arc B580." + NO_NVIDIA, "your GPU is Intel's"),
    "rocm-on-an-rtx": ("It stops on my RTX 3060." + NO_HIP, "built for ROCm, but your GPU is NVIDIA's"),
    "rocm-on-nvidia-in-a-report": (torch_report(**ROCM_ON_NVIDIA), "Your torch is built for ROCm"),
    "cuda-beside-rocminfo": (torch_report(**NO_GPU) + ROCMINFO, "Your torch is built for CUDA"),
    "cuda-version-in-words": (
        "The GPU is not used: torch 2.7.1+cu126, Radeon RX 9070 XT.",
        "Your torch is built for CUDA",
    ),
    "xpu-asked-of-a-cuda-build": (
        "AssertionError: Torch not compiled with XPU enabled\ntorch 2.8.0+cu128, Arc A770",
        "your GPU is Intel's",
    ),
    "cudart-beside-rocm-torch": (
        MISSING.format("libcudart.so.12") + torch_report(**ROCM),
        "built for CUDA, but torch for ROCm",
    ),
    "c10-cuda-beside-rocm-torch": (
        MISSING.format("libc10_cuda.so") + torch_report(**ROCM),
        "built for CUDA, but torch for ROCm",
    ),
    "torch-hip-beside-cuda-torch": (
        MISSING.format("libtorch_hip.so") + torch_report(),
        "built for ROCm, but torch for CUDA",
    ),
    "amdhip-on-nvidia": (
        MISSING.format("libamdhip64.so.6") + smi("560.35.05", "12.6"),
        "built for ROCm, but your GPU is NVIDIA's",
    ),
    "cuda-vllm-on-instinct": (
        f'Traceback (most recent call last):\n  File "{SITE}/vllm/platforms/cuda.py", line 9, in <module>\n'
        + MISSING.format("libcuda.so.1")
        + "GPU: MI300X",
        "`vllm` is built for CUDA",
    ),
    "cuda-torchaudio-beside-rocm-torch": (
        torch_report(**ROCM, packages=["torchaudio==2.6.0+cu124"]),
        "`torchaudio` is built for CUDA, but torch for ROCm",
    ),
    "tensorflow-on-a-radeon": (
        "My RX 6800 GPU is not detected.\nW dso_loader.cc:64] Could not load dynamic library 'libcudart.so.11.0'",
        "Your TensorFlow is built for CUDA",
    ),
    "cuda-xformers-beside-rocm-torch": (
        "It warns at the start:\nxFormers was built for: PyTorch 2.6.0+cu124 with CUDA 1204 (you have 2.6.0+rocm6.2.4)",
        "`xformers` is built for CUDA",
    ),
    "xpu-on-an-rtx": ("It stops on my RTX 3060.\nRuntimeError: No XPU devices are available.", "built for XPU"),
    "nvidia-container-on-a-radeon": (
        'It stops on my RX 7600.\nError: could not select device driver "nvidia" with capabilities: [[gpu]]',
        "The container is made for NVIDIA's GPUs",
    ),
    "torch-cuda-library-with-rocm-intended": (
        "I use ROCm.\n" + MISSING.format("libtorch_cuda.so"),
        "built for CUDA, but you mean to use ROCm",
    ),
    "onnxruntime-on-a-radeon": (
        "It stops on my RX 7600.\nRuntimeError: CUDA_PATH is set but CUDA wasnt able to be loaded.",
        "built for CUDA",
    ),
    "cuda-compile-beside-rocm-torch": (
        NO_CUDA_HOME + torch_report(**ROCM),
        "compiles CUDA code, but torch is built for ROCm",
    ),
    "cuda-compile-on-a-radeon": (NO_CUDA_HOME + "RX 7900 XTX", "compiles CUDA code, but your GPU is AMD's"),
    "cuda-compile-and-cuda-torch-on-a-radeon": (
        NO_CUDA_HOME + "RX 7900 XTX, torch 2.7.1+cu126",
        "Your torch is built for CUDA",
    ),
    "gpu-unused-with-rocm-intended": (
        "I followed the ROCm steps, and the GPU is not used: torch 2.7.1+cu126",
        "Your torch is built for CUDA, but you mean to use ROCm",
    ),
}
LOOK_ALIKES = {
    "rocm-only-in-code": "It stops.\n```\nfrom vllm.platforms import rocm\n```" + NO_NVIDIA,
    "ryzen-cpu": "I have an AMD Ryzen 7 5800X." + NO_NVIDIA,
    "epyc-cpu": "It runs on AMD EPYC servers." + NO_NVIDIA,
    "integrated-radeon": "My laptop has a Radeon 780M." + NO_NVIDIA,
    "integrated-radeon-beside-nvidia": "My laptop has Radeon graphics and an NVIDIA card." + NO_NVIDIA,
    "gpus-of-both-vendors": "I have an RX 6600 and an RTX 3060." + NO_NVIDIA,
    "zluda": "I use ZLUDA on my RX 6800." + NO_NVIDIA,
    "macbook": "My MacBook has a Radeon." + NO_NVIDIA,
    "report-shows-a-rocm-torch": NO_NVIDIA + torch_report(**{**ROCM, "available": False}),
    "hip-error-on-a-radeon": "It stops on my RX 7900 XTX." + NO_HIP,
    "radeon-intended-beside-nvidia": "I mean to use my Radeon." + NO_HIP + torch_report(**ROCM_ON_NVIDIA),
    "radeon-in-another-machine": "Does this run on ROCm? The GPU is an RX 7900 XTX in my other machine.\ntorch 2.7.1+cu126",
    "nvidia-smi-fails-on-a-radeon": "On my RX 6800:\nNVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver",
    "zluda-in-a-report": torch_report(gpu="AMD Radeon RX 6800 [ZLUDA]", driver="Could not collect"),
    "cuda-asked-of-an-xpu-build": "AssertionError: Torch not compiled with CUDA enabled\ntorch 2.8.0+xpu, Arc A770",
    "unrelated-error": UNRELATED + torch_report(**NO_GPU) + ROCMINFO,
    "cpu-on-purpose": "I run it on the CPU." + torch_report(**NO_GPU) + ROCMINFO,
    "warning-survived": "WARNING " + MISSING.format("libcudart.so.12") + UNRELATED + torch_report(**ROCM),
    "unused-cuda-xformers": torch_report(**ROCM, packages=["torchaudio==2.6.0+rocm6.2", "xformers==0.0.29+cu124"]),
    "both-vendors-and-rocm": "I have an RX 6600 and an RTX 3060, and ROCm is installed too." + NO_NVIDIA,
}


@pytest.mark.parametrize(("text", "summary"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_and_says_which_build_is_whose(text, summary):
    assert_leads("wrong-vendor-build", text, "")
    assert summary in diagnosed(text).findings[0].summary


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_is_not_accused(text):
    assert "wrong-vendor-build" not in suspected(text)


def test_a_mention_of_rocm_is_not_even_noted_while_nothing_fails():
    assert diagnosed("The docs on ROCm have a dead link.\n\ntorch 2.7.1+cu126").findings == ()


def test_a_tensorflow_that_sees_the_gpu_is_the_right_build():
    tried = "My GPU is not used.\nW dso_loader.cc:64] Could not load dynamic library 'libcudart.so.11.0'\n\n"
    gpu = {"GPU": "0", "Name": "Intel Arc A770"}
    assert "wrong-vendor-build" in suspected(tried + collected(gpu, {"Import": "tensorflow", "Sees GPU": "no"}))
    assert suspected(tried + collected(gpu, {"Import": "tensorflow", "Sees GPU": "yes"})) == []
