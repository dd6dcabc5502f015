import pytest

from envtriage_parsers import versions
from envtriage_parsers.libraries import library_in


@pytest.mark.parametrize(
    ("decode", "text", "expected"),
    [
        (versions.cuda_version, "12080", "12.8"),
        (versions.cuda_version, "9020", "9.2"),
        (versions.cuda_version, "0", None),
        (versions.cuda_tag, "128", "12.8"),
        (versions.cudnn_version, "8902", "8.9.2"),
        (versions.cudnn_version, "91002", "9.10.2"),
        (versions.cudnn_version, "90.1", "9.1.0"),
        (versions.cudnn_version, "91.0.2", "9.10.2"),
        (versions.cudnn_version, "(9, 1, 0)", "9.1.0"),
        (versions.cudnn_version, "None.None.None", None),
        (versions.nccl_version, "2708", "2.7.8"),
        (versions.nccl_version, "21602", "2.16.2"),
        (versions.driver_version, "570.124.06", "570.124.06"),
        (versions.driver_version, "12.4", None),
        (versions.package_version, "2.6.0.dev20241113+rocm6.2.", "2.6.0.dev20241113+rocm6.2"),
        (versions.package_name, "Flash_Attn", "flash-attn"),
        (versions.package_name, "pytorch", "torch"),
    ],
)
def test_decoding(decode, text, expected):
    assert decode(text) == expected


def test_drivers_compare_by_number():
    assert versions.numbers("570.124.06") > versions.numbers("570.26")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/lib/libcublasLt.so.12.4.5.8", ("cublaslt", "12.4.5.8")),
        ("libcuda.so", ("libcuda", None)),
        (r"C:\bin\cudnn_ops64_9.dll", ("cudnn_ops", "9")),
        ("/lib/libtorch_cuda.so", None),
    ],
)
def test_libraries(path, expected):
    assert library_in(path) == expected
