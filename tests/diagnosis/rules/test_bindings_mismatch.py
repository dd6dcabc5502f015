import pytest

from tests.support.causes import UNRELATED, assert_leads
from tests.support.reports import sample, smi, suspected

TRIGGERS = {
    "bindings-13-on-driver-12": (sample("bindings-13-driver-12.md"), '"cuda-bindings==12.*"'),
    "old-import-path-is-gone": (
        "ImportError: cannot import name 'nvrtc' from 'cuda' (unknown location)",
        '"cuda-python>=12.9,<13.0"',
    ),
    "bindings-module-not-yet-there": (
        "ModuleNotFoundError: No module named 'cuda.bindings'\ncuda-python 12.4.0",
        "cuda-python==12.6.2.post1",
    ),
    "no-pyx-capi": ("AttributeError: module 'cuda.ccudart' has no attribute '__pyx_capi__'", "cuda-python<12.6.1"),
}
LOOK_ALIKES = {
    "bindings-12": sample("collector/bindings-12.md"),
    "unrelated-error": UNRELATED + "cuda-bindings 13.0.1\n" + smi("570.86.15", "12.8"),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("bindings-mismatch", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []
