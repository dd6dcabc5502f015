"""What is advised, by kind of machine. A piece that starts with `$` is a command; without one, no command is given."""

import pytest

from envtriage.triage.config import load_config
from envtriage.triage.verdict import judge
from tests.support.advice import NO_CUDA, NO_DRIVER, NO_KERNEL, NO_NMS, advice_on, not_found, report
from tests.support.causes import WINDOWS
from tests.support.collected import collected
from tests.support.reports import SITE, pip_list, smi, traceback

PIP = "$ python -m pip install"
ON_WINDOWS = r"C:\v\Lib\site-packages"
MI300 = "AMD Instinct MI300X"
NMS = traceback(NO_NMS, "torchvision/__init__.py")
NO_TORCH = "ModuleNotFoundError: No module named 'torch'"
OLD_DRIVER = traceback("RuntimeError: The NVIDIA driver on your system is too old (found version 12040).", "torch/a.py")
NO_NVIDIA = traceback("RuntimeError: Found no NVIDIA driver on your system.", "torch/cuda/__init__.py")
HIP = traceback("RuntimeError: HIP error: invalid device function", "torch/a.py")
NUMPY_1 = "ImportError: A module that was compiled using NumPy 1.x cannot be run in NumPy 2.1.0 as it may crash."
NO_JAX_GPU = "JAX does not use my GPU\n```\nAn NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed. Falling back to cpu.\n```"
TOOLKIT = collected({"Toolkit": "/usr/local/cuda-12.6", "Version": "12.6.85", "Picked by": "PATH"})
NO_WHEEL = (
    "ERROR: Could not find a version that satisfies the requirement {0} (from versions: {1})\n"
    "ERROR: No matching distribution found for {0}\n\nPython 3.12.3, Ubuntu 24.04"
)


def isolated(package):
    error = traceback("ModuleNotFoundError: No module named 'torch'", "/tmp/pip-build-env-a/setuptools/build_meta.py")
    return f"It does not install\n\n```\nCollecting {package}\n{error[5:]}"


def tried_by_tensorflow(*files):
    lines = (
        f"Could not load dynamic library '{file}'; dlerror: {file}: cannot open shared object file" for file in files
    )
    return "\n".join([*lines, "Skipping registering GPU devices...\n"])


def lacks(name, *frames, **where):
    module, _, attribute = name.rpartition(".")
    return traceback(f"AttributeError: module '{module}' has no attribute '{attribute}'", *frames, **where)


def without_torch(*rows):
    here = {"System": "environment", "Detail": "/srv/venv", "Owner": "venv"}
    return collected(here, *rows, {"Error": NO_TORCH, "Process": "run"})


def pip_has(package):
    return {"Python": "/opt/base/bin/python", "Version": "3.11.7", "Found as": "pip", "Has": package}


