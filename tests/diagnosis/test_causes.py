"""Every cause: texts that trigger it, each with a piece of the fix that it must get, and look-alikes that must not."""

import pytest

from envtriage.diagnosis import CAUSES
from tests.support.reports import (
    SITE,
    diagnosed,
    frontend_report,
    sample,
    smi,
    suspected,
    tensorflow_form,
    torch_report,
)

WINDOWS = "Microsoft Windows 11 Pro"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
NO_GPUS = "RuntimeError: No CUDA GPUs are available\n"
UNRELATED = "KeyError: 'lm_head.weight'\n"
ARCH_WARNING = (
    "UserWarning:\nGPU with CUDA capability sm_{} is not compatible with the current PyTorch installation.\n"
    "The current PyTorch install supports CUDA capabilities sm_50 sm_60 sm_70 sm_80 sm_86 sm_90.\n"
)
DLERROR = "2022-05-01 10:00:00.1: W tensorflow/dso_loader.cc:64] Could not load dynamic library '{0}'; dlerror: {0}: cannot open shared object file\n"
CONFLICT = "Found two conflicting CUDA versions:\nV{} in '/usr/local/cuda/include' and\nV{} in '/usr/include'"
NO_TRITON_KEY = "ImportError: cannot import name 'triton_key' from 'triton.compiler.compiler'\n"
SIZE_CHANGED = "ValueError: numpy.dtype size changed, may indicate binary incompatibility. Expected {} from C header, got {} from PyObject"
ROCM = {
    "torch": "2.6.0+rocm6.2",
    "cuda": "N/A",
    "rocm": "6.2.41133",
    "gpu": "AMD Instinct MI300X",
    "driver": "Could not collect",
}
CPU_TORCH = {"torch": "2.7.1+cpu", "cuda": "None", "available": False}
WHEEL = f"LOADED {SITE}/nvidia/cudnn/lib/"

TRIGGERS = {
    "cudnn-runtime-mismatch": [
        (sample("cudnn-cudnn-downgraded.txt"), "--force-reinstall --no-deps nvidia-cudnn-cu13==9.24.0.43"),
        ("Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 9.8.0.", "cuDNN 9.8 or later"),
        ("Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 8.9.6.", "8.9 or a later 8.x"),
        (
            "Loaded runtime CuDNN library: 7102 (compatibility version 7100) but source was compiled with 7004",
            "exactly",
        ),
        ("RuntimeError: cuDNN version incompatibility: PyTorch was compiled  aga", "env -u LD_LIBRARY_PATH"),
        (frontend_report(loaded="9.26.0"), "frontend searches LD_LIBRARY_PATH"),
        ("PyTorch built with:\n  - CuDNN 8.0.5\n    - Built with CuDNN 8.3.2\n", "env -u LD_LIBRARY_PATH"),
        ("RuntimeError: cuDNN version mismatch: PyTorch was compiled against 7102 but linked against 7005", "env -u"),
    ],
    "multiple-copies-loaded": [
        (frontend_report("libcublas:", "LOADED /opt/a/lib/ [v13.0.2]", "LOADED /opt/b/lib/ [v13.1.1]"), "Remove one"),
        ("RuntimeError: Multiple libcudart libraries found: libcudart.so.11.0 and libcudart.so.12", "one CUDA major"),
    ],
    "mixed-sublibraries": [
        (sample("collector/mixed-folder.md"), "--force-reinstall --no-deps nvidia-cudnn-cu13==9.24.0.43"),
        ("RuntimeError: cuDNN error: CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH", "env -u LD_LIBRARY_PATH"),
        (
            "Could not load library libcudnn_ops_train.so.8. Error: /opt/libcudnn_ops_train.so.8: undefined symbol: _ZN5cudnn3ops4initEv",
            "one cuDNN",
        ),
        (
            r'OSError: [WinError 127] The specified procedure could not be found. Error loading "C:\v\torch\lib\cudnn_cnn64_9.dll" or one of its dependencies.',
            "one cuDNN on PATH",
        ),
    ],
    "shadowed-library": [
        (sample("cudnn-old-cudnn-on-path.txt"), "env -u LD_LIBRARY_PATH python"),
        (sample("collector/old-nccl-preloaded.md"), "env -u LD_PRELOAD python"),
        (
            frontend_report(
                "libcudnn:",
                WHEEL,
                "LOADED /opt/old lib/",
                variables=["LD_LIBRARY_PATH : /opt/my driver:/opt/old lib/:~/lib"],
            ),
            "LD_LIBRARY_PATH='/opt/my driver':~/lib python",
        ),
        (f"ImportError: {SITE}/torch/lib/libtorch_python.so: undefined symbol: _ZN2at4impl5resetEv", "libtorch"),
    ],
    "missing-library": [
        (sample("cudnn-cudnn-removed.txt"), "nvidia-cudnn-cu13==9.24.0.43"),
        ("ImportError: libcudart.so.13: cannot open shared object file" + torch_report(), "its build for CUDA 12"),
        ("OSError: libcublas.so.12: cannot open shared object file", "pip install nvidia-cublas-cu12"),
        (
            "Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so.9.1, libcudnn_ops.so.9, libcudnn_ops.so}"
            + torch_report(),
            '"nvidia-cudnn-cu12==9.*"',
        ),
        ("Could not load dynamic library 'libcudart.so.11.0'" + tensorflow_form(), "CUDA 11.8 and cuDNN 8.6"),
        ("It keeps looking for libnvrtc.so.11.2." + torch_report(), "its build for CUDA 12"),
        ("My GPU is not detected.\n" + DLERROR.format("libcudnn.so.8") + tensorflow_form(), "CUDA 11.8 and cuDNN 8.6"),
        (
            "W gpu_device.cc:2251] Cannot dlopen some GPU libraries." + tensorflow_form("2.16.1"),
            '"tensorflow[and-cuda]==2.16.1"',
        ),
        ("ImportError: libcuda.so.1: cannot open shared object file" + smi("550.54.15", "12.4"), "GPU access"),
        ("Failed to create CUDAExecutionProvider. Require cuDNN 9.* and CUDA 12.*", "CUDA `12` and cuDNN `9`"),
        (
            "OSError: libcudnn.so.8: cannot open shared object file"
            + torch_report(packages=["nvidia-cudnn-cu12==9.5.1.17"]),
            "built for cuDNN 9",
        ),
        (
            "ImportError: libcudart.so.13: cannot open shared object file" + smi("570.86.15", "12.8"),
            "driver stops at CUDA 12",
        ),
    ],
    "cuda-library-skew": [
        (
            "ImportError: libcusparse.so.12: undefined symbol: __nvJitLinkGetErrorLogSize_12_9, version libnvJitLink.so.12",
            "env -u LD_LIBRARY_PATH",
        ),
        (
            "ImportError: libtorch_cuda.so: undefined symbol: ncclCommWindowRegister\nLD_LIBRARY_PATH=/usr/local/nvidia/lib64:/usr/local/cuda/lib64",
            "LD_LIBRARY_PATH=/usr/local/nvidia/lib64 python",
        ),
        ("RuntimeError: Outdated cuBLAS installation found.", "system copy"),
        (
            "libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1\nexport LD_LIBRARY_PATH=/usr/local/cuda/lib64:/opt/amazon/efa/lib:$LD_LIBRARY_PATH",
            "LD_LIBRARY_PATH=/opt/amazon/efa/lib python",
        ),
    ],
    "driver-too-old": [
        (
            torch_report("2.12.1+cu130", "13.0", False, driver="550.90.07"),
            "torch==2.12.1 --index-url https://download.pytorch.org/whl/cu126",
        ),
        (
            torch_report("2.16.0+cu132", "13.2", False, driver="570.86.15"),
            "torch==2.14.1 --index-url https://download.pytorch.org/whl/cu126",
        ),
        (
            torch_report("2.4.1+cu121", "12.1", False, driver="470.82.01", packages=["torchvision==0.19.1"]),
            "torch==2.4.1 torchvision --index-url https://download.pytorch.org/whl/cu118",
        ),
        (torch_report(available=False, driver="526.98", system=WINDOWS), "527.41"),
        (
            "CUDA error: the provided PTX was compiled with an unsupported toolchain."
            + torch_report("2.8.0+cu128", "12.8", driver="535.86.10"),
            "driver to 570",
        ),
        (
            "RuntimeError: Triton Error [CUDA]: device kernel image is invalid" + smi("470.82.01", "11.4"),
            "TRITON_PTXAS_PATH",
        ),
        ("ImportError: ops.so: undefined symbol: cuGreenCtxStreamCreate" + smi("550.54.15", "12.4"), "driver to 555"),
        ("nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.8, please update", "driver to 570"),
        (
            "CUDA driver version is insufficient for CUDA runtime version"
            + tensorflow_form("2.16.1", "n/a")
            + smi("510.47.03", "11.6"),
            "525.60.13",
        ),
    ],
    "driver-library-mismatch": [
        ("Failed to initialize NVML: Driver/library version mismatch", "reboot"),
        (
            "Error 803: system has unsupported display driver / cuda driver combination\nLD_LIBRARY_PATH=/usr/local/cuda/compat:/opt/x",
            "LD_LIBRARY_PATH=/opt/x python",
        ),
    ],
    "stub-driver": [
        (sample("collector/stub-driver.md"), "env -u LD_LIBRARY_PATH"),
        (
            "CUDA driver is a stub library\nLD_LIBRARY_PATH=/usr/local/cuda/lib64/stubs:/opt/x",
            "LD_LIBRARY_PATH=/opt/x python",
        ),
        ("ImportError: launcher.so: undefined symbol: cuLaunchKernel", "LD_DEBUG=libs"),
        ("E cuda_driver.cc:271] failed call to cuInit: UNKNOWN ERROR (34)", "LD_DEBUG=libs"),
    ],
    "gpu-hidden": [
        (NO_GPUS + torch_report(available=False, variables=["CUDA_VISIBLE_DEVICES="]), "env -u CUDA_VISIBLE_DEVICES"),
        (
            torch_report(available=False, system=WINDOWS, variables=["CUDA_VISIBLE_DEVICES=1"]),
            "Remove-Item Env:CUDA_VISIBLE_DEVICES",
        ),
        ('os.environ["CUDA_VISIBLE_DEVICES"] = "3"\n' + NO_GPUS, "env -u CUDA_VISIBLE_DEVICES"),
        (NO_GPUS + "NVIDIA_VISIBLE_DEVICES=none", "--gpus all"),
    ],
    "unsupported-gpu-arch": [
        (
            torch_report(gpu="NVIDIA GeForce RTX 5070 Ti", driver="575.57.08"),
            "torch==2.7.1 --index-url https://download.pytorch.org/whl/cu128",
        ),
        (
            torch_report("2.13.0+cu130", "13.0", gpu="Tesla V100-SXM2-16GB", driver="580.95.05"),
            "torch==2.13.0 --index-url https://download.pytorch.org/whl/cu126",
        ),
        (
            torch_report("2.15.0+cu132", "13.2", gpu="NVIDIA GeForce GTX 1080 Ti", driver="580.95.05"),
            "torch==2.14.1 --index-url https://download.pytorch.org/whl/cu126",
        ),
        (ARCH_WARNING.format(120), "whl/cu128"),
        (NO_KERNEL + torch_report(gpu="Tesla T4"), 'TORCH_CUDA_ARCH_LIST="7.5"'),
        ("RuntimeError: HIP error: invalid device function" + torch_report(**ROCM), "PYTORCH_ROCM_ARCH"),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_89'", "CUDA 11.8 or later"),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_61'", "dropped sm_61"),
        (
            "RuntimeError: cuDNN version 91300 is not compatible with devices with SM < 7.5",
            "nvidia-cudnn-cu12==9.10.2.21",
        ),
        ("CUDNN_STATUS_EXECUTION_FAILED" + tensorflow_form("2.2.0", "10.1", "RTX 4070"), "CUDA 11.8"),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_103a'", "CUDA 12.9 or later"),
        (
            "RuntimeError: cuDNN version 91900 is not compatible with devices with SM < 7.5\ntorch 2.11.0",
            "torch==2.11.0 --index-url https://download.pytorch.org/whl/cu126",
        ),
        (ARCH_WARNING.format(120) + "Python 3.9", "torch==2.8.0 "),
        ("rocBLAS error: Cannot read TensileLibrary.dat: No such file for GPU arch : gfx1151", "PYTORCH_ROCM_ARCH"),
        (NO_KERNEL + "cupy 13.0.0", "compile it for that"),
    ],
    "cpu-only-build": [
        (
            torch_report(**CPU_TORCH, driver="576.02", system=WINDOWS),
            "torch==2.7.1 --index-url https://download.pytorch.org/whl/cu128",
        ),
        ("AssertionError: Torch not compiled with CUDA enabled", "install page"),
        ("OSError: libtorch_cuda.so: cannot open shared object file" + smi("550.54.15", "12.4"), "whl/cu126"),
        (sample("paddle-cpu-build.md"), "pip install paddlepaddle-gpu"),
        ("An NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed.", '"jax[cuda12]"'),
        ("TensorFlow does not detect my GPU" + tensorflow_form("2.15.0", system="Windows 11"), '"tensorflow<2.11"'),
        ("The GPU is not used. I have torch 2.7.1+cpu." + smi("560.35.05", "12.6"), "whl/cu126"),
        ("CUDA is not available.\n>>> torch.__version__\n'2.7.1+cpu'", "install page"),
        (
            "NotImplementedError: Could not run 'torchvision::nms' with arguments from the 'CUDA' backend."
            + torch_report(),
            "torchvision==0.22.1 --index-url https://download.pytorch.org/whl/cu126",
        ),
        (
            "Windows 11\nAn NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed.",
            "WSL 2",
        ),
    ],
    "toolkit-mismatch": [
        (
            "The detected CUDA version (13.0) mismatches the version that was used to compile\nPyTorch (12.8).",
            "export CUDA_HOME=/usr/local/cuda-12.8",
        ),
        (
            "The detected CUDA version (11.8) mismatches the version that was used to compile PyTorch (12.6)."
            + torch_report(system=WINDOWS),
            r"CUDA\v12.6'",
        ),
        ("3 errors detected in the compilation of ops.cu" + torch_report(nvcc="11.5.119"), "cuda-12.6"),
        ("#error -- unsupported GNU version! gcc versions later than 12 are not supported!", "CXX=g++-12"),
        ("ptxas k.ptx, line 5; fatal : Unsupported .version 8.7; current version is '8.5'", "which -a nvcc ptxas"),
        (
            "RuntimeError: Cuda extensions are being compiled with a version of Cuda that does not match the version used to compile Pytorch binaries.  Pytorch binaries were compiled with Cuda 12.1.",
            "cuda-12.1",
        ),
        (
            "RuntimeError: FlashAttention is only supported on CUDA 11.7 and above." + torch_report(nvcc="11.5.119"),
            "cuda-12.6",
        ),
    ],
    "multiple-toolkits": [
        (
            "ninja: build stopped: subcommand failed.\n" + sample("collector/two-toolkits.md"),
            "export CUDA_HOME=~/opt/cuda-13",
        ),
        ("The build fails." + tensorflow_form(cuda="11.2 and 12.3"), "which -a nvcc"),
        (
            'error: #error "CUDA compiler and CUDA toolkit headers are incompatible, please check your include paths"',
            "which -a nvcc",
        ),
        (CONFLICT.format("12.1.105", "11.5.119"), "which -a nvcc"),
    ],
    "bindings-mismatch": [
        (sample("bindings-13-driver-12.md"), '"cuda-bindings==12.*"'),
        ("ImportError: cannot import name 'nvrtc' from 'cuda' (unknown location)", '"cuda-python<13"'),
        ("ModuleNotFoundError: No module named 'cuda.bindings'\ncuda-python 12.4.0", '"cuda-python>=12.6.1,<13"'),
    ],
    "mixed-cuda-builds": [
        (
            torch_report(packages=["torchvision==0.22.1+cu118"]),
            "torchvision==0.22.1 --index-url https://download.pytorch.org/whl/cu126",
        ),
        (
            "RuntimeError: Detected that PyTorch and TorchAudio were compiled with different CUDA versions. PyTorch has CUDA version 13.2 whereas TorchAudio has CUDA version 13.0.",
            "whl/cu132",
        ),
        (
            "Could not find the bitsandbytes CUDA binary at PosixPath('/v/libbitsandbytes_cuda128.so')",
            "--upgrade bitsandbytes",
        ),
    ],
    "companion-mismatch": [
        (sample("torch-old-torchvision-bare.txt"), "--no-deps torchvision==0.29."),
        (
            torch_report(packages=["torch==2.7.1+cu126", "torchaudio==2.5.1"]),
            "torchaudio==2.7.1 --index-url https://download.pytorch.org/whl/cu126",
        ),
        (
            "ImportError: /v/vllm/_C.abi3.so: undefined symbol: _ZN5torch3jit5parseEv"
            + torch_report(variables=["vLLM Version: 0.8.5"]),
            "torch==2.6.0 vllm==0.8.5",
        ),
        (
            "WARNING[XFORMERS]: xFormers was built for:\n    PyTorch 2.3.0+cu121 with CUDA 1201 (you have 2.4.1+cu121)",
            "xformers==0.0.28.post1",
        ),
        ("jax 0.5.3\njaxlib 0.5.3\njax-cuda12-plugin 0.6.0\n", '"jax[cuda12]"'),
        (
            "RuntimeError: flashinfer-cubin version (0.5.3) does not match flashinfer version (0.6.1).",
            "flashinfer-cubin==0.6.1",
        ),
        (NO_TRITON_KEY + torch_report(packages=["triton==3.5.0"]), '"triton==3.3.*"'),
        (
            "RuntimeError: Mismatched PJRT plugin PJRT API version (0.70) and framework PJRT API version 0.54",
            "belong together",
        ),
    ],
    "extension-abi-mismatch": [
        (
            f"ImportError: {SITE}/flash_attn_2_cuda.so: undefined symbol: _ZNK3c106SymInt6sym_neERKS0_",
            "--no-build-isolation --no-cache-dir flash-attn",
        ),
        ("NotFoundError: /v/_ops.so: undefined symbol: _ZN10tensorflow8OpKernel4nameEv", "your tensorflow"),
        ("ImportError: dlopen(/Users/u/_C.so): Symbol not found: __ZN2at4_ops3add4callEv", "your torch"),
        (
            "ImportError: DLL load failed while importing flash_attn_2_cuda: The specified procedure could not be found.",
            "your torch",
        ),
        (
            "WARNING Failed to import from vllm._C with ImportError('_C.so: undefined symbol: _ZN5torch3jit5parseEv')\nAttributeError: '_OpNamespace' '_C' object has no attribute 'rms_norm'",
            "your torch",
        ),
        (
            "tensorflow.python.framework.errors_impl.NotFoundError: /v/_text_ops.so: undefined symbol: _ZN4absl12lts_202308026StatusC1Ev",
            "your tensorflow",
        ),
    ],
    "numpy-abi-mismatch": [
        (
            "RuntimeError: Numpy is not available" + torch_report("2.2.2+cu121", "12.1", packages=["numpy==2.1.0"]),
            '"numpy<2"',
        ),
        ("ValueError: numpy.dtype size changed, may indicate binary incompatibility.", '"numpy<2"'),
        ("RuntimeError: module compiled against API version 0x10 but this version of numpy is 0xe", "--upgrade numpy"),
        (SIZE_CHANGED.format(96, 88), '"numpy<2"'),
        (SIZE_CHANGED.format(88, 80), "--upgrade numpy"),
    ],
    "pin-violation": [
        ("mylib 1.2.0 requires torch<2.6,>=2.4, but you have torch 2.7.0 which is incompatible.", '"torch<2.6,>=2.4"'),
        ("AttributeError: module 'numpy' has no attribute 'object'.", '"numpy<1.24"'),
        ("AttributeError: `np.Inf` was removed in the NumPy 2.0 release.", '"numpy<2"'),
        ("TypeError: Descriptors cannot be created directly.", '"protobuf<3.21"'),
        (
            "ImportError: cannot import name 'cached_download' from 'huggingface_hub' (/v/x.py)",
            '"huggingface-hub<0.26"',
        ),
        (
            "AssertionError: MMCV==2.2.0 is used but incompatible. Please install mmcv>=2.0.0rc4, <2.2.0.",
            '"mmcv>=2.0.0rc4,<2.2.0"',
        ),
        ("ImportError: libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent", 'conda install "mkl<2024.1"'),
        ("ImportError: Numba needs NumPy 2.2 or less. Got NumPy 2.3.", '"numpy<2.3"'),
    ],
    "duplicate-install": [
        (sample("cudnn-cu12-over-cu13.txt"), "install --no-deps nvidia-cudnn-cu13==9.24.0.43"),
        ("It does not use my GPU.\nonnxruntime 1.20.1\nonnxruntime-gpu 1.20.1\n", "install --no-deps onnxruntime-gpu"),
        (
            "multiple CuPy packages are installed\nin your environment:\n\n  cupy-cuda11x, cupy-cuda12x",
            "uninstall -y cupy-cuda11x cupy-cuda12x",
        ),
    ],
    "stale-package-metadata": [
        (
            sample("cudnn-healthy.txt").replace("cudnn-frontend              : 1.35.1", "cudnn-frontend : 1.30.0"),
            "--no-deps nvidia-cudnn-frontend==1.35.1",
        ),
        ("numpy-1.26.4.dist-info  numpy-2.1.0.dist-info", "numpy==2.1.0"),
    ],
    "shadowed-package": [
        (sample("collector/import-hangs.md"), "env -u PYTHONPATH"),
        (sample("collector/local-torch.md"), "/project/my_torch.py"),
        (
            "File \"/srv/app/torch.py\", line 1\nAttributeError: partially initialized module 'torch' has no attribute 'rand'",
            "rename",
        ),
        (
            "File \"/srv/vllm/vllm/platforms/cuda.py\", line 15\nModuleNotFoundError: No module named 'vllm._C'",
            "another folder",
        ),
        (
            "ImportError: It appears that PyTorch has loaded the `torch/_C` folder of the PyTorch repository",
            "another folder",
        ),
        (
            "ImportError: cannot import name 'LLM' from partially initialized module 'vllm' (most likely due to a circular import) (/srv/vllm.py)",
            "rename",
        ),
    ],
    "system-runtime-too-old": [
        (
            "ImportError: /lib64/libc.so.6: version `GLIBC_2.38' not found (required by x.so)" + torch_report(),
            "newer system",
        ),
        ("ImportError: /opt/conda/lib/libstdc++.so.6: version `GLIBCXX_3.4.32' not found", "libstdcxx-ng"),
    ],
}

LOOK_ALIKES = {
    "cudnn-runtime-mismatch": [
        sample("torch-system-cudnn-is-not-loaded.md"),
        "PyTorch built with:\n  - CuDNN 90.1  (built against CUDA 12.4)\n    - Built with CuDNN 9.0\n",
        "PyTorch built with:\n  - CuDNN 8.9.2\n    - Built with CuDNN 8.9.7\n",
        "The installed Paddle is compiled with CUDNN 8.9, but CUDNN version in your machine is 8.9, which may cause serious incompatible bug.",
    ],
    "multiple-copies-loaded": [
        frontend_report("libcudart:", "LOADED /opt/cuda-12.8/lib64/", "LOADED /opt/cuda-13.0/lib64/"),
        frontend_report("libcudnn:", WHEEL, f"LOADED {SITE}/ctranslate2.libs/"),
    ],
    "mixed-sublibraries": [sample("collector/unused-copy.md"), sample("collector/linked-copy.md")],
    "shadowed-library": [
        torch_report(variables=["LD_LIBRARY_PATH=/usr/local/cuda/lib64"]),
        frontend_report(
            "libcudnn:",
            "LOADED /opt/cudnn/lib/",
            f"on disk {SITE}/nvidia/cudnn/lib/",
            variables=["LD_LIBRARY_PATH : /opt/cudnn/lib"],
        ),
        "ImportError: /src/pytorch/torch/lib/libtorch_python.so: undefined symbol: _ZN2at4impl5resetEv",
    ],
    "missing-library": [
        DLERROR.format("libcudart.so.11.0") + UNRELATED,
        "My GPU is not detected.\n" + DLERROR.format("libnvinfer.so.7"),
        "ImportError: libcuda.so.1: cannot open shared object file"
        + torch_report(available=False, gpu=None, driver="No CUDA"),
        "ImportError: libGL.so.1: cannot open shared object file",
        "ImportError: libcudart.so.12: cannot open shared object file" + torch_report(**ROCM),
        "It is looking for libcudart.so.12 in an odd order." + torch_report(),
    ],
    "cuda-library-skew": [
        torch_report(
            packages=["nvidia-cufft-cu12==11.3.0.4", "nvidia-curand-cu12==10.3.7.77", "nvidia-nvjitlink-cu12==12.9.86"]
        ),
        "ImportError: x.so: undefined symbol: cuda_helper_init",
        "ImportError: /v/add.cpython-312.so: undefined symbol: cudaAddKernelLauncher",
        "ImportError: /v/mine.so: undefined symbol: cublasCreate_v2",
        "ld.lld: error: undefined symbol: cudaMalloc",
    ],
    "driver-too-old": [
        torch_report("2.8.0+cu128", "12.8", driver="525.105.17"),
        torch_report("2.8.0+cu128", "12.8", False, driver="535.86.10"),
        torch_report("2.12.1+cu130", "13.0", True, driver="550.90.07"),
        torch_report("2.12.1+cu130", "13.0", False, driver="Could not collect"),
        torch_report("2.12.1+cu130", "13.0", False, driver="535.86.10") + smi("535.86.10", "13.0"),
        torch_report("3.0.0+cu140", "14.0", False, driver="620.10.01"),
        UNRELATED + torch_report("2.12.1+cu130", "13.0", False, driver="550.90.07"),
        "CUDA driver version is insufficient for CUDA runtime version" + tensorflow_form() + smi("535.86.10", "12.2"),
        "ImportError: x.so: undefined symbol: cuTensorMapEncodeTiled" + smi("550.54.15", "12.4"),
    ],
    "driver-library-mismatch": ["| NVIDIA-SMI 535.104.12   Driver Version: 537.42   CUDA Version: 12.2 |"],
    "stub-driver": [
        "g++ a.o -L/usr/local/cuda/lib64/stubs -lcuda\n" + UNRELATED,
        "ImportError: /v/mine.so: undefined symbol: cuLaunchKernel" + torch_report(),
    ],
    "gpu-hidden": [
        NO_GPUS + torch_report(available=False, variables=["CUDA_VISIBLE_DEVICES=0"]),
        torch_report(available=False, variables=["CUDA_VISIBLE_DEVICES=-1"]),
        NO_GPUS + torch_report(variables=["NVIDIA_VISIBLE_DEVICES=void"]),
        "CUDA_VISIBLE_DEVICES=4,5,6,7 python serve.py\n" + NO_GPUS,
    ],
    "unsupported-gpu-arch": [
        torch_report(gpu="NVIDIA GeForce RTX 4090"),
        torch_report("2.9.0a0+git1234567", gpu="NVIDIA B200"),
        torch_report(gpu="NVIDIA GeForce RTX 5090", system="Ubuntu 24.04 (aarch64)"),
        torch_report("2.13.0+cu130", "13.0", gpu="Quadro P400\nGPU 1: NVIDIA RTX A6000", driver="580.95.05"),
        ARCH_WARNING.format(75),
        ARCH_WARNING.format(120) + UNRELATED,
        "Found GPU0 NVIDIA GB10 which is of cuda capability 12.1.\nMinimum and Maximum cuda capability supported by this version of PyTorch is\n(8.0) - (12.0)",
        "RuntimeError: CUDA error: invalid device function",
    ],
    "cpu-only-build": [
        torch_report(**CPU_TORCH, gpu=None, driver="No CUDA"),
        "I run this on the CPU." + torch_report(**CPU_TORCH),
        "It crashes when CUDA is not available." + torch_report(**CPU_TORCH, gpu=None, driver="No CUDA"),
        "AssertionError: Torch not compiled with CUDA enabled"
        + torch_report(**CPU_TORCH, gpu=None, driver="No CUDA", system="macOS 15.1 (arm64)"),
        "torch 2.7.1\n" + smi("560.35.05", "12.6"),
        "TensorFlow does not detect my GPU" + tensorflow_form("2.15.0", system="Windows 11, WSL2"),
        "The GPU is not used with torch 2.7.1+cpu, nor with torch 2.7.1+cu126.",
        "The GPU is not used, unlike torch 2.6.0+cpu there." + torch_report(),
    ],
    "toolkit-mismatch": [
        torch_report(nvcc="11.5.119"),
        "ninja: build stopped: subcommand failed." + torch_report(nvcc="11.5.119"),
        "The detected CUDA version (12.2) has a minor version mismatch with the version that was used to compile PyTorch (12.1).",
    ],
    "multiple-toolkits": [
        sample("collector/two-toolkits.md"),
        "The build fails with CUDA 11.8 and with CUDA 12.1.",
        "The build fails." + tensorflow_form(cuda="tried 11.2 and 12.3"),
        CONFLICT.format("12.1.105", "12.1.66"),
    ],
    "bindings-mismatch": [
        sample("collector/bindings-12.md"),
        UNRELATED + "cuda-bindings 13.0.1\n" + smi("570.86.15", "12.8"),
    ],
    "mixed-cuda-builds": [
        torch_report(packages=["torchvision==0.22.1+cu128"]),
        torch_report(packages=["nvidia-cublas-cu12==12.6.4.1", "nvidia-cublas==13.1.0.3"]),
    ],
    "companion-mismatch": [
        torch_report(
            "2.16.0+cu132",
            "13.2",
            driver="595.45.04",
            packages=["torchvision==0.29.1", "torchaudio==2.11.1", "xformers==0.0.35"],
        ),
        torch_report("2.8.0.dev20250601+cu126", packages=["torchvision==0.22.1"]),
        torch_report(packages=["torchaudio==2.7.0"]),
        torch_report(packages=["vllm==0.8.5"]),
        torch_report(variables=["vLLM Version: 0.8.5"]),
        torch_report(packages=["torchvision==0.99.0"]),
        "My requirements.txt:\ntorch==2.7.1\ntorchvision==0.19.0\n",
        "Convolution gives wrong results." + torch_report(packages=["torchaudio==2.5.1"]),
        "import torch\nx = torch.ones(2)\nprint(x)" + torch_report(packages=["torchaudio==2.5.1"]),
        NO_TRITON_KEY + torch_report("2.8.0a0+git1234567"),
    ],
    "extension-abi-mismatch": [
        "UserWarning: Failed to load image Python extension: image.so: undefined symbol: _ZN3c104cuda4initEv",
        "WARNING Failed to import from vllm._C with ImportError('_C.so: undefined symbol: _ZN5torch3jit5parseEv')\n"
        + UNRELATED,
        "ld.lld: error: undefined symbol: _ZN3c105ErrorC2Ev",
    ],
    "numpy-abi-mismatch": [
        "RuntimeError: Numpy is not available" + torch_report(packages=["numpy==2.1.0"]),
        "RuntimeWarning: numpy.dtype size changed, may indicate binary incompatibility. Expected 96, got 88",
    ],
    "pin-violation": [
        "gcsfs 2024.6.1 requires fsspec==2024.6.1, but you have fsspec 2024.9.0 which is incompatible.",
        "AttributeError: module 'numpy' has no attribute 'arrray'",
        "AttributeError: module 'torch.library' has no attribute 'register_fake'" + torch_report(),
    ],
    "duplicate-install": [
        sample("collector/cu12-same-version.md"),
        "onnxruntime 1.20.1\nonnxruntime-gpu 1.20.1\n" + UNRELATED,
        "I cannot import my model.\nonnxruntime 1.20.1\nonnxruntime-gpu 1.20.1\n",
    ],
    "stale-package-metadata": [torch_report(packages=["torch==2.7.1"]), torch_report(packages=["torch==2.4.0"])],
    "shadowed-package": [
        "WARNING Failed to import from vllm._C with ModuleNotFoundError(\"No module named 'vllm._C'\")"
        + torch_report(),
        f"File \"{SITE}/torch/x.py\", line 1\nAttributeError: partially initialized module 'torch' has no attribute 'fx'",
    ],
    "system-runtime-too-old": [torch_report().replace("2.35", "2.17")],
}


def numbered(table):
    return [
        pytest.param(cause, case, id=f"{cause}-{number}")
        for cause, cases in table.items()
        for number, case in enumerate(cases)
    ]


def test_every_cause_is_covered():
    assert set(TRIGGERS) == set(LOOK_ALIKES) == set(CAUSES)
    assert len(CAUSES) == 24


@pytest.mark.parametrize(("cause", "case"), numbered(TRIGGERS))
def test_trigger_leads_with_its_cause_and_fix(cause, case):
    text, fix = case
    assert suspected(text) == [cause]
    lead = diagnosed(text).findings[0]
    assert fix in "\n".join([lead.fix.text, *lead.fix.commands])
    assert lead.fix.text.endswith(":") == bool(lead.fix.commands)
    assert lead.evidence
    for item in lead.evidence:
        assert item.text in text.split("\n")[item.line - 1]


@pytest.mark.parametrize(("cause", "text"), numbered(LOOK_ALIKES))
def test_look_alike_raises_no_alarm(cause, text):
    assert suspected(text) == []
