"""Which facts and symptoms count when there are several reports, or several texts."""

import pytest

from envtriage.diagnosis import diagnose
from envtriage_parsers import scan
from tests.support.reports import diagnosed, sample, smi, suspected, torch_report

OLD_DRIVER = torch_report("2.12.1+cu130", "13.0", False, driver="550.90.07")
ABI_ERROR = "ImportError: ops.so: undefined symbol: _ZN3c105ErrorC2Ev\n"
CUDNN_ERROR = "RuntimeError: PyTorch was compiled  against (9, 24, 0) but found runtime version (9, 13, 0).\n"
STORY = "I have been trying all sorts of things for days now and none of them has helped at all. " * 4


def test_two_whole_reports_are_never_merged():
    laptop = torch_report("2.7.1+cpu", "None", False, gpu=None, driver="No CUDA")
    diagnosis = diagnosed(laptop + torch_report())
    assert [machine.version_of("torch") for machine in diagnosis.machines] == ["2.7.1+cpu", "2.7.1+cu126"]
    assert not diagnosis.suspected


def test_the_broken_one_of_two_machines_is_diagnosed():
    assert suspected(torch_report() + OLD_DRIVER) == suspected(OLD_DRIVER + torch_report()) == ["driver-too-old"]


def test_a_report_that_every_rank_prints_is_one_machine():
    assert len(diagnosed(OLD_DRIVER * 4).machines) == 1


def test_loose_pieces_describe_one_machine():
    (machine,) = diagnosed(f"torch 2.7.1+cu126\n{smi('560.35.05', '12.6')}\n{sample('nvcc-13.txt')}").machines
    assert (machine.version_of("cuda"), machine.version_of("driver"), machine.toolkit().text) == (
        "12.6",
        "560.35.05",
        "13.0.88",
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (OLD_DRIVER, torch_report()),
        (sample("torch-old-torchvision.md"), sample("torch-healthy.txt")),
        (sample("cudnn-old-cudnn-on-path.txt"), sample("collector/healthy.md")),
        (CUDNN_ERROR, sample("collector/healthy.md")),
        ("ImportError: libcudnn.so.9: cannot open shared object file", sample("collector/healthy.md")),
        (ABI_ERROR + torch_report(), torch_report("2.6.0+cu126")),
        (OLD_DRIVER, "Updated:" + smi("580.95.05", "13.0")),
        (torch_report(packages=["torchaudio==2.5.1"]), "torchaudio 2.7.1\n"),
        ("RuntimeError: The NVIDIA driver on your system is too old (found version 11040).", smi("580.95.05", "13.0")),
        ("Failed to initialize NVML: Driver/library version mismatch", smi("580.95.05", "13.0")),
    ],
)
def test_the_newest_report_can_show_the_fault_gone(before, after):
    assert suspected(before)
    assert suspected(before, after) == []


@pytest.mark.parametrize(
    "later",
    [
        torch_report(),
        "I use torch 2.6.0+cu118 on an RTX 3060 now.",
        STORY,
        "That fixed it.",
        "That fixed it." + torch_report(),
    ],
)
def test_an_error_outlives_texts_that_show_no_change(later):
    assert suspected(ABI_ERROR + torch_report(), later) == ["extension-abi-mismatch"]


def test_typed_versions_do_not_make_a_later_report_a_change():
    assert suspected("torch 2.6 on an A100.\n" + ABI_ERROR, torch_report()) == ["extension-abi-mismatch"]


def test_talk_after_a_fatal_report_does_not_clear_it():
    assert suspected(OLD_DRIVER, STORY + "\nKeyError: 'x'") == ["driver-too-old"]


def test_an_unrelated_issue_stays_unrelated_after_a_new_report():
    assert suspected("KeyError: 'x'" + torch_report(), OLD_DRIVER) == []


@pytest.mark.parametrize(
    "error", ["RuntimeError: cuDNN error: CUDNN_STATUS_NOT_INITIALIZED", "RuntimeError: CUDA error: unknown error"]
)
def test_the_report_that_was_asked_for_explains_the_error(error):
    assert diagnosed(error).needs_report
    diagnosis = diagnosed(error, OLD_DRIVER)
    assert [(finding.cause, finding.evidence[-1].source) for finding in diagnosis.suspected] == [("driver-too-old", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "KeyError: 'x'",
        "RuntimeError: No CUDA GPUs are available" + torch_report(),
        "On my MacBook the GPU is not used.",
    ],
)
def test_no_report_is_asked_for_without_a_gpu_failure_or_with_facts(text):
    assert not diagnosed(text).needs_report


def test_a_disabled_root_no_longer_hides_its_consequence():
    reading = scan(sample("cudnn-old-cudnn-on-path.txt"))
    assert diagnose([reading], disabled=["shadowed-library"]).findings[0].cause == "cudnn-runtime-mismatch"


def test_a_traceback_shows_the_platform():
    diagnosis = diagnosed('  File "C:\\Users\\me\\train.py", line 3\n' + ABI_ERROR.replace(".so", ""))
    assert (diagnosis.platform, diagnosis.findings[0].fix.shell) == ("windows", "powershell")


def test_harmless_differences_are_named():
    assert diagnosed(torch_report(nvcc="11.8.89", driver="580.95.05")).harmless == (
        "nvcc is `11.8.89`, and nothing is being compiled.",
        "The driver supports CUDA `13.0`, and runs builds for any older one.",
    )
