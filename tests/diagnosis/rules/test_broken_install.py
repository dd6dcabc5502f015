import pytest

from tests.support.causes import UNRELATED, assert_leads
from tests.support.collected import collected
from tests.support.reports import SITE, diagnosed, suspected
from tests.support.tracebacks import traceback

TORCH = {"Package": "torch==2.5.1", "Folder": SITE}
NO_BINDINGS = "ImportError: cannot import name 'cudart' from 'cuda' (unknown location)"
NO_TENSOR = "AttributeError: module 'torch' has no attribute 'Tensor'"
NO_COMPILE = "AttributeError: module 'torch' has no attribute 'compile'"
NO_BASE = "AttributeError: module 'torch._C' has no attribute 'OddStorageBase'"
NO_FILE = "cannot open shared object file: No such file or directory"
LIBRARY = f"{SITE}/torch/lib/libtorch_cuda.so"


def damaged(file, fault, package="torch"):
    return {"Damaged": package, "File": file, "Fault": fault}


def failed_import(error, last=f"{SITE}/torch/__init__.py"):
    return {"Import": "torch", "Package": "torch", "Through": "torch", "Last file": last, "Error": error}


def failed_run(error):
    return {"Error": error, "Process": "run"}


TRIGGERS = {
    "truncated": (collected(failed_import("crashed: SIGBUS"), TORCH, damaged(LIBRARY, "wrong-size")), "torch==2.5.1"),
    "truncated-dependency": (
        collected(
            failed_import("crashed: SIGBUS"),
            {"Package": "torch==2.5.1, nvidia-nccl-cu12==2.21.5"},
            {"Requirement": "nvidia-nccl-cu12==2.21.5", "Of": "torch"},
            damaged(f"{SITE}/nvidia/nccl/lib/libnccl.so.2", "wrong-size", "nvidia-nccl-cu12"),
        ),
        "nvidia-nccl-cu12==2.21.5",
    ),
    "library-gone": (
        collected(
            failed_import("ImportError: libtorch_cuda.so: cannot open shared object file"),
            TORCH,
            damaged(LIBRARY, "missing"),
        ),
        "torch==2.5.1",
    ),
    "module-gone": (
        collected(
            TORCH,
            damaged(f"{SITE}/torch/hub.py", "missing"),
            failed_run("ImportError: cannot import name 'hub' from 'torch'"),
        ),
        "torch==2.5.1",
    ),
    "source-cut": (
        collected(
            failed_import("SyntaxError: '(' was never closed", f"{SITE}/torch/hub.py"),
            TORCH,
            damaged(f"{SITE}/torch/hub.py", "wrong-size"),
        ),
        "torch==2.5.1",
    ),
    "source-cut-between-statements": (
        collected(
            failed_import("ImportError: cannot import name 'Lost' from 'torch._inner'"),
            TORCH,
            damaged(f"{SITE}/torch/_inner.py", "wrong-size"),
        ),
        "torch==2.5.1",
    ),
    "half-removed": (
        collected(
            {"Package": "onnxruntime-gpu==1.22.0"},
            damaged(f"{SITE}/onnxruntime/__init__.py", "half-removed", "onnxruntime-gpu"),
            failed_run("AttributeError: module 'onnxruntime' has no attribute 'InferenceSession'"),
        ),
        "onnxruntime-gpu==1.22.0",
    ),
    "half-removed-alone": (collected(TORCH, damaged(f"{SITE}/torch/__init__.py", "half-removed")), "torch==2.5.1"),
    "half-removed-in-words": (
        "I cannot import torch.\n\n" + collected(TORCH, damaged(f"{SITE}/torch/__init__.py", "half-removed")),
        "torch==2.5.1",
    ),
    "too-short": (f"ImportError: {LIBRARY}: file too short", "einstall"),
    "cudnn-too-short": ("ImportError: /usr/lib/libcudnn.so.8: file too short", "einstall"),
    "bare-name": (traceback("OSError: libfoo.so: invalid ELF header", f"{SITE}/foo/__init__.py"), "einstall"),
    "dll": (
        'OSError: [WinError 193] %1 ist keine zulässige Win32-Anwendung. Error loading "C:\\v\\Lib\\site-packages\\torch'
        '\\lib\\cudnn_adv64_9.dll" or one of its dependencies.',
        "einstall",
    ),
    "null-bytes": (traceback("ValueError: source code string cannot contain null bytes", f"{SITE}/a/b.py"), "einstall"),
    "bytecode": (traceback("ValueError: bad marshal data (unknown type code)", f"{SITE}/a/b.py"), "__pycache__"),
    "no-version": ("ValueError: Unable to compare versions for tqdm>=4.27: need=4.27 found=None.", "dist-info"),
    "no-metadata": (
        f"ERROR: OSError: [Errno 2] No such file or directory: '{SITE}/numpy-1.26.4.dist-info/METADATA'",
        "dist-info",
    ),
    "never-built": (traceback("ModuleNotFoundError: No module named 'ops._ext'", f"{SITE}/ops/a.py"), "build it again"),
    "never-built-beside": (
        traceback("ModuleNotFoundError: No module named 'flash_attn_2_cuda'", f"{SITE}/flash_attn/a.py"),
        "build it again",
    ),
    "checkout-never-built": (
        "ImportError: cannot import name '_C' from 'sam2' (/srv/sam2/sam2/__init__.py)",
        "Build the checkout",
    ),
    "projects-extension": (
        traceback("ModuleNotFoundError: No module named 'emd_cuda'", "/srv/loss.py"),
        "build it again",
    ),
    "empty-folder": ("ImportError: cannot import name 'nn' from 'torch' (unknown location)", "einstall"),
    "empty-namespace": (f"cuda-python==12.8.0\n\n{NO_BINDINGS}", "einstall"),
    "no-version-attribute": ("AttributeError: module 'torch' has no attribute '__version__'", "einstall"),
    "name-of-every-release": (traceback(NO_TENSOR, f"{SITE}/app/a.py"), "einstall"),
    "name-of-this-release": (collected(TORCH, failed_run(NO_COMPILE)), "torch==2.5.1"),
    "files-of-two-releases": (traceback(NO_BASE, "/srv/a.py", f"{SITE}/torch/__init__.py"), "einstall"),
    "no-library": ("FileNotFoundError: Shared library with base name 'llama' not found", "build it again"),
    "no-match": (traceback("StopIteration", f"{SITE}/engine/__init__.py#_load_library"), "build it again"),
    "never-loaded": (traceback("NameError: name '_C' is not defined", "/srv/dino/dino/a.py"), "build it again"),
    "own-file": (f"OSError: {SITE}/torch/lib/libtorch_global_deps.so: {NO_FILE}", "Reinstall `"),
    "own-library": (traceback(f"ImportError: libtorch_cpu.so: {NO_FILE}", f"{SITE}/torch/__init__.py"), "Reinstall `"),
    "bundled-library": (
        traceback(f"ImportError: libopenblas64_p-r0-0cf96a72.3.23.dev.so: {NO_FILE}", f"{SITE}/numpy/core/_m.py"),
        "Reinstall `",
    ),
    "own-program": (
        f"RuntimeError: Unable to find torch_shm_manager at {SITE}/torch/bin/torch_shm_manager",
        "Reinstall `",
    ),
    "wrapped-extension": (
        traceback("ModuleNotFoundError: No module named 'fast_scan_cuda'", f"{SITE}/ssm/fast_scan_interface.py"),
        "prebuilt",
    ),
    "extension-passed-over": (
        traceback("NameError: name 'quant_cuda' is not defined", f"{SITE}/quant/linear.py#forward"),
        "prebuilt",
    ),
    "operator": (
        "ImportError: cannot import name 'nms_ext' from 'det.ops.nms' (/srv/det/ops/nms/__init__.py)",
        "checkout",
    ),
    "interrupted": (f"WARNING: Ignoring invalid distribution ~orch\n{NO_TENSOR}", "Reinstall"),
}
LOOK_ALIKES = {
    "stripped-and-working": collected(TORCH, damaged(LIBRARY, "wrong-size")),
    "stripped-and-another-error": UNRELATED + collected(TORCH, damaged(LIBRARY, "wrong-size")),
    "patched-source": collected(
        failed_import("KeyError: 'x'", f"{SITE}/torch/hub.py"), TORCH, damaged(f"{SITE}/torch/hub.py", "wrong-size")
    ),
    "patched-source-and-a-callers-mistake": collected(
        failed_import("ImportError: cannot import name 'Lost' from 'torch._inner'", "/srv/a.py"),
        TORCH,
        damaged(f"{SITE}/torch/_inner.py", "wrong-size"),
    ),
    "crash-elsewhere": collected(
        failed_import("crashed: SIGSEGV"), damaged(f"{SITE}/cv2/cv2.so", "wrong-size", "opencv-python")
    ),
    "half-removed-and-unused": UNRELATED + collected(damaged(f"{SITE}/jax/__init__.py", "half-removed", "jax")),
    "leftover": f"WARNING: Ignoring invalid distribution ~orch ({SITE})\n{UNRELATED}",
    "own-binary": traceback("OSError: /srv/app/lib/libops.so: invalid ELF header", "/srv/app/main.py"),
    "own-source": traceback("ValueError: source code string cannot contain null bytes", "/srv/app/main.py"),
    "empty-iterator": traceback("StopIteration", f"{SITE}/engine/data.py#load_batch"),
    "own-folder": "ImportError: cannot import name 'load' from 'utils' (unknown location)",
    "compiled-submodule": "ImportError: cannot import name 'X' from 'torch._C._c10d' (unknown location)",
    "older-than-the-atlas": traceback(NO_TENSOR, "/v/lib/python3.7/site-packages/app/a.py"),
    "typed-version": f"torch version: 2.5.1\n\n{NO_COMPILE}",
    "own-bug": traceback(NO_BASE, f"{SITE}/torch/rare.py#run"),
    "own-bug-of-a-checkout": traceback(NO_BASE, "/src/pytorch/torch/__init__.py"),
    "lazy": traceback("ImportError: cannot import name 'AutoModel' from 'transformers'", f"{SITE}/transformers/a.py"),
    "subprocess": "OSError: [WinError 193] %1 is not a valid Win32 application",
    "wheel-in-the-making": "error: [Errno 2] No such file or directory: 'build/x-1.0.dist-info/METADATA'",
    "private-module": traceback("ModuleNotFoundError: No module named 'pkg._config'", f"{SITE}/pkg/a.py"),
    "extension-to-install": traceback("ModuleNotFoundError: No module named 'knn_cuda'", f"{SITE}/points/a.py"),
    "optional-part": f"UserWarning: cannot import name '_C' from 'sam2' ({SITE}/sam2/__init__.py)",
    "no-permission": f"OSError: {SITE}/torch/lib/libshm.so: cannot open shared object file: Permission denied",
    "binary-of-another-build": f"OSError: {SITE}/bitsandbytes/libbitsandbytes_cuda130.so: {NO_FILE}",
    "torch-not-imported-first": traceback(f"ImportError: libtorch_cpu.so: {NO_FILE}", f"{SITE}/fastops/__init__.py"),
    "plug-in": traceback(f"OSError: libtensorflow_framework.so.1: {NO_FILE}", f"{SITE}/tensorflow/load.py#load_op"),
    "tensor-of-a-script": traceback("NameError: name 'x_cuda' is not defined", "/srv/train.py"),
    "flag-of-a-package": traceback("NameError: name 'use_cuda' is not defined", f"{SITE}/quant/linear.py#forward"),
    "name-of-some-releases": "AttributeError: module 'onnxruntime' has no attribute 'preload_dlls'",
    "function-named-for-cuda": "ImportError: cannot import name 'to_cuda' from 'app.utils' (/srv/app/utils/__init__.py)",
    "name-of-a-plain-module": "ImportError: cannot import name '_C' from 'app.defaults' (/srv/app/defaults.py)",
    "extension-of-another-kind": "ModuleNotFoundError: No module named 'app.jinja_ext'",
    "another-was-interrupted": f"WARNING: Ignoring invalid distribution ~umpy\n{NO_TENSOR}",
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("broken-install", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


def test_the_collectors_failed_import_is_suspected_whatever_the_words():
    (finding,) = diagnosed("Nothing starts any more.\n\n" + TRIGGERS["truncated"][0]).suspected
    assert finding.cause == "broken-install"


def test_a_part_that_is_there_and_does_not_load_is_not_called_absent():
    warning = "UserWarning: _C.so: undefined symbol: _ZN2at4_ops5zeros4callE\n"
    assert "broken-install" not in suspected(warning + TRIGGERS["never-loaded"][0])


def test_an_empty_file_of_the_driver_is_not_blamed_on_the_package_that_loads_it():
    text = traceback("OSError: libnvidia-ml.so.1: file too short", f"{SITE}/pynvml/nvml.py#_load")
    assert suspected(text) == ["driver-missing"]


def test_a_library_of_nvidias_that_is_not_installed_is_no_damage():
    assert suspected(f"OSError: {SITE}/nvidia/nccl/lib/libnccl.so.2: {NO_FILE}") == ["missing-library"]
