import pytest

from tests.support.causes import WINDOWS, assert_leads
from tests.support.collected import collected
from tests.support.reports import suspected, torch_report

NO_GPUS = "RuntimeError: No CUDA GPUs are available\n"
NO_HIP = "RuntimeError: No HIP GPUs are available\n"
TRIGGERS = {
    "empty-variable": (
        NO_GPUS + torch_report(available=False, variables=["CUDA_VISIBLE_DEVICES="]),
        "env -u CUDA_VISIBLE_DEVICES",
    ),
    "index-past-the-gpus-on-windows": (
        torch_report(available=False, system=WINDOWS, variables=["CUDA_VISIBLE_DEVICES=1"]),
        "Remove-Item Env:CUDA_VISIBLE_DEVICES",
    ),
    "set-in-the-script": ('os.environ["CUDA_VISIBLE_DEVICES"] = "3"\n' + NO_GPUS, "env -u CUDA_VISIBLE_DEVICES"),
    "container-gets-no-gpu": (NO_GPUS + "NVIDIA_VISIBLE_DEVICES=none", "--gpus all"),
    "hip-index": ("HIP_VISIBLE_DEVICES=1 python main.py\n" + NO_HIP, "HIP_VISIBLE_DEVICES"),
    "rocr-minus-one": ("ROCR_VISIBLE_DEVICES=-1 python main.py\n" + NO_HIP, "ROCR_VISIBLE_DEVICES"),
}
LOOK_ALIKES = {
    "hip-variable-with-a-cuda-error": "HIP_VISIBLE_DEVICES=1 python main.py\n" + NO_GPUS,
    "empty-hip-variable": "HIP_VISIBLE_DEVICES= python main.py\n" + NO_HIP,
    "valid-index": NO_GPUS + torch_report(available=False, variables=["CUDA_VISIBLE_DEVICES=0"]),
    "hidden-without-an-error": torch_report(available=False, variables=["CUDA_VISIBLE_DEVICES=-1"]),
    "void-but-cuda-works": NO_GPUS + torch_report(variables=["NVIDIA_VISIBLE_DEVICES=void"]),
    "several-indexes": "CUDA_VISIBLE_DEVICES=4,5,6,7 python serve.py\n" + NO_GPUS,
    "index-but-cuda-works": NO_GPUS + torch_report(variables=["CUDA_VISIBLE_DEVICES=1"]),
    "void-but-the-gpu-is-listed": NO_GPUS + torch_report(available=False, variables=["NVIDIA_VISIBLE_DEVICES=void"]),
    "second-of-two-gpus": NO_GPUS
    + torch_report(available=False, gpu="NVIDIA L4\nGPU 1: NVIDIA L4", variables=["CUDA_VISIBLE_DEVICES=1"]),
    "collected-without-an-error": collected(
        {"GPU": "0", "Name": "Tesla T4"}, {"Variable": "CUDA_VISIBLE_DEVICES", "Value": "1"}
    ),
    "gpu-list-cut-short": "CUDA_VISIBLE_DEVICES=1 python main.py\n"
    + NO_GPUS
    + torch_report(available=False).partition("\nNvidia driver")[0],
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("gpu-hidden", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []
