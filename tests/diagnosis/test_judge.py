"""Each row of the judge's table decides one case that no other row would decide alike."""

import pytest

from envtriage.diagnosis import judge
from tests.support.collected import collected
from tests.support.reports import SITE, diagnosed, frontend_report, sample, smi, tensorflow_form, torch_report

OLD_DRIVER = torch_report(torch="2.9.0+cu130", cuda="13.0", driver="550.54.15", available=False, nvcc="13.0.88")
OLD_AUDIO = torch_report(packages=["torchaudio==2.5.1"])
NO_CUDA = "AssertionError: Torch not compiled with CUDA enabled"
NO_CUDART = "ImportError: libcudart.so.12: cannot open shared object file: No such file or directory"
AUDIO_IMPORT = f"""
Traceback (most recent call last):
  File "run.py", line 1, in <module>
  File "{SITE}/torchaudio/__init__.py", line 2, in <module>
OSError: it could not be loaded
"""
STUB = "RuntimeError: CUDA error: CUDA driver is a stub library"
NO_NVRTC = (
    {"Import": "cupy", "Version": "13.3.0", "File": f"{SITE}/cupy/__init__.py"},
    {"Error": "OSError: libnvrtc.so.12: cannot open shared object file: No such file or directory", "Process": "cupy"},
)
OLD_CUDNN = sample("cudnn-old-cudnn-on-path.txt")
CUDNN_FAILS = "RuntimeError: cuDNN error: CUDNN_STATUS_NOT_INITIALIZED"
RUN_WORKS = {"Note": "--run: python exited with status 0."}

# The texts, the cause, and its confidence. None where the fault is dropped.
CASES = {
    "cleared": ([STUB, "It still fails:" + torch_report()], "stub-driver", None),
    "contradicted": (["It stops under WSL2.\n\nROCk module is NOT loaded"], "driver-missing", None),
    "routine": (
        ["It stops.\n\nFailed to load library: libnvinfer.so.10: cannot open shared object file"],
        "missing-library",
        None,
    ),
    "not-a-report": ([f"[RFC] Errors\n\n{sample('cudnn-old-cudnn-on-path.txt')}"], "shadowed-library", "note"),
    "works": ([collected(*NO_NVRTC, RUN_WORKS)], "missing-library", "note"),
    "cpu-meant": ([f"I run it on the CPU.\n\n{NO_CUDA}"], "cpu-only-build", "note"),
    "confirmed": ([f"It stops.\n\n{CUDNN_FAILS}\n{OLD_CUDNN}"], "shadowed-library", "confirmed"),
    "explains": ([f"It stops.\n\n{NO_CUDART}"], "missing-library", "likely"),
    "complaint": (["torch does not see my GPU\n\nCUDA_VISIBLE_DEVICES=-1"], "gpu-hidden", "likely"),
    "breaks": ([f"It stops.\n{AUDIO_IMPORT}{OLD_AUDIO}"], "companion-mismatch", "likely"),
    "another-error": ([f"It stops.\n\nKeyError: 'lm_head.weight'\n{OLD_CUDNN}"], "shadowed-library", "note"),
    "refused": ([f"Odd colours\n\nSee.\n{OLD_CUDNN}"], "shadowed-library", "likely"),
    "differs": ([sample("cudnn-cu12-parts-on-path.txt")], "shadowed-library", "likely"),
    "gpu-and-only-output": ([f"Odd colours\n{OLD_DRIVER}"], "driver-too-old", "likely"),
    "gpu-and-spoken-of": ([f"Slow\n\nMy GPU stays cold.\n{OLD_DRIVER}"], "driver-too-old", "likely"),
    "bare": ([OLD_AUDIO], "companion-mismatch", "likely"),
}


def ruling_in(texts, cause):
    return next(((one.confidence.value, one.reason) for one in diagnosed(*texts).findings if one.cause == cause), None)


@pytest.mark.parametrize("row", judge.TABLE, ids=lambda row: row.name)
def test_each_row_decides_its_case(row, monkeypatch):
    texts, cause, confidence = CASES[row.name]
    assert ruling_in(texts, cause) == (confidence and (confidence, row.reason))

    monkeypatch.setattr(judge, "TABLE", [other for other in judge.TABLE if other is not row])
    assert ruling_in(texts, cause)[0] != confidence


@pytest.mark.parametrize(
    "text",
    [
        collected({"GPU": "0", "Name": "NVIDIA L4"}, *NO_NVRTC, RUN_WORKS),
        f"It stops.\n\n{NO_CUDART}\n\n{collected(RUN_WORKS)}",
    ],
)
def test_a_run_that_succeeded_excuses_neither_an_idle_gpu_nor_another_run(text):
    assert ruling_in([text], "missing-library")[0] == "likely"


def test_a_run_that_succeeded_does_not_excuse_an_import_that_failed():
    failed = {"Import": "cupy", "File": f"{SITE}/cupy/__init__.py", "Error": NO_CUDART}
    assert ruling_in([collected(failed, RUN_WORKS)], "missing-library")[0] == "likely"


def test_each_case_has_its_row():
    assert list(CASES) == [row.name for row in judge.TABLE]


@pytest.mark.parametrize(
    "text",
    [
        f"Odd colours\n\nThe pictures are green.\n{OLD_DRIVER}",
        f"It stops on my GPU.\n\nKeyError: 'lm_head.weight'\n{OLD_DRIVER}",
        f"Odd colours\n{OLD_AUDIO}",
        f"It stops.\n{AUDIO_IMPORT.replace('torchaudio', 'peft')}{OLD_AUDIO}",
        f"It stops.\n{AUDIO_IMPORT.replace('<module>', 'load')}{OLD_AUDIO}",
    ],
)
def test_anything_else_is_a_note(text):
    assert {finding.reason for finding in diagnosed(text).findings} == {judge.UNRELATED.reason}


@pytest.mark.parametrize(
    "words",
    [
        "Training is slow, it seems to run on the CPU",
        "RuntimeError: NCCL error in: ProcessGroup.cpp:12",
        "PyTorch cannot find the GPU.\n\nKeyError: 'cuda'",
    ],
)
def test_a_fault_of_all_gpu_work_answers_any_trouble_with_the_gpu(words):
    assert [one.cause for one in diagnosed(f"Help\n\n{words}\n{OLD_DRIVER}").suspected] == ["driver-too-old"]


@pytest.mark.parametrize(
    "text",
    [
        "Wrong gradient\n" + tensorflow_form("2.15.0", gpu="Not using GPU", system="Windows 11"),
        "Wrong gradient\n\nIt is zero.\n```\nERROR: pip's dependency resolver does not currently take into account all"
        " the packages that are installed.\ntorchaudio 2.5.1 requires torch==2.5.1, but you have torch 2.7.1 which is"
        " incompatible.\nSuccessfully installed torch-2.7.1\nEpoch 1: loss=0.3\n```",
        f'Wrong gradient\n\nIt is zero.\n```\nTraceback (most recent call last):\n  File "collect_env.py", line 9, in main\n{NO_CUDART}\n```',
    ],
    ids=["a form's answer", "the resolver's remark", "the collector's own traceback"],
)
def test_noise_beside_another_topic_is_no_complaint(text):
    diagnosis = diagnosed(text)
    assert (diagnosis.focus.kind.value, diagnosis.suspected, diagnosis.needs_report) == ("other", (), False)


NCCL = "torch.distributed.DistBackendError: NCCL error in: ProcessGroupNCCL.cpp:1970, unhandled cuda error"
PLACEHOLDER = "### Your current environment\n\n```text\nYour output of `python collect_env.py` here\n```\n"


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        (f"It hangs\n\n{PLACEHOLDER}\n{NCCL}", True),
        ("My GPU is not detected", True),
        ("My GPU is not detected on Android", False),
        ("My GPU is not detected\n\n### OS platform\n\nmacOS 14.5", False),
        ("I run it on the CPU.\n\nRuntimeError: No CUDA GPUs are available", False),
        (f"It hangs\n\n{NCCL}{torch_report()}", False),
        (f"It hangs\n\n{NCCL}{frontend_report()}{smi('580.65.06', '13.0')}", False),
        (f"[RFC] Retry\n\n{NCCL}", False),
        ("It stops\n\nKeyError: 'lm_head.weight'", False),
        ("It stops\n\nImportError: libGL.so.1: cannot open shared object file: No such file or directory", False),
    ],
)
def test_a_report_is_asked_for_where_versions_could_be_behind_the_failure(text, asks):
    assert diagnosed(text).needs_report is asks
