import pytest

from tests.support.causes import UNRELATED, assert_leads
from tests.support.reports import pip_list, sample, suspected

TRIGGERS = {
    "cudnn-cu12-over-cu13": (sample("cudnn-cu12-over-cu13.txt"), "install --no-deps nvidia-cudnn-cu13==9.24.0.43"),
    "both-onnxruntimes": (
        "It does not use my GPU.\nonnxruntime 1.20.1\nonnxruntime-gpu 1.20.1\n",
        "install --no-deps onnxruntime-gpu",
    ),
    "two-cupys": (
        "multiple CuPy packages are installed\nin your environment:\n\n  cupy-cuda11x, cupy-cuda12x",
        "uninstall -y cupy-cuda11x cupy-cuda12x\npython -m pip install cupy-cuda12x",
    ),
}
LOOK_ALIKES = {
    "cudnn-wheels-of-one-version": sample("collector/cu12-same-version.md"),
    "unrelated-error": "onnxruntime 1.20.1\nonnxruntime-gpu 1.20.1\n" + UNRELATED,
    "unrelated-complaint": "I cannot import my model.\nonnxruntime 1.20.1\nonnxruntime-gpu 1.20.1\n",
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("duplicate-install", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


@pytest.mark.parametrize(
    ("other", "cause"), [("9.1.0.70", "duplicate-install"), ("8.5.0.96", "cudnn-runtime-mismatch")]
)
def test_wheels_of_cudnn_overwrite_each_other_only_within_its_major(other, cause):
    refusal = "Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 9.8.0."
    assert suspected(refusal + pip_list(nvidia_cudnn_cu11=other, nvidia_cudnn_cu12="9.1.0.70")) == [cause]
