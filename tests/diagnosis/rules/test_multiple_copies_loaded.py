import pytest

from tests.support.causes import WHEEL, assert_leads
from tests.support.reports import SITE, frontend_report, suspected

TRIGGERS = {
    "two-cublas-of-one-major": (
        frontend_report("libcublas:", "LOADED /opt/a/lib/ [v13.0.2]", "LOADED /opt/b/lib/ [v13.1.1]"),
        "Remove one",
    ),
    "two-cudart-majors-refused": (
        "RuntimeError: Multiple libcudart libraries found: libcudart.so.11.0 and libcudart.so.12",
        "one CUDA major",
    ),
}
LOOK_ALIKES = {
    "two-cudart-majors-without-an-error": frontend_report(
        "libcudart:", "LOADED /opt/cuda-12.8/lib64/", "LOADED /opt/cuda-13.0/lib64/"
    ),
    "bundled-cudnn-listed-last": frontend_report("libcudnn:", WHEEL, f"LOADED {SITE}/ctranslate2.libs/"),
    "bundled-cudnn-listed-first": frontend_report("libcudnn:", f"LOADED {SITE}/ctranslate2.libs/", WHEEL),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("multiple-copies-loaded", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []
