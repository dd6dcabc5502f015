import pytest

from envtriage.triage.verdict import judge
from tests.support.causes import assert_leads
from tests.support.collected import collected
from tests.support.reports import SITE, suspected
from tests.support.tracebacks import traceback

HERE = {"System": "environment", "Detail": "/srv/venv", "Owner": "venv"}
OTHER_SITE = "/opt/conda/envs/ml/lib/python3.10/site-packages"
NO_TORCH = "ModuleNotFoundError: No module named 'torch'"
PIP_LIST = "\n```\nPackage Version\n------- -------\nclip 0.2.0\ntorch 2.5.1\n```\n"
NO_LIBPYTHON = "ImportError: libpython{}.so.1.0: cannot open shared object file"
NO_NAME = "ImportError: cannot import name 'helper' from 'jax'"


def other(found_as, has=""):
    return {"Python": "/opt/base/bin/python", "Version": "3.11.7", "Found as": found_as, "Has": has}


def failed_run(error):
    return {"Error": error, "Process": "run"}


TRIGGERS = {
    "other-pip": (collected(HERE, other("pip", "torch==2.5.1"), failed_run(NO_TORCH)), "pip"),
    "another-name": (
        collected(
            HERE, other("pip", "opencv-python==4.10.0.84"), failed_run("ModuleNotFoundError: No module named 'cv2'")
        ),
        "pip",
    ),
    "not-activated": (collected(HERE, other("nearby", "torch==2.5.1"), failed_run(NO_TORCH)), "Activate"),
    "other-pip-and-a-pasted-error": (f"{NO_TORCH}\n\n{collected(HERE, other('pip'))}", "pip"),
    "run-elsewhere": (collected(HERE, other("run"), {"Package": "torch==2.5.1"}, failed_run(NO_TORCH)), "Python"),
    "kernel-elsewhere": (f"{NO_NAME}\n\n{collected(HERE, other('kernel'))}", "%run"),
    "report-without-the-framework": (traceback(NO_NAME, f"{OTHER_SITE}/jax/a.py") + collected(HERE), "report"),
    "listed": (traceback(NO_TORCH, "/srv/app/main.py") + PIP_LIST, "Python"),
    "said": (f"It fails although PyTorch is installed.\n\n{NO_TORCH}", "Python"),
    "satisfied-elsewhere": (
        f"Requirement already satisfied: einops in {OTHER_SITE} (0.8.0)\n\n"
        + traceback("ModuleNotFoundError: No module named 'einops'", f"{SITE}/app/a.py"),
        "Python",
    ),
    "compiled-for-another": (
        "ImportError: Python version mismatch: module was compiled for Python 3.8, but the interpreter version is "
        "incompatible: 3.10.12",
        "PYTHONPATH",
    ),
    "two-releases": (
        traceback("ModuleNotFoundError: No module named 'regex._regex'", f"{SITE}/a/b.py", f"{OTHER_SITE}/regex/c.py"),
        "PYTHONPATH",
    ),
    "symbol-of-python": ("ImportError: /srv/ops.so: undefined symbol: _PyThreadState_UncheckedGet", "this Python"),
    "library-of-python": (traceback(NO_LIBPYTHON.format("3.8"), f"{SITE}/gym/__init__.py"), "this Python"),
    "announced-in-a-log": (
        f"Requirement already satisfied: facekit in {OTHER_SITE} (0.7.3)\n\n** Python executable: /srv/app/bin/python\n"
        + traceback("ModuleNotFoundError: No module named 'facekit'", "/srv/app/nodes.py"),
        "the Python that has the package",
    ),
}
LOOK_ALIKES = {
    "other-pip-and-no-failure": collected(HERE, other("pip")),
    "installed-nowhere": collected(HERE, other("pip"), other("nearby"), failed_run(NO_TORCH)),
    "not-installed": traceback(NO_TORCH, "/srv/app/main.py"),
    "typed-version": f"torch version: 2.5.1\n\n{NO_TORCH}",
    "said-of-another": f"CUDA is already installed.\n\n{NO_TORCH}",
    "namesake": traceback("ModuleNotFoundError: No module named 'clip'", "/srv/app/main.py") + PIP_LIST,
    "plain-bug-elsewhere": collected(HERE, other("run"), failed_run("KeyError: 'x'")),
    "same-environment": traceback(NO_NAME, f"{SITE}/jax/a.py") + collected(HERE),
    "same-under-a-masked-home": traceback(NO_NAME, "/home/me/venv/lib/python3.12/site-packages/jax/a.py")
    + collected({**HERE, "Detail": "~/venv"}),
    "report-has-the-framework": traceback(NO_NAME, f"{OTHER_SITE}/jax/a.py")
    + collected(HERE, {"Package": "jax==0.6.2"}),
    "listed-in-the-same-environment": f"Requirement already satisfied: tensorrt in {SITE} (10.0.1)\n\n"
    + traceback("ModuleNotFoundError: No module named 'tensorrt'", f"{SITE}/app/a.py"),
    "embedded-python": "./server: symbol lookup error: ./plugin.so: undefined symbol: PyFloat_Type",
    "symbol-of-a-library": "ImportError: /srv/ops.so: undefined symbol: pytorch_qnnp_initialize",
    "absent-from-both": traceback("ModuleNotFoundError: No module named 'einops'", f"{OTHER_SITE}/jax/a.py")
    + collected(HERE),
    "isolated-build": traceback(NO_NAME, "/tmp/pip-build-env-k2/overlay/lib/python3.12/site-packages/jax/a.py")
    + collected(HERE),
    "report-cut-short": traceback(NO_NAME, f"{OTHER_SITE}/jax/a.py") + collected(HERE).partition("End of")[0],
    "the-reports-python-is-not-the-programs": f"Requirement already satisfied: facekit in {OTHER_SITE} (0.7.3)\n\n"
    + traceback("ModuleNotFoundError: No module named 'facekit'", "/srv/app/nodes.py")
    + collected({"System": "python", "Version": "3.12.3", "Detail": "/usr/bin/python3"}),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("wrong-interpreter", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


def test_an_install_after_the_error_is_its_answer():
    assert suspected(traceback(NO_TORCH, "/srv/app/main.py"), PIP_LIST) == []


def test_the_running_pythons_own_library_is_only_off_the_path():
    assert suspected(traceback(NO_LIBPYTHON.format("3.12"), f"{SITE}/gym/__init__.py")) == ["missing-library"]


def test_an_environment_nearby_is_a_folder_to_activate():
    nearby = {**other("nearby", "torch==2.5.1"), "Python": "/srv/app/.venv"}
    fix = judge(collected(HERE, nearby, failed_run(NO_TORCH))).diagnosis.suspected[0].fix
    assert fix.text == "Activate the environment `/srv/app/.venv`, and run your program again."
