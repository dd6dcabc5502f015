"""A claim is dropped where the same text speaks against it. Each case is a trigger, and the same with one change."""

import pytest

from tests.support.collected import collected
from tests.support.reports import SITE, diagnosed, pip_list, sample, suspected, torch_report, traceback

NOT_LOADED = "It stops.\n\n```\nROCk module is NOT loaded, possibly no GPU devices\n```\n"
NO_DEVICE = "It stops.\n\n```\nUnable to open /dev/kfd read-write: No such file or directory\n```\n"
NO_TARGET = "It stops.\n\n```\nptxas fatal   : Value 'sm_110' is not defined for option 'gpu-name'\n```\n"
NO_CODE = "It stops on an RX 6700 XT.\n\n```\nRuntimeError: HIP error: invalid device function\n```\n"
NO_CUDART = "libcudart.so.12: cannot open shared object file: No such file or directory"
NO_SYMBOL = f"{SITE}/ops/_C.so: error: symbol lookup error: undefined symbol: _ZN3c104cuda9SetDeviceEi"
NO_OBJECT = "It hangs.\n\n```\n:1:hip_code_object.cpp :505 : hipErrorNoBinaryForGpu: Unable to find code object\n{}```"
OLD_DRIVER = torch_report(torch="2.9.0+cu130", cuda="13.0", driver="550.54.15", available=False)
OUT_OF_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 20.00 GiB."
HIDDEN = "It is slow.\n\n`CUDA_VISIBLE_DEVICES=-1 ./bench`\n\n```\n{}no CUDA-capable device is detected\n```"
ANSWER = "It stops.\n\n```\nCMake Error: a variable is NOTFOUND\n```\n\n### {}\n\nROCk module is NOT loaded"

CASES = {
    "the module is loaded": (NO_DEVICE, NO_DEVICE.replace("```\nU", "```\nROCk module is loaded\nU")),
    "the device answers": (NO_DEVICE, NO_DEVICE.replace("No such file or directory", "Invalid argument")),
    "WSL has no module": (NOT_LOADED, NOT_LOADED + "This is Ubuntu under WSL2."),
    "the GPU is NVIDIA's": (NOT_LOADED, NOT_LOADED + torch_report()),
    "the install itself fails": (NOT_LOADED, NOT_LOADED + "Error! Bad return status for module build on kernel: 6.5"),
    "CUDA on a Radeon": (NO_TARGET, NO_TARGET + "GPU: Radeon RX 7900 XTX"),
    "the advice is followed": (NO_CODE, NO_CODE + "HSA_OVERRIDE_GFX_VERSION=10.3.0"),
    "another GPU has its code": (NO_OBJECT.format(""), NO_OBJECT.format("amdgcn-amd-amdhsa--gfx1100 - [Found]\n")),
    "a plug-in's probe": (f"It is slow.\n\n{NO_CUDART}", f"It is slow.\n\nTARGET CUDA RTL --> {NO_CUDART}"),
    "a debug line": (f"It is slow.\n\nWARNING: {NO_CUDART}", f"It is slow.\n\nDEBUG: {NO_CUDART}"),
    "the loader's own trace": (f"It stops.\n\n{NO_SYMBOL}", f"It stops.\n\n  4711:\t{NO_SYMBOL} (fatal)"),
    "the file is there": (
        f"ImportError: {NO_CUDART}",
        f"ImportError: {NO_CUDART}".replace("No such file or directory", "Permission denied"),
    ),
    "a run got past it": (f"It stops\n\n{OLD_DRIVER}", f"It stops\n\n{traceback(OUT_OF_MEMORY, 'a.py')}{OLD_DRIVER}"),
    "hidden on purpose": (
        HIDDEN.format("RuntimeError: "),
        HIDDEN.format("ggml_cuda_init: failed to initialize CUDA: "),
    ),
    "a form's field": (ANSWER.format("What happened"), ANSWER.format("Output of rocminfo")),
    "a one-line field": (
        "Table\n\nThe order is wrong.\n\n### Problem\n\nFailed to initialize NVML: Driver/library version mismatch",
        "Table\n\nThe order is wrong.\n\n### GPU\n\nFailed to initialize NVML: Driver/library version mismatch",
    ),
    "the message has its own reason": (
        f"```\n{NO_CUDART}\nValueError: Failed to load config\n```",
        f"```\n{NO_CUDART}\nValueError: Failed to load config: invalid YAML at line 3\n```",
    ),
    "the program has other output": (
        f"Ties are misordered\n\nSee.\n\n```\nWARNING: {NO_CUDART}\n```",
        f"Ties are misordered\n\nSee.\n\n```\nWARNING: {NO_CUDART}\n[2 1 0]\n```",
    ),
    "another issue's error": (f"It stops.\n\nI get this ({NO_CUDART}).", f"It stops.\n\nI found #123 ({NO_CUDART})."),
    "said to be gone": (
        f"It stops.\n\nNow the message '{NO_CUDART}' comes.",
        f"It stops.\n\nNow the message '{NO_CUDART}' no longer exists.",
    ),
}


