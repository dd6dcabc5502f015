import pytest

from tests.support.causes import UNRELATED, assert_leads
from tests.support.reports import sample, suspected, torch_report

TRIGGERS = {
    "collected-stub": (sample("collector/stub-driver.md"), "env -u LD_LIBRARY_PATH"),
    "stubs-folder-on-the-path": (
        "CUDA driver is a stub library\nLD_LIBRARY_PATH=/usr/local/cuda/lib64/stubs:/opt/x",
        "grep -vxF -e /usr/local/cuda/lib64/stubs |",
    ),
    "driver-symbol-missing": ("ImportError: launcher.so: undefined symbol: cuLaunchKernel", "LD_DEBUG=libs"),
    "cuinit-error-34": ("E cuda_driver.cc:271] failed call to cuInit: UNKNOWN ERROR (34)", "LD_DEBUG=libs"),
}
LOOK_ALIKES = {
    "stubs-only-for-linking": "g++ a.o -L/usr/local/cuda/lib64/stubs -lcuda\n" + UNRELATED,
    "symbol-missing-but-cuda-works": "ImportError: /v/mine.so: undefined symbol: cuLaunchKernel" + torch_report(),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("stub-driver", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []
