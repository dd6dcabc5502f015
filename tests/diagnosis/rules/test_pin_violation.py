import pytest

from tests.support.causes import assert_leads
from tests.support.collected import collected
from tests.support.reports import SITE, pip_list, suspected, traceback

OLD_HUB = "ImportError: cannot import name 'split_torch_state_dict_into_shards' from 'huggingface_hub'"
BAD_CALL = "TypeError: hf_hub_download() got an unexpected keyword argument 'headers'"
NO_ATTRIBUTE = "AttributeError: 'str' object has no attribute 'items'"
OLD_PAIR = pip_list(transformers="4.46.3", huggingface_hub="0.20.3")
NEW_ARGUMENT = "TypeError: Accelerator.__init__() got an unexpected keyword argument 'use_seedable_sampler'"
NEEDS_ACCELERATE = "ImportError: Using the `Trainer` with `PyTorch` requires `accelerate>=0.26.0`"
NO_TYPE_IS = "ImportError: cannot import name 'TypeIs' from 'typing_extensions'"
MISFIT = "TypeError: read() got an unexpected keyword argument 'fast'"
PIP_CHECK = "```\nmylib 1.2.0 has requirement pandas<2.0, but you have pandas 2.1.0.\n```"


def jax_without(requirement, module):
    error = f"ModuleNotFoundError: No module named '{module}'"
    return collected(
        {"Package": "jax==0.6.2", "Folder": SITE},
        {"Requirement": requirement, "Of": "jax"},
        {"Not installed": requirement.partition("=")[0]},
        {"Error": error, "Process": "run", "Through": "jax", "Last file": f"{SITE}/jax/core.py"},
    )


TRIGGERS = {
    "required-package-absent": (jax_without("jaxlib==0.6.2", "jaxlib"), "install jaxlib==0.6.2"),
    "absent-module-of-another-name": (jax_without("pyyaml", "yaml"), "pip install pyyaml"),
    "pip-warns-of-torch": (
        "mylib 1.2.0 requires torch<2.6,>=2.4, but you have torch 2.7.0 which is incompatible.",
        "install torch==2.5.1",
    ),
    "protobuf-descriptors": ("TypeError: Descriptors cannot be created directly.", '"protobuf>=3.20,<3.21"'),
    "name-missing-from-old-hub": (
        traceback(OLD_HUB, "transformers/utils/hub.py") + OLD_PAIR,
        "huggingface-hub",
    ),
    "argument-missing-from-old-hub": (traceback(BAD_CALL, "transformers/utils/hub.py") + OLD_PAIR, "huggingface-hub"),
    "error-inside-old-hub": (
        traceback(NO_ATTRIBUTE, "transformers/hub.py", "huggingface_hub/hf_api.py") + OLD_PAIR,
        "huggingface-hub",
    ),
    "tokenizers-below-vllms-pin": (
        traceback("AttributeError: module 'tokenizers.decoders' has no attribute 'DecodeStream'", "vllm/detokenizer.py")
        + pip_list(vllm="0.9.1", tokenizers="0.19.1"),
        "install tokenizers==0.21.4",
    ),
    "mmcv-asserts-its-range": (
        "AssertionError: MMCV==2.2.0 is used but incompatible. Please install mmcv>=2.0.0rc4, <2.2.0.",
        '"mmcv>=2.0.0rc4,<2.2.0"',
    ),
    "mkl-too-new": (
        "ImportError: libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent",
        'conda install -y -c conda-forge "mkl >=2024.0,<2024.1"',
    ),
    "numba-refuses-numpy": ("ImportError: Numba needs NumPy 2.2 or less. Got NumPy 2.3.", '"numpy>=1.24,<2.3"'),
    "accelerate-in-a-freeze": (
        traceback(NEW_ARGUMENT, "transformers/trainer.py") + "transformers==4.41.2\naccelerate==0.19.0",
        "accelerate",
    ),
    "old-typing-extensions": (
        traceback(NO_TYPE_IS, "torch/a.py") + pip_list(torch="2.6.0", typing_extensions="4.5.0"),
        "typing-extensions",
    ),
    "pip-check-and-a-failing-call": (
        traceback(MISFIT, "mylib/a.py: pandas.io.read(path, fast=True)") + PIP_CHECK,
        "pandas<2.0",
    ),
    "transformers-above-vllms-pin": (
        traceback("AttributeError: Qwen2Tokenizer has no attribute all_special_tokens_extended", "vllm/tokenizer.py")
        + pip_list(vllm="0.11.1", transformers="5.0.0"),
        "install",
    ),
    "matplotlib-refuses-numpy": ("ImportError: Matplotlib requires numpy>=1.23; you have 1.21.5", '"numpy>=1.23,<3"'),
    "jax-refuses-ml-dtypes": (
        "ImportError: JAX requires ml_dtypes version 0.5 or newer; installed version is 0.3.2.",
        '"ml-dtypes>=0.5,<1"',
    ),
    "only-versions-above": (
        "ImportError: An unfit version of torchao. Found version 0.10.0, but only versions above 0.16.0 work",
        "torchao",
    ),
    "version-or-higher": (
        "AssertionError: PyTorch version 2.0 or higher is required, found 1.13.1",
        "Upgrade to `torch>=2.",
    ),
    "upgrade-to-at-least": (
        "ValueError: To load this file safely, please upgrade torch to at least v2.6",
        "Upgrade to `torch>=2.",
    ),
    "trainer-needs-newer-accelerate": (NEEDS_ACCELERATE + pip_list(accelerate="0.21.0"), "accelerate"),
    "protobuf-gencode-newer": (
        "VersionError: Detected mismatched Protobuf Gencode/Runtime major versions when loading a.proto: gencode 6.31.1 runtime 5.29.5.",
        "protobuf>=6.31.1,<7",
    ),
    "protobuf-gencode-without-versions": (
        "VersionError: Detected incompatible Protobuf Gencode/Runtime versions when loading a.proto",
        "protobuf",
    ),
}
LOOK_ALIKES = {
    "another-module-is-absent": jax_without("pyyaml", "matplotlib"),
    "pip-warns-of-fsspec": "gcsfs 2024.6.1 requires fsspec==2024.6.1, but you have fsspec 2024.9.0 which is incompatible.",
    "hub-meets-the-pin": traceback(BAD_CALL, "transformers/utils/hub.py")
    + pip_list(transformers="4.46.3", huggingface_hub="0.26.2"),
    "development-version": traceback(BAD_CALL, "transformers/utils/hub.py")
    + pip_list(transformers="4.46.0.dev0", huggingface_hub="0.20.3"),
    "error-in-own-code": traceback(BAD_CALL, "transformers/utils/hub.py", "/app/own.py") + OLD_PAIR,
    "call-that-is-not-the-hubs": traceback(
        "TypeError: forward() got an unexpected keyword argument 'x'", "transformers/trainer.py"
    )
    + OLD_PAIR,
    "error-of-another-kind": traceback("ValueError: bad name", "transformers/hub.py", "huggingface_hub/hf_api.py")
    + OLD_PAIR,
    "torch-near-vllms-pin": traceback(NO_ATTRIBUTE, "vllm/worker.py", "torch/nn/module.py")
    + pip_list(vllm="0.9.1", torch="2.7.1"),
    "accelerate-meets-the-pin": traceback(NEW_ARGUMENT, "transformers/trainer.py")
    + pip_list(transformers="4.41.2", accelerate="0.30.0"),
    "series-in-words": traceback(BAD_CALL, "transformers/utils/hub.py")
    + "I have transformers 4.46.3 and huggingface_hub 0.23, both new.",
    "version-cut-short": traceback(BAD_CALL, "transformers/utils/hub.py")
    + "transformers==4.46.3\nhuggingface_hub==0.2",
    "typing-extensions-meets-the-pin": traceback(NO_TYPE_IS, "torch/a.py")
    + pip_list(torch="2.6.0", typing_extensions="4.12.2"),
    "failing-call-is-not-to-pandas": traceback(MISFIT, "mylib/a.py: self.read(pandas.concat(parts), fast=True)")
    + PIP_CHECK,
    "found-version-is-another-packages": "ImportError: flash_attn>=2.1 is required, but is missing. Found torch 2.0.1",
    "accelerate-version-unknown": NEEDS_ACCELERATE,
    "accelerate-is-new-enough": NEEDS_ACCELERATE + pip_list(accelerate="1.2.0"),
    "found-version-lacks-its-patch": "RuntimeError: This needs torch>=2.1.1, found 2.1",
    "gpu-capability-is-no-version": "RuntimeError: torch needs a GPU of capability >= 7.0, found 6.1",
    "ratio-is-no-version": "ValueError: torch expects ratio >= 0.5, got 0.25",
    "numpy-outside-the-refused-range": "ImportError: This does not support numpy>=2.0, please downgrade."
    + pip_list(numpy="1.26.4"),
    "hub-a-patch-below-the-pin": traceback(BAD_CALL, "transformers/utils/hub.py")
    + "transformers==4.46.3\nhuggingface_hub==0.23.1",
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("pin-violation", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


def test_a_broken_pin_is_not_blamed_for_a_name_that_the_installed_release_has():
    error = "ImportError: cannot import name 'hf_hub_download' from 'huggingface_hub'"
    assert "pin-violation" not in suspected(traceback(error, "transformers/utils/hub.py") + OLD_PAIR)