@pytest.mark.parametrize(("trigger", "contradicted"), CASES.values(), ids=CASES)
def test_what_speaks_against_a_claim_drops_it(trigger, contradicted):
    assert suspected(trigger)
    assert suspected(contradicted) == []


def test_a_version_that_dates_a_change_is_not_the_installed_one():
    assert not diagnosed("It stops.\n\nThis warning has only been added since PyTorch 2.4").machines


def test_a_container_that_was_given_gpus_is_not_told_to_ask_for_them():
    text = "It stops\n\n```\n$ docker run --gpus all app\nWARNING: The NVIDIA Driver was not detected.\n"
    text += "RuntimeError: No CUDA GPUs are available\n```"
    assert "check the host" in diagnosed(text).suspected[0].fix.text


def with_nccl(version, *more):
    folders = ((f"{SITE}/nvidia/nccl/lib", "2.28.9", "nvidia-nccl-cu13"), ("/opt/nccl/lib", version, "(none)"))
    rows = (
        {"Loaded": "libnccl.so.2", "Version": one, "Folder": folder, "Package": package, "Process": "torch"}
        for folder, one, package in folders
    )
    return collected(*rows, *more)


@pytest.mark.parametrize(
    ("text", "confidence"),
    [
        (with_nccl("2.28.9"), None),
        (with_nccl("2.28.3"), "likely"),
        (with_nccl("2.28.3", {"Note": "--run: python exited with status 0."}), "note"),
        ("The loss differs\n\n" + with_nccl("2.28.3"), "note"),
        ("It stops\n\nRuntimeError: NCCL error in: ProcessGroup.cpp:12\n\n" + with_nccl("2.28.3"), "note"),
    ],
    ids=["the same release", "another, alone", "another, and the run works", "another topic", "a failed collective"],
)
def test_a_copy_from_outside_is_judged_by_its_release_and_its_harm(text, confidence):
    assert next((finding.confidence.value for finding in diagnosed(text).findings), None) == confidence


def test_of_several_outside_copies_the_one_that_started_it_is_blamed():
    lead = diagnosed(sample("gpu/old-cudnn-torch-run.md")).suspected[0]
    assert lead.rows[0].version == "9.13.0"
    assert "9.13.0" in lead.summary
    assert "x86_64-linux-gnu" not in lead.fix.text + "".join(lead.fix.commands)


def test_a_system_folder_is_never_taken_off_the_path():
    fix = diagnosed(with_nccl("2.28.3").replace("/opt/nccl/lib", "/usr/lib/x86_64-linux-gnu")).suspected[0].fix
    assert "first on LD_LIBRARY_PATH" in fix.text


def test_numpy_is_not_held_back_where_the_report_has_numpy_1_already():
    error = "A module that was compiled using NumPy 1.x cannot be run in NumPy 2.0.0 as it may crash."
    fix = diagnosed(f"```\nImportError: {error}\n```\n{pip_list(numpy='1.26.4', torch='2.2.0')}").suspected[0].fix
    assert (fix.commands, "restart" in fix.text) == ((), True)
