"""A summary names the package that the text shows, and claims no more than that does."""

import pytest

from tests.support.reports import SITE, diagnosed, torch_report, traceback

MMCV = "AssertionError: MMCV==2.2.0 is used but incompatible. Please install mmcv>=2.0.0rc4, <2.2.0."
CONFLICT = (
    "pkg_resources.ContextualVersionConflict: (absl-py 0.9.0 (/usr/lib), Requirement.parse('absl-py<0.9'), {'tfx-bsl'})"
)
CHECKED = "ImportError: peft>=0.11 is required for a normal functioning of this module, but found peft==0.9.0."
DTYPE = (
    "ValueError: numpy.dtype size changed, may indicate binary incompatibility. "
    "Expected 96 from C header, got 88 from PyObject"
)
DESCRIPTORS = "TypeError: Descriptors cannot be created directly."
FLASH = f"{SITE}/flash_attn_2_cuda.cpython-312-x86_64-linux-gnu.so"
GLIBC = f"ImportError: /lib/libc.so.6: version `GLIBC_2.32' not found (required by {FLASH})"
CUDART = "OSError: libcudart.so.11.0: cannot open shared object file: No such file or directory"
UNDEFINED = f"ImportError: {FLASH}: undefined symbol: _ZN3c105ErrorC2ENS_14SourceLocationE"
NEW_ABI = f"{UNDEFINED}NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"


WHO_IS_NAMED = {
    "mmcv-assertion": (traceback(MMCV, "mmdet/__init__.py"), "`mmdet` needs `mmcv"),
    "pkg-resources-conflict": (traceback(CONFLICT, "pkg_resources/__init__.py"), "`tfx-bsl` needs `absl-py"),
    "transformers-version-check": (
        traceback(CHECKED, "trl/__init__.py", "transformers/utils/versions.py"),
        "`trl` needs `peft",
    ),
    "numpy-dtype": (traceback(DTYPE, "datasets/__init__.py", "pandas/_libs/__init__.py"), "`pandas` was built"),
    "protobuf-in-a-package": (
        traceback(DESCRIPTORS, "onnx/onnx_pb2.py", "google/protobuf/descriptor.py"),
        "`onnx` has code",
    ),
    "protobuf-in-the-program": (
        traceback(DESCRIPTORS, "celery/app.py", "/app/x_pb2.py", "google/protobuf/descriptor.py"),
        "The program has",
    ),
    "glibc": (traceback(GLIBC, "transformers/__init__.py"), "`flash-attn` needs glibc"),
    "missing-cudart": (
        traceback(CUDART, "torchaudio/__init__.py", "torch/_ops.py") + torch_report(),
        "`torchaudio` needs",
    ),
    "compiled-module": (
        traceback("ModuleNotFoundError: No module named 'corr_cuda'", "/app/run.py"),
        "The compiled module `corr",
    ),
}


@pytest.mark.parametrize(("text", "start"), WHO_IS_NAMED.values(), ids=WHO_IS_NAMED)
def test_who_is_named(text, start):
    assert diagnosed(text).suspected[0].summary.startswith(start)


ABI_CLAIMS = {
    "new-abi-on-old-abi-torch": (NEW_ABI, "2.6.0+cu124", "with the C++11 ABI"),
    "new-abi-on-new-abi-torch": (NEW_ABI, "2.6.0+cu126", "another torch release or C++ ABI"),
    "torchs-abi-unknown": (NEW_ABI, "2.5.0a0+e000cf0", "another torch release or C++ ABI"),
    "old-abi-on-new-abi-torch": (f"{UNDEFINED}Ss", "2.6.0+cu126", "with the old C++ ABI"),
}


@pytest.mark.parametrize(("error", "torch", "claim"), ABI_CLAIMS.values(), ids=ABI_CLAIMS)
def test_the_abi_is_blamed_only_where_torchs_is_known_to_differ(error, torch, claim):
    assert claim in diagnosed(error + torch_report(torch)).suspected[0].summary


def test_the_end_of_a_long_row_is_quoted_without_its_other_cells():
    row = f"| `/{'deep/' * 60}torch/__init__.py: {CUDART}` | run |  |"
    [finding] = diagnosed(f"| Error | Process | Through |\n|-|-|-|\n{row}").suspected
    assert finding.evidence[0].text.endswith("No such file or directory")
