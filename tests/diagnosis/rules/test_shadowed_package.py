import pytest

from tests.support.causes import assert_leads
from tests.support.collected import collected
from tests.support.reports import SITE, diagnosed, sample, suspected, torch_report
from tests.support.tracebacks import traceback

USER_SITE = "/home/me/.local/lib/python3.12/site-packages"
SECRETS = "/usr/lib/python3.12/secrets.py"
CONDA = ({"System": "environment", "Detail": "/opt/env", "Owner": "conda"}, {"System": "pip", "Version": "25.1"})
NO_SYMBOL = "OSError: libext.so: undefined symbol: helper"


def half_imported(module):
    return f"AttributeError: partially initialized module '{module}' has no attribute 'load'"


def jaxlib_in_user_site(*failures, system=()):
    return collected(
        *system,
        {"Import": "jaxlib", "Version": "0.4.38", "File": f"{USER_SITE}/jaxlib/__init__.py", "Via": "user-site"},
        {"Package": "jaxlib==0.4.38", "Folder": USER_SITE},
        {"Package": "jax==0.6.2, jaxlib==0.6.2", "Folder": SITE},
        {"Requirement": "jaxlib==0.6.2", "Of": "jax"},
        *({"Error": error, "Process": "run", "Through": "jax"} for error in failures),
    )


TRIGGERS = {
    "pythonpath-hangs-the-import": (sample("collector/import-hangs.md"), "env -u PYTHONPATH"),
    "local-torch-in-a-report": (sample("collector/local-torch.md"), "rename it"),
    "script-named-torch": (
        "File \"/srv/app/torch.py\", line 1\nAttributeError: partially initialized module 'torch' has no attribute 'rand'",
        "rename",
    ),
    "run-inside-vllms-checkout": (
        "File \"/srv/vllm/vllm/platforms/cuda.py\", line 15\nModuleNotFoundError: No module named 'vllm._C'",
        "another folder",
    ),
    "run-inside-torchs-checkout": (
        "ImportError: It appears that PyTorch has loaded the `torch/_C` folder of the PyTorch repository",
        "another folder",
    ),
    "script-named-vllm": (
        "ImportError: cannot import name 'LLM' from partially initialized module 'vllm' (most likely due to a circular import) (/srv/vllm.py)",
        "rename",
    ),
    "script-imports-itself": (traceback(half_imported("whisper"), "/srv/whisper.py", "/srv/whisper.py"), "rename"),
    "script-named-cv2-on-windows": (
        traceback("AttributeError: module 'cv2' has no attribute 'imread'", "C:\\me\\cv2.py"),
        "rename",
    ),
    "name-missing-from-local-random": (
        traceback("ImportError: cannot import name 'Random' from 'random' (/srv/random.py)", SECRETS),
        "rename",
    ),
    "standard-library-imports-local-random": (
        traceback("NameError: name 'x' is not defined", "/srv/main.py", SECRETS, "/srv/random.py"),
        "rename",
    ),
    "folder-named-datasets": (
        traceback(
            "ImportError: cannot import name 'Dataset' from 'datasets' (/srv/datasets/__init__.py)", f"{SITE}/a/b.py"
        ),
        "rename",
    ),
    "not-a-package": ("ModuleNotFoundError: No module named 'tensorrt.x'; 'tensorrt' is not a package", "rename"),
    "extension-in-user-site": (
        traceback(NO_SYMBOL, f"{SITE}/app/a.py", f"{USER_SITE}/ext/a.py", f"{SITE}/torch/_ops.py#load"),
        "PYTHONNOUSERSITE",
    ),
    "checkout-as-namespace-package": (
        "I ran pip install -e vllm\n\nImportError: cannot import name 'LLM' from 'vllm' (unknown location)",
        "folder",
    ),
    "jaxlib-in-user-site": (jaxlib_in_user_site("RuntimeError: something is amiss"), "PYTHONNOUSERSITE"),
    "user-site-under-conda": (
        jaxlib_in_user_site("RuntimeError: something is amiss", system=CONDA),
        "pip uninstall -y jaxlib",
    ),
    "old-jax-on-pythonpath": (
        collected(
            {
                "Import": "jax",
                "Version": "0.4.38",
                "File": "/opt/old/lib/python3.12/site-packages/jax/__init__.py",
                "Package": "jax",
                "Via": "PYTHONPATH",
            },
            {"Package": "jax==0.6.2", "Folder": SITE},
        ),
        "PYTHONPATH",
    ),
}
LOOK_ALIKES = {
    "own-circular-import": traceback(half_imported("utils"), "/srv/main.py", "/srv/utils.py", "/srv/models.py"),
    "own-utils-module": traceback(
        "ImportError: cannot import name 'load' from 'utils' (/srv/utils.py)", "/srv/main.py"
    ),
    "submodule-named-jax": traceback(
        "AttributeError: module 'jax' has no attribute 'helper'", "/srv/main.py", "/srv/backends/jax.py#run"
    ),
    "checkout-of-the-package": traceback(
        "ImportError: cannot import name 'X' from 'peft' (/srv/peft/src/peft/__init__.py)", f"{SITE}/a/b.py"
    ),
    "real-standard-library": traceback(
        "ImportError: cannot import name 'X' from 'typing' (/usr/lib/python3.8/typing.py)", f"{SITE}/a/b.py"
    ),
    "script-run-by-ipython": traceback("KeyError: 'x'", f"{SITE}/ipython/run.py#run", "/srv/profile.py"),
    "user-site-beside-system-packages": traceback(
        NO_SYMBOL, "/usr/lib/python3/dist-packages/app/a.py", f"{USER_SITE}/ext/a.py"
    ),
    "only-the-caller-in-user-site": traceback(NO_SYMBOL, f"{USER_SITE}/app/a.py", f"{SITE}/ext/a.py"),
    "user-site-without-an-error": jaxlib_in_user_site(),
    "vllm-warning-alone": "WARNING Failed to import from vllm._C with ModuleNotFoundError(\"No module named 'vllm._C'\")"
    + torch_report(),
    "half-imported-in-site-packages": f"File \"{SITE}/torch/x.py\", line 1\nAttributeError: partially initialized module 'torch' has no attribute 'fx'",
    "absent-module-from-user-site": traceback(
        "ModuleNotFoundError: No module named 'einops'", f"{SITE}/app/a.py", f"{USER_SITE}/ext/a.py"
    ),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("shadowed-package", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


@pytest.mark.parametrize(
    "imported",
    [
        {"Version": "0.6.2", "File": "/srv/jax/jax/__init__.py", "Package": "jax"},
        {"Version": "0.4.38"},
        {"Version": "0.4.38", "File": f"{SITE}/jax/__init__.py", "Package": "jax"},
    ],
    ids=["editable", "file-unknown", "stale-metadata"],
)
def test_an_import_that_may_be_the_installed_package_is_not_even_noted(imported):
    report = collected({"Import": "jax", **imported}, {"Package": "jax==0.6.2", "Folder": SITE})
    assert "shadowed-package" not in [finding.cause for finding in diagnosed(report).findings]


def test_a_wheel_that_lacks_its_compiled_part_is_no_checkout():
    error = traceback("ModuleNotFoundError: No module named 'vllm._C'", f"{SITE}/vllm/platforms/cuda.py")
    assert suspected(error + torch_report()) == ["broken-install"]


def test_a_checkout_that_is_the_only_copy_hides_nothing():
    imported = {"Import": "jax", "Version": "0.6.2", "File": "/srv/jax/jax/__init__.py", "Package": "(none)"}
    assert diagnosed(collected(imported)).findings == ()