ADVICE = {
    # Vendors and GPUs
    "radeon": (NO_CUDA + report("2.8.0+cpu", gpu="AMD Radeon RX 7900 XTX", **NO_DRIVER), f"{PIP} torch==2.8.0+rocm6."),
    "radeon-on-windows": (
        NO_CUDA + report("2.8.0+cpu", gpu="AMD Radeon RX 7900 XTX", system=WINDOWS, **NO_DRIVER),
        "AMD's own",
    ),
    "unlisted-radeon": (
        NO_NVIDIA + report(gpu="AMD Radeon RX 6600", **NO_DRIVER),
        "@/rocm6.2.4\n$ HSA_OVERRIDE_GFX_VERSION=10.3.0",
    ),
    "unlisted-radeon-on-rocm": (
        HIP + report("2.7.1+rocm6.3", gpu="AMD Radeon RX 6600"),
        ":\n$ HSA_OVERRIDE_GFX_VERSION=10.3.0",
    ),
    "arc": (
        traceback("AssertionError: Torch not compiled with XPU enabled", "torch/xpu/__init__.py")
        + report("2.8.0+cpu", gpu="Intel(R) Arc(TM) A770 Graphics", **NO_DRIVER),
        f"{PIP} torch==2.8.0+xpu",
    ),
    "pascal": (NO_CUDA + report("2.10.0+cpu", gpu="GTX 1080", driver="580.1"), f"{PIP} torch==2.10.0+cu126"),
    "blackwell-on-old-python": (NO_KERNEL + report("2.4.1+cu121", gpu="RTX 5090", python="3.8.10"), "newer Python"),
    "blackwell-without-a-report": (
        f"It fails on my RTX 5070\n{NO_KERNEL}",
        "$ python -m pip install torch==2.11.0+cu128",
    ),
    "blackwell-on-old-driver": (
        NO_KERNEL + report("2.4.1+cu118", gpu="RTX 5090", driver="472.12"),
        "newer NVIDIA driver",
    ),
    "no-vllm-for-volta": (NO_CUDA + report("2.13.0+cpu", "vllm==0.29.0", gpu="Tesla V100"), "vllm's install page"),
    "xformers-is-left-behind": (
        NO_CUDA + report("2.6.0+cpu", "xformers==0.0.29.post3", system=WINDOWS, driver="472.12", python="3.12.1"),
        f"or uninstall xformers:\n{PIP} torch==2.6.0+cu118",
    ),
    "cluster": (
        f"On our Slurm cluster{OLD_DRIVER}" + report("2.11.0+cu130", driver="550.54.15", available=False),
        f"Keep the driver, and install torch 2.11.0 for CUDA 12.8:\n{PIP}",
    ),
    "cluster-without-gpu": (f"It fails in my Slurm job{NO_NVIDIA}", "a GPU in the cluster's job"),
    # Companions
    "rocm": (NMS + report("2.7.1+rocm6.3", "torchvision==0.23.0", gpu=MI300), f"{PIP} torchvision==0.22.1+rocm6.3"),
    "cuda-beside-rocm": (
        not_found("libcudart.so.12", "torchaudio/__init__.py")
        + report("2.7.1+rocm6.3", "torchaudio==2.7.1", gpu=MI300),
        f"{PIP} --force-reinstall --no-deps torchaudio==2.7.1+rocm6.3",
    ),
    "mac": (
        NMS + report("2.7.1", "torchvision==0.20.1", gpu=None, system="macOS 15.1 (arm64)", **NO_DRIVER),
        f"{PIP} torchvision==0.22.1",
    ),
    "plugin-holds-torch": (
        NMS + report("2.5.1+cu124", "torch-xla==2.5.1", "torchvision==0.22.1", "torchaudio==2.7.1", "vllm==0.10.0"),
        f"{PIP} torchvision==0.20.1",
    ),
    "unusable-torch-moves": (
        NMS + report("2.11.0+cu130", "torchvision==0.22.1", driver="560.35.05"),
        f"{PIP} torch==2.7.1",
    ),
    "jetson": (
        NMS + report("2.8.0", "torchvision==0.22.1", cuda="12.6", gpu="Orin (nvgpu)", system="Ubuntu 22.04 (aarch64)"),
        "Keep your torch",
    ),
    "nightly": (NMS + report("2.9.0.dev20250801+cu128", "torchvision==0.22.1"), "same nightly index"),
    # Releases
    "what-it-requires-moves-along": (
        traceback(
            "ValueError: The checkpoint you are trying to load has model type `qwen3` but Transformers does not recognize this architecture.",
            "transformers/a.py",
        )
        + report("2.5.1+cu124", "transformers==4.45.2", "tokenizers==0.20.3"),
        f"{PIP} transformers==4.51.3 tokenizers==0.21.4",
    ),
    "jaxlib-follows-jax": (
        lacks("jax.core.Shape", "blackjax/a.py") + pip_list(jax="0.6.0"),
        f"{PIP} jax==0.4.28 jaxlib==0.4.28",
    ),
    "jaxlib-follows-unknown-jax": (
        lacks("jax.core.Shape", "blackjax/a.py"),
        f'{PIP} "jax>=0.4,<0.4.29" "jaxlib>=0.4,<0.4.29"',
    ),
    "nearest-not-newest": (
        "ImportError: tokenizers>=0.13.3 is required for a normal functioning of this module, but found tokenizers==0.13.2.",
        f"{PIP} tokenizers==0.13.3",
    ),
    "no-way-back": (
        traceback(NUMPY_1, "cv2/a.py", site="/v/lib/python3.13/site-packages"),
        f"{PIP} --upgrade opencv-python",
    ),
    "triton-is-torchs": (
        traceback("ModuleNotFoundError: No module named 'triton.ops'", "app/a.py"),
        "not known to be safe",
    ),
    "torch-2.4.0": (
        traceback(
            rf'OSError: [WinError 126] The specified module could not be found. Error loading "{ON_WINDOWS}\torch\lib\fbgemm.dll" or one of its dependencies.',
            "torch/a.py",
            site=ON_WINDOWS,
        )
        + pip_list(torch="2.4.0+cu121", torchvision="0.19.0+cu121"),
        f"{PIP} torch==2.4.1+cu121 torchvision==0.19.1+cu121",
    ),
    "no-wheel": (
        NO_WHEEL.format("torch==2.1.2", "2.2.0, 2.2.1, 2.2.2"),
        f"Python 3.8 to 3.11. Or, if the project accepts another release, install torch 2.2.2:\n{PIP} torch==2.2.2",
    ),
    "no-wheel-of-another": (
        NO_WHEEL.format("onnxruntime-gpu==1.16.3", "1.17.0, 1.17.1"),
        f"{PIP} onnxruntime-gpu==1.17.1",
    ),
    "jax-without-cuda": (
        NO_JAX_GPU + pip_list(jax="0.6.2", jaxlib="0.6.2") + smi("570.86", "12.8"),
        f'{PIP} "jax[cuda12]==0.6.2"',
    ),
    "jax-on-windows": (NO_JAX_GPU + pip_list(jax="0.6.2", pywin32="308"), "WSL 2"),
    "deleted-release": (
        "It does not use my GPU.\n" + pip_list(**{"onnxruntime": "1.20.1", "onnxruntime-gpu": "1.20.1"}),
        f"{PIP} --force-reinstall --no-deps onnxruntime-gpu==1.20.2",
    ),
    "on-its-own-index": (
        "It does not use my GPU.\n" + pip_list(**{"paddlepaddle": "3.1.0", "paddlepaddle-gpu": "3.1.0"}),
        "the one that you need",
    ),
    # Libraries
    "several": (
        tried_by_tensorflow("libcudart.so.11.0", "libcudnn.so.8"),
        f'{PIP} "nvidia-cuda-runtime-cu11==11.*" "nvidia-cudnn-cu11==8.*"',
    ),
    "in-no-wheel": (
        tried_by_tensorflow("libcudart.so.11.0", "libcusolver.so.10"),
        "put their folders on LD_LIBRARY_PATH",
    ),
    "python-ignores-path": (
        traceback(
            "FileNotFoundError: Could not find module 'nvrtc64_120_0.dll' (or one of its dependencies).",
            "cupy/a.py",
            site=ON_WINDOWS,
        ),
        f'since Python ignores PATH:\n{PIP} "nvidia-cuda-nvrtc-cu12==12.*"',
    ),
    "release-shows-the-culprit": (
        not_found("libcudart.so.13") + report("2.11.0+cu128", "vllm==0.22.0"),
        "Install `vllm` in its build for CUDA 12.",
    ),
    "checkout": (
        traceback(
            "ImportError: /work/vllm/vllm/_C.abi3.so: undefined symbol: _ZN3c106Symbol14fromQualStringERKSs",
            "/work/vllm/vllm/a.py",
        ),
        f"checkout of `vllm`, delete the folder `build`, and rebuild it against your torch:\n{PIP} --no-deps --no-build-isolation -e .",
    ),
    # Builds
    "isolated": (
        isolated("flash-attn==2.7.4.post1") + pip_list(torch="2.6.0"),
        f"{PIP} --no-build-isolation flash-attn==2.7.4.post1",
    ),
    "isolated-stranger": (isolated("gptqmodel"), "Install torch first. Build `gptqmodel` in your own environment"),
    "glibc": (
        traceback(
            f"ImportError: /lib64/libc.so.6: version `GLIBC_2.32' not found (required by {SITE}/flash_attn_2_cuda.so)",
            "flash_attn/a.py",
        )
        + pip_list(flash_attn="2.8.3"),
        "$ FLASH_ATTENTION_FORCE_BUILD=TRUE python -m pip install",
    ),
    "never-compiled": (
        traceback("ModuleNotFoundError: No module named 'mmcv._ext'", "mmcv/ops/a.py") + pip_list(mmcv="2.1.0"),
        "$ MMCV_WITH_OPS=1",
    ),
    "ninja": ("RuntimeError: Ninja is required to load C++ extensions", f"{PIP} ninja"),
    "ninja-off-path": (
        "RuntimeError: Ninja is required to load C++ extensions\n" + pip_list(ninja="1.11.1"),
        "Activate",
    ),
    "colon": (
        "FileNotFoundError: [Errno 2] No such file or directory: ':/usr/local/cuda/bin/nvcc'",
        "$ export CUDA_HOME=/usr/local/cuda",
    ),
    "stub": (
        f"The build fails\n```\n/usr/bin/ld: cannot find -lcuda: No such file or directory\n```\n{TOOLKIT}",
        "$ export LIBRARY_PATH=/usr/local/cuda-12.6/lib64/stubs",
    ),
    "libdevice": (
        f"InternalError: libdevice not found at ./libdevice.10.bc\n\n{TOOLKIT}",
        "$ XLA_FLAGS=--xla_gpu_cuda_data_dir=/usr/local/cuda-12.6 python",
    ),
    "llama-cpp": (
        "The GPU is not used\n```\nwarning: not compiled with GPU offload support, --n-gpu-layers option will be ignored\n```"
        + pip_list(llama_cpp_python="0.3.16"),
        "$ CMAKE_ARGS=-DGGML_CUDA=on python -m pip install --force-reinstall --no-deps --no-cache-dir llama-cpp-python==0.3.16",
    ),
    # What is absent or unknown
    "torch-of-another-python": (
        without_torch(pip_has("torch==2.5.1+cu118")),
        "If your program needs the package `torch`",
    ),
    "required-torch": (
        without_torch(
            {"Package": "torchvision==0.20.1"},
            {"Requirement": "torch==2.5.1", "Of": "torchvision"},
            {"Not installed": "torch"},
            {"Import": "torchvision", "Package": "torchvision", "Through": "torchvision", "Error": NO_TORCH},
        ),
        f"{PIP} torch==2.5.1",
    ),
    "blackwell-without-a-framework": (
        "GPU: NVIDIA GeForce RTX 5090\n\nRuntimeError: CUDA error: no kernel image is available for execution on the device",
        "CUDA 12.8 or later",
    ),
    "binary-that-needs-a-newer-glibc": (
        f"ImportError: /lib/libc.so.6: version `GLIBC_2.32' not found (required by {SITE}/flash_attn/_C.so)",
        "$ FLASH_ATTENTION_FORCE_BUILD=TRUE python -m pip install",
    ),
}


@pytest.mark.parametrize(("issue", "piece"), ADVICE.values(), ids=ADVICE)
def test_the_advice(issue, piece):
    advice = advice_on(issue)
    assert piece in advice
    assert ("\n$ " in advice) == ("$ " in piece)


ASKS_FOR_A_REPORT = {
    "cpu-build-without-a-report": (NO_CUDA, True),
    "companion-without-a-report": (NMS, True),
    "report-is-there": (NO_CUDA + report("2.8.0+cpu"), False),
    "ninja-is-missing": (ADVICE["ninja"][0], False),
    "checkout-needs-a-rebuild": (ADVICE["checkout"][0], False),
}


@pytest.mark.parametrize(("issue", "asks"), ASKS_FOR_A_REPORT.values(), ids=ASKS_FOR_A_REPORT)
def test_a_report_is_asked_for_only_where_it_would_change_the_plan(issue, asks):
    assert ("For an exact fix" in judge(issue).comment) == asks


def test_on_windows_a_torch_without_a_label_is_the_general_indexs():
    advice = advice_on(NMS + pip_list(torch="2.7.1", torchvision="0.21.0", pywin32="308"))
    assert advice.endswith(f"{PIP} torchvision==0.22.1")


def own_rule(error):
    return load_config(f"known-bad: [{{id: old-wheel, error: {error}, message: Keep NumPy 2 and upgrade us.}}]")


def test_a_projects_rule_for_the_error_replaces_the_built_in_fix():
    verdict = judge(traceback(NUMPY_1, "cv2/a.py"), own_rule("compiled using NumPy 1.x"))
    assert [finding.cause for finding in verdict.suspected] == ["old-wheel", "numpy-abi-mismatch"]
    assert ("Keep NumPy 2" in verdict.comment, "numpy<2" in verdict.comment, "exact fix" in verdict.comment) == (
        True,
        False,
        False,
    )


def test_a_projects_rule_for_another_line_leaves_the_built_in_fix():
    issue = "It fails\n\n```\nINFO the cache is stale\n" + traceback(NUMPY_1, "cv2/a.py")[5:]
    assert "numpy<2" in judge(issue, own_rule("the cache is stale")).comment


def test_no_plan_leaves_a_supported_range():
    issue = NMS + report("2.7.1+cu126", "torchvision==0.21.0", "torchaudio==2.6.0")
    config = load_config("supported: [{id: recent, versions: {torch: '>=2.7'}, message: Upgrade.}]")
    assert "torch==2.6.0" in advice_on(issue)
    assert "torch==" not in advice_on(issue, config=config)
