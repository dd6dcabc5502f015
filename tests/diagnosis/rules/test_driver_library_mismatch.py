import pytest

from tests.support.causes import assert_leads
from tests.support.reports import suspected

TRIGGERS = {
    "nvml-mismatch": ("Failed to initialize NVML: Driver/library version mismatch", "reboot"),
    "compat-folder-on-the-path": (
        "Error 803: system has unsupported display driver / cuda driver combination\nLD_LIBRARY_PATH=/usr/local/cuda/compat:/opt/x",
        "grep -vxF -e /usr/local/cuda/compat |",
    ),
}
LOOK_ALIKES = {"nvidia-smi-version-differs": "| NVIDIA-SMI 535.104.12   Driver Version: 537.42   CUDA Version: 12.2 |"}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("driver-library-mismatch", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []
