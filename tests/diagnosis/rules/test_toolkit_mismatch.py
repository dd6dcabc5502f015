import pytest

from tests.support.causes import WINDOWS, assert_leads
from tests.support.reports import suspected, torch_report

BAD_KERNEL = "RuntimeError: CUDA error: invalid device function\n\n"


def detectron2_report(nvcc, torch):
    rows = f"sys.platform  linux\nCUDA compiler  CUDA {nvcc}\nPyTorch  1.4.0 @/srv/torch\n"
    return f"{rows}PyTorch built with:\n  - GCC 7.3\n  - CUDA Runtime {torch}\n"


TRIGGERS = {
    "torch-refuses-the-toolkit": (
        "The detected CUDA version (13.0) mismatches the version that was used to compile\nPyTorch (12.8).",
        "export CUDA_HOME=/usr/local/cuda-12.8",
    ),
    "torch-refuses-it-on-windows": (
        "The detected CUDA version (11.8) mismatches the version that was used to compile PyTorch (12.6)."
        + torch_report(system=WINDOWS),
        r"CUDA\v12.6'",
    ),
    "compile-errors-with-an-old-nvcc": (
        "3 errors detected in the compilation of ops.cu" + torch_report(nvcc="11.5.119"),
        "cuda-12.6",
    ),
    "gcc-too-new": ("#error -- unsupported GNU version! gcc versions later than 12 are not supported!", "CXX=g++-12"),
    "ptxas-too-old": (
        "ptxas k.ptx, line 5; fatal : Unsupported .version 8.7; current version is '8.5'",
        "which -a nvcc ptxas",
    ),
    "apex-refuses-the-toolkit": (
        "RuntimeError: Cuda extensions are being compiled with a version of Cuda that does not match the version used to compile Pytorch binaries.  Pytorch binaries were compiled with Cuda 12.1.",
        "cuda-12.1",
    ),
    "flash-attn-refuses-the-toolkit": (
        "RuntimeError: FlashAttention is only supported on CUDA 11.7 and above." + torch_report(nvcc="11.5.119"),
        "cuda-12.6",
    ),
    "gcc-11-parameter-packs": (
        "/usr/include/c++/11/bits/std_function.h:530:146: error: parameter packs not expanded with '...':",
        "10",
    ),
    "float32-undefined": (
        '/usr/include/stdlib.h(141): error: identifier "_Float32" is undefined',
        "older host compiler",
    ),
    "detectron2-built-with-another-cuda": (BAD_KERNEL + detectron2_report("10.0", "10.1"), "10.1"),
    "nvcc-lacks-cpp17": (
        "nvcc fatal   : Value 'c++17' is not defined for option 'std'\nninja: build stopped",
        "newer toolkit",
    ),
    "nvcc-lacks-an-option": (
        "nvcc fatal   : Unknown option '--compress-mode=size'" + torch_report(nvcc="12.1.105"),
        "12.6",
    ),
    "fp8-type-undefined": (
        'a.cu(7): error: identifier "CUDA_R_8F_E4M3" is undefined\nninja: build stopped',
        "that the project names",
    ),
    "tensor-map-undefined": (
        'a.cu(7): error: identifier "CUtensorMap" is undefined' + torch_report(nvcc="12.0.76"),
        "12.6",
    ),
    "cospi-clashes-with-glibc": (
        'error: exception specification is incompatible with that of previous function "cospi"',
        "`devel` image",
    ),
    "gcc-too-old": (
        "error: You're trying to build PyTorch with a too old version of GCC. We need GCC 9 or later.",
        "newer GCC",
    ),
    "torchs-cuda-is-too-old-as-well": (
        "RuntimeError: FlashAttention is only supported on CUDA 11.7 and above."
        + torch_report("1.12.1+cu113", "11.3", nvcc="11.3.109"),
        "11.7",
    ),
}
LOOK_ALIKES = {
    "detectron2-within-cuda-11": BAD_KERNEL + detectron2_report("11.1", "11.3"),
    "parameter-packs-in-own-code": "src/ops.h:12:3: error: parameter packs not expanded with '...':",
    "old-nvcc-without-an-error": torch_report(nvcc="11.5.119"),
    "build-stops-without-a-reason": "ninja: build stopped: subcommand failed." + torch_report(nvcc="11.5.119"),
    "minor-mismatch-warning": "The detected CUDA version (12.2) has a minor version mismatch with the version that was used to compile PyTorch (12.1).",
    "host-option-given-to-nvcc": "nvcc fatal   : Unknown option '-fPIC'",
    "own-identifier-undefined": 'a.cu(7): error: identifier "cudaCheckError" is undefined',
    "header-not-included": "a.cpp:7:3: error: 'cudaMalloc' was not declared in this scope",
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("toolkit-mismatch", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []
