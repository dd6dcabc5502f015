import pytest

from tests.support.causes import assert_leads
from tests.support.reports import pip_list, suspected, torch_report, traceback


def one_log(*blocks):
    return "```\n" + "\n".join(block.strip("`\n") for block in blocks) + "\n```"


SIZE_CHANGED = "ValueError: numpy.dtype size changed, may indicate binary incompatibility. Expected {} from C header, got {} from PyObject"
NO_MULTIARRAY = "ImportError: numpy.core.multiarray failed to import"
NO_ARRAY_API = traceback("AttributeError: _ARRAY_API not found", "fastgeo/_native.py")
TRIGGERS = {
    "old-torch-on-numpy-2": (
        "RuntimeError: Numpy is not available" + torch_report("2.2.2+cu121", "12.1", packages=["numpy==2.1.0"]),
        '"numpy>=1.26,<2"',
    ),
    "dtype-size-without-numbers": (
        "ValueError: numpy.dtype size changed, may indicate binary incompatibility.",
        '"numpy>=1.24,<2"',
    ),
    "numpy-api-too-old": (
        "RuntimeError: module compiled against API version 0x10 but this version of numpy is 0xe",
        "--upgrade numpy",
    ),
    "dtype-shrank": (SIZE_CHANGED.format(96, 88), '"numpy>=1.24,<2"'),
    "dtype-grew": (SIZE_CHANGED.format(88, 80), "--upgrade numpy"),
    "numpys-own-module": (traceback(SIZE_CHANGED.format(96, 88), "numpy/random/_pickle.py"), "Restart Python"),
    "numpy-1-module-notice": (
        "ImportError: A module that was compiled using NumPy 1.x cannot be run in\nNumPy 2.0.2",
        '"numpy>=1.24,<2"',
    ),
    "multiarray-on-numpy-2": (NO_MULTIARRAY + pip_list(numpy="2.0.2"), "numpy"),
    "ndarray-is-not-ndarray": (
        "TypeError: expected np.ndarray (got numpy.ndarray)" + pip_list(torch="2.0.1", numpy="2.0.2"),
        "numpy",
    ),
    "no-array-api-then-bare-import-error": (
        one_log(NO_ARRAY_API, traceback("ImportError", "fastgeo/_native.py")),
        '"numpy>=1.26,<2"',
    ),
    "no-array-api-then-failed-initialization": (
        one_log(NO_ARRAY_API, traceback("ImportError: initialization failed", "fastgeo/_native.py")),
        '"numpy>=1.26,<2"',
    ),
}
LOOK_ALIKES = {
    "torch-supports-numpy-2": "RuntimeError: Numpy is not available" + torch_report(packages=["numpy==2.1.0"]),
    "only-a-warning": "RuntimeWarning: numpy.dtype size changed, may indicate binary incompatibility. Expected 96, got 88",
    "multiarray-without-a-version": NO_MULTIARRAY,
    "later-error-in-another-package": one_log(NO_ARRAY_API, traceback("ImportError", "plotter/__init__.py")),
    "later-error-of-another-kind": one_log(NO_ARRAY_API, traceback("KeyError: 'region'", "fastgeo/_native.py")),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("numpy-abi-mismatch", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


def test_a_newer_list_with_numpy_1_clears_the_error():
    error = "ImportError: A module that was compiled using NumPy 1.x cannot be run in\nNumPy 2.0.2"
    assert suspected(error, pip_list(numpy="2.0.2")) == ["numpy-abi-mismatch"]
    assert suspected(error, pip_list(numpy="1.26.4")) == []
