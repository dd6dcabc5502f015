import pytest

from tests.support.causes import UNRELATED, WINDOWS, assert_leads
from tests.support.collected import collected
from tests.support.reports import smi, suspected, tensorflow_form, torch_report

IMAGE = "ERROR: This container was built for NVIDIA Driver Release {} or later, but\n  version {} was detected.\n"
INSUFFICIENT = "RuntimeError: CUDA driver version is insufficient for CUDA runtime version\n"
TRIGGERS = {
    "same-torch-for-cuda-12": (
        torch_report("2.12.1+cu130", "13.0", False, driver="550.90.07"),
        "torch==2.12.1+cu126 --index-url https://download.pytorch.org/whl/cu126",
    ),
    "older-torch-for-cuda-12": (
        torch_report("2.16.0+cu132", "13.2", False, driver="570.86.15"),
        "torch==2.14.1+cu126 --index-url https://download.pytorch.org/whl/cu126",
    ),
    "torchvision-moves-along": (
        torch_report("2.4.1+cu121", "12.1", False, driver="470.82.01", packages=["torchvision==0.19.1"]),
        "torch==2.4.1+cu118 torchvision==0.19.1+cu118 --index-url https://download.pytorch.org/whl/cu118",
    ),
    "windows-minimum": (torch_report(available=False, driver="526.98", system=WINDOWS), "527.41"),
    "ptx-too-new": (
        "CUDA error: the provided PTX was compiled with an unsupported toolchain."
        + torch_report("2.8.0+cu128", "12.8", driver="535.86.10"),
        "driver to 570",
    ),
    "triton-kernel-image": (
        "RuntimeError: Triton Error [CUDA]: device kernel image is invalid" + smi("470.82.01", "11.4"),
        "TRITON_PTXAS_PATH",
    ),
    "missing-driver-symbol": (
        "ImportError: ops.so: undefined symbol: cuGreenCtxStreamCreate" + smi("550.54.15", "12.4"),
        "driver to 555",
    ),
    "container-requirement": (
        "nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.8, please update",
        "driver to 570",
    ),
    "tensorflow": (
        "CUDA driver version is insufficient for CUDA runtime version"
        + tensorflow_form("2.16.1", "n/a")
        + smi("510.47.03", "11.6"),
        "525.60.13",
    ),
    "image-needs-a-newer-driver": (
        IMAGE.format("545.23", "470.82.01") + "RuntimeError: No CUDA GPUs are available",
        "545 or later",
    ),
    "driver-version-unknown": (INSUFFICIENT + collected({"GPU": "0", "Name": "Tesla T4"}), "Update the NVIDIA driver"),
    "framework-unknown": (
        INSUFFICIENT + collected({"System": "driver", "Version": "470.82.01"}),
        "a build for CUDA 11",
    ),
}
LOOK_ALIKES = {
    "minor-version-compatibility": torch_report("2.8.0+cu128", "12.8", driver="525.105.17"),
    "no-gpu-on-a-sufficient-driver": torch_report("2.8.0+cu128", "12.8", False, driver="535.86.10"),
    "cuda-works-anyway": torch_report("2.12.1+cu130", "13.0", True, driver="550.90.07"),
    "driver-not-collected": torch_report("2.12.1+cu130", "13.0", False, driver="Could not collect"),
    "nvidia-smi-shows-cuda-13": torch_report("2.12.1+cu130", "13.0", False, driver="535.86.10")
    + smi("535.86.10", "13.0"),
    "unknown-cuda-major": torch_report("3.0.0+cu140", "14.0", False, driver="620.10.01"),
    "unrelated-error": UNRELATED + torch_report("2.12.1+cu130", "13.0", False, driver="550.90.07"),
    "driver-suffices-for-tensorflow": "CUDA driver version is insufficient for CUDA runtime version"
    + tensorflow_form()
    + smi("535.86.10", "12.2"),
    "driver-has-the-symbol": "ImportError: x.so: undefined symbol: cuTensorMapEncodeTiled" + smi("550.54.15", "12.4"),
    "image-banner-and-unrelated-error": IMAGE.format("570.86", "565.57.01") + UNRELATED,
    "image-banner-but-cuda-works": IMAGE.format("570.86", "565.57.01") + torch_report(),
    "image-banner-alone": IMAGE.format("990.10", "565.57.01"),
    "complaint-but-cuda-works": "The GPU is not used." + torch_report("2.12.1+cu130", "13.0", True, driver="550.90.07"),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("driver-too-old", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


@pytest.mark.parametrize(
    ("driver", "cuda", "causes"), [("470.82.01", "11.4", ["driver-too-old"]), ("560.35.05", "12.6", [])]
)
def test_a_newer_report_clears_a_refusal_if_the_driver_was_updated(driver, cuda, causes):
    refusal = "RuntimeError: The NVIDIA driver on your system is too old (found version 11040).\ntorch 2.7.1+cu126"
    assert suspected(refusal, smi(driver, cuda)) == causes
