import pytest

from tests.support.causes import assert_leads
from tests.support.reports import suspected, torch_report

START_FAILED = 'OSError: [WinError 1114] Failed. Error loading "C:\\v\\torch\\lib\\{}" or one of its dependencies.'
TRIGGERS = {
    "glibc": (
        "ImportError: /lib64/libc.so.6: version `GLIBC_2.38' not found (required by x.so)" + torch_report(),
        "newer system",
    ),
    "libstdcxx-in-conda": (
        "ImportError: /opt/conda/lib/libstdc++.so.6: version `GLIBCXX_3.4.32' not found",
        "libstdcxx-ng",
    ),
    "c10-dll-fails-to-start": (START_FAILED.format("c10.dll"), "Visual C++"),
    "onnxruntime-dll-in-german": (
        "ImportError: DLL load failed while importing onnxruntime_pybind11_state: Eine DLL-Initialisierungsroutine ist",
        "Visual C++",
    ),
}
LOOK_ALIKES = {
    "c10-dll-of-an-older-torch": START_FAILED.format("c10.dll") + torch_report(torch="2.5.1+cu124", cuda="12.4"),
    "dll-of-another-vendor": START_FAILED.format("vendor.dll"),
    "tensorflow-dll": "ImportError: DLL load failed while importing _pywrap_tf: A dynamic link library (DLL) initialization routine failed.",
    "old-glibc-without-an-error": torch_report().replace("2.35", "2.17"),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("system-runtime-too-old", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []
