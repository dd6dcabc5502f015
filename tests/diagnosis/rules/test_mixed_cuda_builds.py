import pytest

from tests.support.causes import assert_leads
from tests.support.reports import suspected, torch_report

TRIGGERS = {
    "torchvision-of-another-major": (
        torch_report(packages=["torchvision==0.22.1+cu118"]),
        "torchvision==0.22.1+cu126 --index-url https://download.pytorch.org/whl/cu126",
    ),
    "torchaudio-refuses": (
        "RuntimeError: Detected that PyTorch and TorchAudio were compiled with different CUDA versions. PyTorch has CUDA version 13.2 whereas TorchAudio has CUDA version 13.0.",
        "for CUDA `13.2`, like your torch",
    ),
    "bitsandbytes-lacks-the-binary": (
        "Could not find the bitsandbytes CUDA binary at PosixPath('/v/libbitsandbytes_cuda128.so')",
        "--upgrade bitsandbytes",
    ),
}
LOOK_ALIKES = {
    "torchvision-of-another-minor": torch_report(packages=["torchvision==0.22.1+cu128"]),
    "cublas-wheels-of-two-majors": torch_report(packages=["nvidia-cublas-cu12==12.6.4.1", "nvidia-cublas==13.1.0.3"]),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("mixed-cuda-builds", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []
