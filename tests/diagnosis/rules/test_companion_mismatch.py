import pytest

from tests.support.causes import assert_leads
from tests.support.collected import collected
from tests.support.reports import SITE, pip_list, sample, suspected, torch_report, traceback

NO_TRITON_KEY = "ImportError: cannot import name 'triton_key' from 'triton.compiler.compiler'\n"
BAD_CALL = "TypeError: moe_fused_gate() takes 5 positional arguments but 7 were given"
JAX_ON_A_GPU = "```\njax:    0.7.2\njaxlib: 0.7.2\ndevice info: NVIDIA L4-1, 1 local devices\nprocess_count: 1\n```"
TRIGGERS = {
    "sgl-kernel-too-old": (
        traceback(BAD_CALL, "sglang/srt/topk.py") + pip_list(sglang="0.4.5.post3", sgl_kernel="0.0.8"),
        "==0.0.9.post2",
    ),
    "sgl-kernel-at-its-pin": (BAD_CALL + pip_list(sglang="0.4.5.post3", sgl_kernel="0.0.9.post2"), "from its folder"),
    "torchvision-needs-a-newer-torch": (
        traceback("AttributeError: module 'torch.library' has no attribute 'register_fake'", "torchvision/_meta.py")
        + pip_list(torch="2.2.1", torchvision="0.19.0"),
        "torchvision",
    ),
    "old-torchvision-sample": (sample("torch-old-torchvision-bare.txt"), "install torchvision==0.29.1"),
    "torchaudio-in-a-report": (
        torch_report(packages=["torch==2.7.1+cu126", "torchaudio==2.5.1"]),
        "install torchaudio==2.7.1",
    ),
    "vllm-symbol-of-another-torch": (
        "ImportError: /v/vllm/_C.abi3.so: undefined symbol: _ZN5torch3jit5parseEv"
        + torch_report(variables=["vLLM Version: 0.8.5"]),
        "install torch==2.6.0+cu126",
    ),
    "xformers-warns": (
        "WARNING[XFORMERS]: xFormers was built for:\n    PyTorch 2.3.0+cu121 with CUDA 1201 (you have 2.4.1+cu121)",
        "xformers==0.0.28.post1",
    ),
    "jax-plugin-in-a-list": ("jax 0.5.3\njaxlib 0.5.3\njax-cuda12-plugin 0.6.0\n", "jax-cuda12-plugin==0.5.3"),
    "flashinfer-cubin": (
        "RuntimeError: flashinfer-cubin version (0.5.3) does not match flashinfer version (0.6.1).",
        "flashinfer-cubin==0.6.1",
    ),
    "triton-too-new": (NO_TRITON_KEY + torch_report(packages=["triton==3.5.0"]), "triton==3.3.1"),
    "pjrt-api-differs": (
        "RuntimeError: Mismatched PJRT plugin PJRT API version (0.70) and framework PJRT API version 0.54",
        "belong together",
    ),
    "torchaudio-library-fails": (
        "OSError: Could not load this library: /v/torchaudio/lib/libtorchaudio.so\ntorch==2.7.1\ntorchaudio==2.5.1",
        "torch",
    ),
    "torchvision-half-imported": (
        "AttributeError: partially initialized module 'torchvision' from '/v/a.py' has no attribute 'extension'",
        "torchvision",
    ),
    "jaxlib-newer-than-jax": (
        "RuntimeError: jaxlib version 0.4.30 is newer than and incompatible with jax version 0.4.13.",
        "jaxlib",
    ),
    "jax-refuses-its-plugin": (
        "RuntimeWarning: JAX plugin jax_cuda12_plugin version 0.6.0 is installed, but it is not compatible with the installed jaxlib version 0.5.3",
        "jax",
    ),
    "jaxlib-newer-in-a-list": (pip_list(jax="0.4.28", jaxlib="0.4.30"), "jax"),
}
LOOK_ALIKES = {
    "xformers-names-the-same-torch": "WARNING[XFORMERS]: xFormers was built for:\n    PyTorch 2.3.0+cu121 with CUDA 1201 (you have 2.3.0+cu121)",
    "call-that-is-not-sgl-kernels": BAD_CALL.replace("moe_fused_gate", "load_weights")
    + pip_list(sglang="0.4.5.post3", sgl_kernel="0.0.8"),
    "call-from-own-code": traceback(BAD_CALL, "/app/own.py") + pip_list(sglang="0.4.5.post3", sgl_kernel="0.0.8"),
    "companions-that-suit-later-torches": torch_report(
        "2.16.0+cu132",
        "13.2",
        driver="595.45.04",
        packages=["torchvision==0.29.1", "torchaudio==2.11.1", "xformers==0.0.35"],
    ),
    "nightly-torch": torch_report("2.8.0.dev20250601+cu126", packages=["torchvision==0.22.1"]),
    "torchaudio-a-patch-behind": torch_report(packages=["torchaudio==2.7.0"]),
    "vllm-listed-without-an-error": torch_report(packages=["vllm==0.8.5"]),
    "vllm-version-without-an-error": torch_report(variables=["vLLM Version: 0.8.5"]),
    "unknown-torchvision": torch_report(packages=["torchvision==0.99.0"]),
    "only-a-requirements-file": "My requirements.txt:\ntorch==2.7.1\ntorchvision==0.19.0\n",
    "wrong-results": "Convolution gives wrong results." + torch_report(packages=["torchaudio==2.5.1"]),
    "only-a-script": "import torch\nx = torch.ones(2)\nprint(x)" + torch_report(packages=["torchaudio==2.5.1"]),
    "triton-beside-torch-from-source": NO_TRITON_KEY + torch_report("2.8.0a0+git1234567"),
    "torchaudio-matches": "OSError: Could not load this library: /v/torchaudio/lib/libtorchaudio.so\ntorch==2.7.1\ntorchaudio==2.7.1",
    "own-name-missing-from-jax": "ImportError: cannot import name 'my_helper' from 'jax'\n\njax version: 0.4\n"
    + pip_list(jaxlib="0.4.30"),
    "unused-jax-plugin": JAX_ON_A_GPU + pip_list(jax_cuda12_plugin="0.6.0", jax_cuda13_plugin="0.7.2"),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("companion-mismatch", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


def test_xformers_warning_beside_a_report_is_read_to_its_end():
    warning = (
        "WARNING[XFORMERS]: xFormers was built for:\n    PyTorch 2.1.2+cu121 with CUDA 1201 (you have 2.7.1+cu126)\n"
        "    Python  3.10.11 (you have 3.10.6)\n"
    )
    assert suspected(warning + torch_report()) == ["companion-mismatch"]


def test_releases_that_fit_in_variants_that_do_not_are_another_cause():
    report = torch_report(packages=["torch==2.7.1+cu126", "torchvision==0.22.1+cu118"])
    assert suspected("RuntimeError: operator torchvision::nms does not exist" + report) == ["mixed-cuda-builds"]


@pytest.mark.parametrize("error", ["dets must be a CUDA tensor", "Could not run 'torchvision::nms' with arguments"])
@pytest.mark.parametrize(("torchvision", "causes"), [("0.19.1", ["companion-mismatch"]), ("0.20.1", [])])
def test_an_operator_that_fails_in_the_dispatcher_counts_only_beside_a_broken_pin(error, torchvision, causes):
    failure = traceback(f"RuntimeError: {error}", "torchvision/ops/boxes.py", "torch/_ops.py")
    report = torch_report("2.5.1+cu124", "12.4", packages=[f"torchvision=={torchvision}"])
    assert suspected(failure + report) == causes


def test_a_companion_that_imports_in_spite_of_its_pin_raises_no_alarm():
    torch, vision = (
        {"Import": name, "Version": version, "File": f"{SITE}/{name}/__init__.py", "Package": name}
        for name, version in (("torch", "2.7.1"), ("torchvision", "0.21.0"))
    )
    assert suspected(collected(torch, {"Package": "torchvision==0.21.0"})) == ["companion-mismatch"]
    assert suspected(collected(torch, vision)) == []


@pytest.mark.parametrize(("torchvision", "causes"), [("0.20.1", ["companion-mismatch"]), ("0.22.1", [])])
def test_a_newer_report_clears_torchvisions_error_if_the_releases_fit(torchvision, causes):
    report = torch_report(packages=[f"torchvision=={torchvision}"])
    assert suspected("RuntimeError: operator torchvision::nms does not exist", report) == causes


@pytest.mark.parametrize("torch", ["2.9.0+cu126", "2.10.0.dev20251001+cu126"], ids=["pins-this-triton", "nightly"])
def test_triton_is_not_called_out_of_step_unless_torch_pins_another(torch):
    assert "companion-mismatch" not in suspected(NO_TRITON_KEY + torch_report(torch, packages=["triton==3.5.0"]))


def test_a_paste_that_is_cut_inside_jaxs_version_shows_no_older_jax():
    listed = "```\nPackage Version\n------- -------\njaxlib  0.4.30\njax     "
    assert suspected(f"{listed}0.4.28") == ["companion-mismatch"]
    assert suspected(f"{listed}0.4.3") == []


def test_jax_goes_back_to_a_release_that_accepts_a_jaxlib_which_has_to_stay():
    """jax 0.4.27 is the last that takes jaxlib 0.4.23."""
    error = "RuntimeError: jaxlib is version 0.4.23, but this version of jax requires version >= 0.4.34.\n"
    assert_leads("companion-mismatch", error + pip_list(jax="0.4.35", jaxlib="0.4.23+cuda12.cudnn89"), "jax==0.4.27")
