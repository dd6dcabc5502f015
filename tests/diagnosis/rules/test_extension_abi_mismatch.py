import pytest

from tests.support.causes import UNRELATED, assert_leads
from tests.support.reports import SITE, diagnosed, pip_list, suspected, traceback

TRIGGERS = {
    "flash-attn-symbol": (
        f"ImportError: {SITE}/flash_attn_2_cuda.so: undefined symbol: _ZNK3c106SymInt6sym_neERKS0_",
        "--no-build-isolation --no-cache-dir --no-binary=flash-attn flash-attn",
    ),
    "tensorflow-op": (
        "NotFoundError: /v/_ops.so: undefined symbol: _ZN10tensorflow8OpKernel4nameEv",
        "your tensorflow",
    ),
    "macos-symbol": ("ImportError: dlopen(/Users/u/_C.so): Symbol not found: __ZN2at4_ops3add4callEv", "your torch"),
    "windows-procedure": (
        "ImportError: DLL load failed while importing flash_attn_2_cuda: The specified procedure could not be found.",
        "your torch",
    ),
    "vllm-warning-then-missing-operator": (
        "WARNING Failed to import from vllm._C with ImportError('_C.so: undefined symbol: _ZN5torch3jit5parseEv')\nAttributeError: '_OpNamespace' '_C' object has no attribute 'rms_norm'",
        "your torch",
    ),
    "abseil-symbol": (
        "tensorflow.python.framework.errors_impl.NotFoundError: /v/_text_ops.so: undefined symbol: _ZN4absl12lts_202308026StatusC1Ev",
        "your tensorflow",
    ),
}
WINDOWS_SITE = "C:/v/Lib/site-packages"
NO_FUSED = (
    "ImportError: DLL load failed while importing _fused: A dynamic link library (DLL) initialization routine failed."
)
SCHEMA = "undefined symbol: _ZN5torch3jit17parseSchemaOrNameERKSs"
ERROR = "undefined symbol: _ZN3c105ErrorC2ENS_14SourceLocationESs"
SUMMARIES = {
    "vllm-checkout-with-the-old-abi": (
        f"ImportError: /home/u/vllm/vllm/_C.abi3.so: {SCHEMA}",
        "`vllm` was built for torch 2.3 or earlier with the old C++ ABI (cxx11abiFALSE), and does not fit yours.",
    ),
    "vllm-in-a-workspace": (f"ImportError: /workspace/vllm/_C.cpython-310-x86_64-linux-gnu.so: {SCHEMA}", "`vllm` was"),
    "file-outside-any-package": (f"ImportError: /home/u/_C.so: {SCHEMA}", "A compiled extension was"),
    "jit-extension": (
        f"ImportError: /root/.cache/torch_extensions/py310/adam/adam.so: {SCHEMA}",
        "A compiled extension was",
    ),
    "named-by-the-traceback": (
        traceback(f"ImportError: {SITE}/fast_kernels.so: {SCHEMA}", "mylib/ops.py"),
        "`mylib` was",
    ),
    "old-abi-on-torch-2.7": (
        f"ImportError: {SITE}/flash_attn_2_cuda.so: {ERROR}" + pip_list(torch="2.7.0"),
        "`flash-attn` was built for a torch with the old C++ ABI (cxx11abiFALSE), but you have torch `2.7.0`.",
    ),
    "same-abi-other-release": (
        f"ImportError: {SITE}/mmcv/_ext.so: {ERROR}" + pip_list(torch="2.4.0"),
        "`mmcv` was built for another torch",
    ),
    "symbol-dates-the-build": (
        f"ImportError: {SITE}/a/_C.so: undefined symbol: _ZN3c104cuda9SetDeviceEa",
        "built for torch 2.3 to 2.7,",
    ),
    "windows-entry-point": (
        f"The procedure entry point torch_from_blob could not be located in the dynamic link library {WINDOWS_SITE}/torchcodec/core.dll.",
        "`torchcodec` was built for torch 2.11 or later",
    ),
    "windows-mangled-entry-point": (
        "The procedure entry point ?dtype@TensorOptions@c10@@QEBA?AU12@XZ could not be located in the dynamic link library a.pyd",
        "another torch release",
    ),
    "winerror-127-in-german": (
        traceback(
            "OSError: [WinError 127] Die angegebene Prozedur", "pyg/__init__.py", "torch/_ops.py", site=WINDOWS_SITE
        ),
        "`pyg` was built for another torch",
    ),
    "dll-error-cut-short": ("ImportError: DLL load failed while importing flash_attn_2_cuda", "`flash-attn` was"),
    "version-tag-names-its-torch": (
        NO_FUSED + pip_list(torch="2.8.0+cu128", sageattention="2.2.0+cu128torch2.9.0"),
        "`sageattention` was built for torch 2.9, but you have torch `2.8.0+cu128`.",
    ),
    "symbol-gone-from-installed-torch": (
        f"ImportError: {SITE}/a/_C.so: undefined symbol: _ZN3c104cuda9SetDeviceEa" + pip_list(torch="2.8.0"),
        "built for torch 2.3 to 2.7, but you have torch `2.8.0`.",
    ),
    "library-of-an-older-torch": (
        traceback("ImportError: libtorch_cuda_cu.so: cannot open shared object file", "a/ops.py"),
        "`a` was built for another torch",
    ),
}
OTHER_CAUSES = {
    "version-tag-allows-later-torches": NO_FUSED
    + pip_list(torch="2.10.0+cu128", sageattention="2.2.0+cu128torch2.9.0andhigher"),
    "qt-dll": "ImportError: DLL load failed while importing QtCore: The specified procedure could not be found.",
    "winerror-127-without-torch": traceback(
        "OSError: [WinError 127] The specified procedure could not be found", "cv/a.py", site=WINDOWS_SITE
    ),
    "gtk-entry-point": "The procedure entry point gtk_init could not be located in the dynamic link library a.dll",
    "own-symbol-with-a-torch-prefix": "ImportError: /v/_C.so: undefined symbol: torch_my_own_function",
    "torch-lacks-its-own-library": f"ImportError: {SITE}/torch/lib/libtorch_python.so: libtorch_cuda_cu.so: cannot open shared object file",
    "torchs-own-extension": traceback(
        "ImportError: DLL load failed while importing _C: The specified procedure could not be found.",
        "torch/__init__.py",
        site=WINDOWS_SITE,
    ),
    "entry-point-in-torchs-own-dll": f"The procedure entry point ?dtype@TensorOptions@c10@@QEBA?AU12@XZ could not be located in the dynamic link library {WINDOWS_SITE}/torch/lib/torch_cuda.dll",
}
LOOK_ALIKES = {
    "image-extension-warning": "UserWarning: Failed to load image Python extension: image.so: undefined symbol: _ZN3c104cuda4initEv",
    "vllm-warning-survived": "WARNING Failed to import from vllm._C with ImportError('_C.so: undefined symbol: _ZN5torch3jit5parseEv')\n"
    + UNRELATED,
    "linker-error": "ld.lld: error: undefined symbol: _ZN3c105ErrorC2Ev",
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("extension-abi-mismatch", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


@pytest.mark.parametrize(("text", "summary"), SUMMARIES.values(), ids=SUMMARIES)
def test_it_names_the_culprit_and_its_torch(text, summary):
    assert suspected(text) == ["extension-abi-mismatch"]
    assert summary in diagnosed(text).findings[0].summary


@pytest.mark.parametrize("text", OTHER_CAUSES.values(), ids=OTHER_CAUSES)
def test_other_failures_to_load_are_not_its(text):
    assert "extension-abi-mismatch" not in suspected(text)
