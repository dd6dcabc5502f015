import pytest

from tests.support.causes import WHEEL, assert_leads
from tests.support.collected import collected
from tests.support.reports import SITE, diagnosed, frontend_report, sample, suspected, torch_report

WRONG_DLL = r'OSError: [WinError 127] Error loading "C:\v\Lib\site-packages\torch\lib\{}" or one of its dependencies.'
TRIGGERS = {
    "old-cudnn-on-the-path": (sample("cudnn-old-cudnn-on-path.txt"), "env -u LD_LIBRARY_PATH python"),
    "old-nccl-preloaded": (sample("collector/old-nccl-preloaded.md"), "env -u LD_PRELOAD python"),
    "folder-with-a-space": (
        frontend_report(
            "libcudnn:",
            WHEEL,
            "LOADED /opt/old lib/",
            variables=["LD_LIBRARY_PATH : /opt/my driver:/opt/old lib/:~/lib"],
        ),
        "grep -vxF -e '/opt/old lib/' |",
    ),
    "another-libtorch": (
        f"ImportError: {SITE}/torch/lib/libtorch_python.so: undefined symbol: _ZN2at4impl5resetEv",
        "libtorch",
    ),
    "windows-dll": (WRONG_DLL.format("shm.dll"), "PATH"),
}
LOOK_ALIKES = {
    "toolkit-on-the-path-without-an-error": torch_report(variables=["LD_LIBRARY_PATH=/usr/local/cuda/lib64"]),
    "system-cudnn-without-an-error": "Odd colours\n\nThe pictures are green.\n"
    + frontend_report(
        "libcudnn:",
        "LOADED /opt/cudnn/lib/",
        f"on disk {SITE}/nvidia/cudnn/lib/",
        variables=["LD_LIBRARY_PATH : /opt/cudnn/lib"],
    ),
    "torch-checkout": "ImportError: /src/pytorch/torch/lib/libtorch_python.so: undefined symbol: _ZN2at4impl5resetEv",
}


@pytest.mark.parametrize(("text", "fix"), TRIGGERS.values(), ids=TRIGGERS)
def test_it_leads_with_its_fix(text, fix):
    assert_leads("shadowed-library", text, fix)


@pytest.mark.parametrize("text", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(text):
    assert suspected(text) == []


def test_an_error_in_one_of_cudas_dlls_is_left_to_their_own_rule():
    assert suspected(WRONG_DLL.format("cusparse64_12.dll")) == ["cuda-library-skew"]


def test_a_renamed_copy_in_a_bundle_displaces_nothing():
    renamed = {"Loaded": "libcudnn-5c1d07ab.so.9", "Version": "9.1.0", "Folder": "/opt/asr/asr.libs", "Process": "run"}
    assert diagnosed(collected(renamed, {"Package": "nvidia-cudnn-cu12==9.5.1.17", "Folder": SITE})).findings == ()


def test_the_table_tells_the_intruder_from_the_wheels_copy():
    rows = diagnosed(sample("collector/old-nccl-preloaded.md")).findings[0].rows
    assert [(row.label, "site-packages" in row.where) for row in rows] == [("Loaded", False), ("Installed", True)]
