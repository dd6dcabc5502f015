import pytest

from tests.support.causes import assert_leads
from tests.support.collected import collected
from tests.support.reports import diagnosed, frontend_report, pip_list, sample, suspected

PADDLE = "W The installed Paddle is compiled with CUDNN 9.1, but CUDNN version in your machine is {}, which may cause serious incompatible bug.\n"
REFUSALS = {
    "cut-short": "RuntimeError: cuDNN version incompatibility: PyTorch was compiled  aga",
    "paddle-warns": PADDLE.format("8.9"),
    "paddle-fails": PADDLE.format("9.0") + "OSError: (External) CUDNN error(5000), CUDNN_STATUS_EXECUTION_FAILED.",
}
TRIGGERS = {
    "downgraded-wheel": (
        sample("cudnn-cudnn-downgraded.txt"),
        "--force-reinstall --no-deps nvidia-cudnn-cu13==9.24.0.43",
    ),
    "older-minor": ("Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 9.8.0.", "cuDNN 9.8 or later"),
    "other-major": ("Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 8.9.6.", "8.9 or a later 8.x"),
    "cudnn-7-must-match-exactly": (
        "Loaded runtime CuDNN library: 7102 (compatibility version 7100) but source was compiled with 7004",
        "exactly",
    ),
    "error-cut-short": (
        "RuntimeError: cuDNN version incompatibility: PyTorch was compiled  aga",
        "env -u LD_LIBRARY_PATH",
    ),
    "frontend-loads-another": (frontend_report(loaded="9.26.0"), "frontend searches LD_LIBRARY_PATH"),
    "torch-config-shows-an-older-one": (
        "PyTorch built with:\n  - CuDNN 8.0.5\n    - Built with CuDNN 8.3.2\n",
        "env -u LD_LIBRARY_PATH",
    ),
    "old-torch-wording": (
        "RuntimeError: cuDNN version mismatch: PyTorch was compiled against 7102 but linked against 7005",
        "env -u",
    ),
}
LOOK_ALIKES = {
    "system-copy-is-not-loaded": sample("torch-system-cudnn-is-not-loaded.md"),
    "newer-minor": "PyTorch built with:\n  - CuDNN 90.1  (built against CUDA 12.4)\n    - Built with CuDNN 9.0\n",
    "older-patch": "PyTorch built with:\n  - CuDNN 8.9.2\n    - Built with CuDNN 8.9.7\n",
    "paddle-names-the-same-version": "The installed Paddle is compiled with CUDNN 8.9, but CUDNN version in your machine is 8.9, which may cause serious incompatible bug.",
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("cudnn-runtime-mismatch", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


@pytest.mark.parametrize("refusal", REFUSALS.values(), ids=REFUSALS)
@pytest.mark.parametrize(("loaded", "causes"), [("9.0.0", ["cudnn-runtime-mismatch"]), ("9.1.1", [])])
def test_a_newer_report_clears_a_refusal_if_the_loaded_copy_fits(refusal, loaded, causes):
    owner = "paddlepaddle" if "Paddle" in refusal else "torch"
    copy = {"Loaded": "libcudnn.so.9", "Version": loaded, "Folder": "/usr/lib", "Used by": owner}
    assert suspected(refusal) == ["cudnn-runtime-mismatch"]
    assert suspected(refusal, collected({"Build": owner, "cuDNN": "9.1.1"}, copy)) == causes


def test_of_two_wheels_the_one_that_was_loaded_is_upgraded():
    error = "Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 9.8.0.\n"
    wheels = pip_list(**{"nvidia-cudnn-cu11": "8.5.0.96", "nvidia-cudnn-cu12": "9.1.0.70"})
    [command] = next(
        one for one in diagnosed(error + wheels).suspected if one.cause == "cudnn-runtime-mismatch"
    ).fix.commands
    assert "nvidia-cudnn-cu12==9." in command


def test_the_cudnn_that_torch_pins_and_another_framework_refuses_is_not_reinstalled():
    error = "Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 9.3.0.\n"
    packages = pip_list(torch="2.5.1", tensorflow="2.18.0", **{"nvidia-cudnn-cu12": "9.1.0.70"})
    fix = diagnosed(error + packages).suspected[0].fix
    assert fix.commands == ()
    assert "Give tensorflow an environment of its own" in fix.text
