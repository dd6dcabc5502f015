import pytest

from tests.support.causes import assert_leads
from tests.support.reports import diagnosed, pip_list, suspected, traceback

NO_DOWNLOAD = (
    "ImportError: cannot import name 'cached_download' from 'huggingface_hub' (/v/huggingface_hub/__init__.py)"
)
NO_METADATA = "AttributeError: module 'torchaudio' has no attribute 'AudioMetaData'"
NO_PKG_RESOURCES = "ModuleNotFoundError: No module named 'pkg_resources'"
BUILD_SITE = "/tmp/pip-build-env-k2/overlay/lib/python3.12/site-packages"
NOTEBOOK = """
File /v/lib/python3.11/site-packages/oldlib/core.py:12, in load()
---> 12 x = np.float(1)

File /v/lib/python3.11/site-packages/numpy/__init__.py:324, in __getattr__(attr)
--> 324     raise AttributeError(__former_attrs__[attr])

AttributeError: module 'numpy' has no attribute 'float'.
"""
UNPLACED = "ImportError: cannot import name 'cached_download'"
TAKEN = "ValueError: 'aimv2' is already used by a Transformers config, pick another name."

# A text, and what the summary says.
TRIGGERS = {
    "removed-function": (NO_DOWNLOAD, "uses `huggingface_hub.cached_download`, which huggingface-hub removed in 0.26."),
    "installed-is-newer-than-the-atlas": (
        NO_DOWNLOAD + pip_list(huggingface_hub="99.0.0"),
        "removed in 0.26, but you have `99.0.0`.",
    ),
    "notebook-traceback": (NOTEBOOK, "`oldlib` uses `numpy.float`, which numpy removed in 1.24."),
    "numpy-says-removed": (
        "AttributeError: `np.Inf` was removed in the NumPy 2.0 release. Use `np.inf` instead.",
        "numpy removed in 2.0",
    ),
    "removed-ndarray-method": (
        "AttributeError: `ptp` was removed from the ndarray class in NumPy 2.0.",
        "`ndarray.ptp`",
    ),
    "jax-says-removed": (
        "AttributeError: jax.tree_map was removed in JAX v0.6.0: use jax.tree.map.",
        "jax removed in 0.6",
    ),
    "removed-in-a-patch": ("AttributeError: module 'jax.random' has no attribute 'KeyArray'", "jax removed in 0.4.24"),
    "removed-module": ("ModuleNotFoundError: No module named 'torch._six'", "torch removed in 2.0"),
    "module-error-without-its-type": (
        "No module named 'torchvision.transforms.functional_tensor'",
        "torchvision removed in 0.17",
    ),
    "added-and-later-removed": (NO_METADATA, "torchaudio has only from 2.1 to 2.8.0."),
    "installed-version-shows-the-removal": (NO_METADATA + pip_list(torchaudio="2.9.1"), "torchaudio removed in 2.9"),
    # The module was found, so the releases without it are out of the question.
    "name-gone-from-pkg-resources": (
        "ImportError: cannot import name 'packaging' from 'pkg_resources'",
        "setuptools removed in 70.0",
    ),
    "pkg-resources-gone-from-new-setuptools": (
        NO_PKG_RESOURCES + pip_list(setuptools="82.0.0"),
        "setuptools removed in 82.0",
    ),
    "pkg-resources-in-an-isolated-build": (
        traceback(NO_PKG_RESOURCES, "setuptools/build_meta.py", "/src/setup.py", site=BUILD_SITE),
        "removed in 82.0",
    ),
    "pkg-resources-in-a-library": (
        traceback(NO_PKG_RESOURCES, "oldlib/core.py"),
        "`oldlib` uses `pkg_resources`, which setuptools removed in 82.0.",
    ),
    "keras-internal-path": (
        "AttributeError: module 'keras._tf_keras.keras.backend' has no attribute 'get_session'",
        "`keras.backend.get_session`",
    ),
    "module-from-the-source-line": (
        traceback(UNPLACED, "a/b.py: from huggingface_hub import HfApi, cached_download"),
        "removed in 0.26",
    ),
    "version-in-words": (NO_DOWNLOAD + "\n\nI have huggingface_hub 0.30.1.", "but you have `0.30.1`"),
    "model-type-adopted": (
        traceback(TAKEN, "serve/ovis.py", "transformers/models/auto/configuration_auto.py"),
        "`serve` registers the model type `aimv2`, which transformers has itself from 4.54 on.",
    ),
    "keras-3-in-transformers": (
        "ValueError: Your currently installed version of Keras is Keras 3, but this is not yet supported in Transformers.",
        "needs Keras 2",
    ),
}
LOOK_ALIKES = {
    "typo": "AttributeError: module 'numpy' has no attribute 'arrray'",
    "installed-has-it": NO_DOWNLOAD + pip_list(huggingface_hub="0.25.2"),
    "may-be-absent": NO_PKG_RESOURCES,
    "providers-own": traceback(NO_DOWNLOAD, "huggingface_hub/hf_api.py"),
    "only-deprecated": "DeprecationWarning: `np.float` is a deprecated alias for the builtin `float`.",
    "a-script-named-keras": "ModuleNotFoundError: No module named 'keras.engine'; 'keras' is not a package",
    "absent-on-a-python-before-the-removal": traceback(
        NO_PKG_RESOURCES, "a/b.py", site="/v/lib/python3.7/site-packages"
    ),
    "source-line-of-another-name": traceback(UNPLACED, "a/b.py: from huggingface_hub import HfApi"),
    "never-public-in-keras-2": "AttributeError: module 'keras.api._v2.keras.utils' has no attribute 'np_utils'",
    "own-model-registered-twice": TAKEN.replace("aimv2", "my_model"),
    "registered-twice-before-its-adoption": TAKEN + pip_list(transformers="4.50.3"),
}


@pytest.mark.parametrize(("text", "summary"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_dates_the_name_and_names_its_caller(text, summary):
    assert suspected(text) == ["package-too-new"]
    assert summary in diagnosed(text).findings[0].summary


def test_the_installed_release_decides_the_side():
    assert suspected(NO_METADATA + pip_list(torchaudio="2.0.2")) == ["package-too-old"]


def test_pythons_suggestion_decides_the_side():
    assert suspected(f"{NO_METADATA}. Did you mean: 'sox_effects'?") == ["package-too-old"]


def test_the_fix_holds_the_package_back():
    assert_leads("package-too-new", NO_DOWNLOAD, "huggingface-hub")


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_is_not_called_too_new(text):
    assert not {"package-too-old", "package-too-new"} & set(suspected(text))
