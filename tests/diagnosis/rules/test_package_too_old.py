import pytest

from tests.support.causes import UNRELATED, assert_leads
from tests.support.reports import SITE, diagnosed, pip_list, suspected, torch_report, traceback

NO_REGISTER_FAKE = "AttributeError: module 'torch.library' has no attribute 'register_fake'"
NO_CACHE = "cannot import name 'EncoderDecoderCache' from 'transformers'"
NO_QWEN3 = "ValueError: The checkpoint you are trying to load has model type `qwen3` but Transformers does not recognize this architecture."
WRAPPER = (
    "RuntimeError: Failed to import transformers.trainer because of the following error (look up to see its traceback):"
)
TOKENIZER = "Exception: data did not match any variant of untagged enum ModelWrapper at line 9 column 3"
ROPE = (
    "ValueError: `rope_scaling` must be a dictionary with two fields, `type` and `factor`, got {'rope_type': 'llama3'}"
)
COLAB = """```
[/usr/local/lib/python3.10/dist-packages/transformers/models/auto/configuration_auto.py](https://localhost:8080/#) in __getitem__(self, key)
--> 710             raise KeyError(key)

KeyError: 'mistral'
```"""

# A text, and what the summary says.
TRIGGERS = {
    "bare-error": (NO_REGISTER_FAKE, "The program uses `torch.library.register_fake`, which torch added in 2.4."),
    "inside-chinese-text": ("运行时出错：module 'torch.nn' has no attribute 'RMSNorm'。", "which torch added in 2.4"),
    "caller-and-installed-version": (
        traceback(NO_REGISTER_FAKE, "/app/main.py", "mylib/ops.py") + pip_list(torch="2.2.1+cu121"),
        "`mylib` uses `torch.library.register_fake`, which torch added in 2.4, but you have `2.2.1+cu121`.",
    ),
    "very-old-release": (NO_REGISTER_FAKE + pip_list(torch="1.7.1"), "added in 2.4, but you have `1.7.1`"),
    "nvidia-prerelease": (NO_REGISTER_FAKE + pip_list(torch="2.4.0a0+07cecf4168.nv24.5"), "added in 2.4"),
    "torch-xpu": ("AttributeError: module 'torch' has no attribute 'xpu'", "added in 2.3"),
    "import-by-a-library": (
        traceback(f"ImportError: {NO_CACHE} ({SITE}/transformers/__init__.py)", "peft/peft_model.py"),
        "`peft` uses",
    ),
    "wrapped-by-transformers": (
        traceback(f"{WRAPPER}\n{NO_CACHE}", "transformers/pipelines/base.py"),
        "transformers added in 4.43",
    ),
    "models-own-code": (
        traceback(f"ImportError: {NO_CACHE}", "/root/.cache/huggingface/modules/transformers_modules/a/b/modeling.py"),
        "The model's own code uses",
    ),
    "missing-module-in-a-script": (
        traceback("ModuleNotFoundError: No module named 'transformers.cache_utils'", "/app/a.py"),
        "`a.py` uses",
    ),
    "protobuf-builder": (
        "ImportError: cannot import name 'builder' from 'google.protobuf.internal'",
        "protobuf added in 3.20",
    ),
    "unknown-model-type": (NO_QWEN3, "The checkpoint has the model type `qwen3`, which transformers added in 4.51."),
    "model-type-as-key-error": (
        traceback("KeyError: 'mistral'", "transformers/models/auto/configuration_auto.py"),
        "added in 4.34",
    ),
    "tokenizer-class": (
        "ValueError: Tokenizer class Qwen2Tokenizer does not exist or is not currently imported.",
        "added in 4.37",
    ),
    "diffusers-pipeline": (
        traceback(
            "AttributeError: module diffusers has no attribute FluxPipeline",
            "diffusers/pipelines/pipeline_loading_utils.py: pipeline_cls = getattr(diffusers_module, class_name)",
            "diffusers/utils/import_utils.py",
        ),
        "What is being loaded needs `diffusers.FluxPipeline`, which diffusers added in 0.30.",
    ),
    "pickled-name": (
        "AttributeError: Can't get attribute '_rebuild_parameter_with_state' on <module 'torch._utils' from 'x.py'>",
        "What is being loaded needs",
    ),
    "aten-operator": ("AttributeError: '_OpNamespace' 'aten' object has no attribute 'rms_norm'", "`aten::rms_norm`"),
    "submodule-on-an-old-release": (
        "AttributeError: module 'torch.distributed' has no attribute 'tensor'" + pip_list(torch="1.13.1"),
        "in 2.0",
    ),
    "int1-dtype": ("AttributeError: module 'torch' has no attribute 'int1'", "added in 2.6"),
    "float8-dtype": ("AttributeError: module 'torch' has no attribute 'float8_e4m3fn'", "added in 2.1"),
    "private-function": (
        "AttributeError: module 'torch' has no attribute '_grouped_mm'",
        "`torch._grouped_mm`, which torch has from 2.8 on",
    ),
    "dynamo-setting": (
        "AttributeError: torch._dynamo.config.recompile_limit does not exist" + pip_list(torch="2.6.0"),
        "from 2.7 on",
    ),
    "colab-traceback": (COLAB, "`mistral`, which transformers added in 4.34"),
    "tokenizer-file-format": (TOKENIZER, "reads from 4.45 on"),
    "rope-settings": (ROPE + pip_list(transformers="4.40.2"), "reads from 4.43 on"),
    "onnx-ir-version": (
        "Load model from m.onnx failed: Unsupported model IR version: 10, max supported IR version: 9",
        "newer revision",
    ),
}
LOOK_ALIKES = {
    "typo": "AttributeError: module 'torch' has no attribute 'tensor_as'",
    "always-there": "AttributeError: module 'torch' has no attribute 'nn'",
    "beyond-the-atlas": "ImportError: cannot import name 'Trainer' from 'mylib.engine'",
    "unknown-model": NO_QWEN3.replace("qwen3", "my_own_model"),
    "key-of-another-mapping": traceback("KeyError: 'mistral'", "mylib/registry.py"),
    "installed-has-it": NO_REGISTER_FAKE + torch_report(),
    "its-series-has-it": NO_REGISTER_FAKE + pip_list(torch="2.4.0"),
    "newer-than-the-atlas": NO_REGISTER_FAKE + pip_list(torch="9.0.0"),
    "no-such-release-for-this-python": traceback(NO_REGISTER_FAKE, "a/b.py", site=SITE.replace("3.12", "3.13")),
    "providers-own": "module 'jax.lax' has no attribute 'empty'\n"
    + traceback("AttributeError: module 'jax.lax' has no attribute 'empty'", "jax/_src/ad.py: jax.lax.empty(x)"),
    "submodule-not-imported": "AttributeError: module 'torch.distributed' has no attribute 'tensor'",
    "left-out-of-this-build": "AttributeError: module 'torch.distributed' has no attribute 'all_gather_into_tensor'",
    "circular": NO_REGISTER_FAKE.replace("module", "partially initialized module"),
    "empty-folder": f"ImportError: {NO_CACHE} (unknown location)",
    "script-of-that-name": f"ImportError: {NO_CACHE} (C:\\work\\transformers.py)",
    "absent-package": "ModuleNotFoundError: No module named 'functorch'",
    "survived": f"UserWarning: no fast path: {NO_CACHE}\n{UNRELATED}",
    "faulty-file-beside-new-tokenizers": TOKENIZER + pip_list(tokenizers="0.21.0"),
    "faulty-file-beside-new-transformers": TOKENIZER + pip_list(transformers="4.51.0"),
    "faulty-rope-settings": ROPE.replace("rope_type", "kind"),
}


@pytest.mark.parametrize(("text", "summary"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_dates_the_name_and_names_its_caller(text, summary):
    assert suspected(text) == ["package-too-old"]
    assert summary in diagnosed(text).findings[0].summary


def test_the_fix_names_a_release_that_has_it():
    assert_leads("package-too-old", NO_QWEN3 + pip_list(transformers="4.48.3"), "4.51")


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_is_not_called_too_old(text):
    assert not {"package-too-old", "package-too-new"} & set(suspected(text))
