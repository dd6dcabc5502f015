import pytest

from tests.support.causes import assert_leads
from tests.support.collected import collected
from tests.support.reports import SITE, sample, suspected

PARTS_DIFFER = "RuntimeError: cuDNN error: CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH"
OF_ONE_PIECE = {
    "Loaded": "libcudnn.so.9, libcudnn_graph.so.9, libcudnn_ops.so.9",
    "Version": "9.5.1",
    "Folder": f"{SITE}/nvidia/cudnn/lib",
    "Process": "run",
}
RENAMED_PART = {
    **OF_ONE_PIECE,
    "Loaded": "libcudnn_ops-5c1d07ab.so.9",
    "Version": "9.1.0",
    "Folder": f"{SITE}/asr.libs",
}
TRIGGERS = {
    "mixed-folder": (sample("collector/mixed-folder.md"), "--force-reinstall --no-deps nvidia-cudnn-cu13==9.24.0.43"),
    "version-mismatch-status": (PARTS_DIFFER, "env -u LD_LIBRARY_PATH"),
    "symbol-missing-between-parts": (
        "Could not load library libcudnn_ops_train.so.8. Error: /opt/libcudnn_ops_train.so.8: undefined symbol: _ZN5cudnn3ops4initEv",
        "one cuDNN",
    ),
    "windows-procedure": (
        r'OSError: [WinError 127] The specified procedure could not be found. Error loading "C:\v\torch\lib\cudnn_cnn64_9.dll" or one of its dependencies.',
        "one cuDNN on PATH",
    ),
}
LOOK_ALIKES = {
    "unused-copy": sample("collector/unused-copy.md"),
    "linked-copy": sample("collector/linked-copy.md"),
    "renamed-part-of-another-wheel": collected(OF_ONE_PIECE, RENAMED_PART),
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("mixed-sublibraries", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


def test_a_newer_report_of_one_cudnn_clears_the_error():
    assert suspected(PARTS_DIFFER, "It still fails:\n\n" + collected(OF_ONE_PIECE)) == []
