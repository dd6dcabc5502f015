"""A claim agrees with the report, and a fix breaks nothing else on that machine."""

import pytest

from tests.support.reports import SITE, diagnosed, sample, suspected, torch_report

BLACKWELL = {"torch": "2.7.1+cu128", "cuda": "12.8", "gpu": "NVIDIA GeForce RTX 5090", "driver": "575.57.08"}
VLLM_FAILS = f"ImportError: {SITE}/vllm/_C.abi3.so: undefined symbol: _ZN3c104cuda9SetDeviceEi\n"


def lead(text):
    return diagnosed(text).suspected[0]


def test_a_warning_from_another_torch_than_the_reported_one_says_so():
    warning = (
        "NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch installation.\n"
        "The current PyTorch install supports CUDA capabilities sm_50 sm_80 sm_90.\n"
    )
    finding = lead(warning + torch_report(**BLACKWELL))
    assert finding.summary.endswith("though the reported one has.")
    assert finding.fix.commands == ()


@pytest.mark.parametrize(
    ("machine", "command"),
    [
        (BLACKWELL, "install vllm==0.10.1.1"),
        ({}, "install torch==2.6.0+cu126 --index-url https://download.pytorch.org/whl/cu126"),
    ],
)
def test_torch_is_not_taken_back_to_before_the_gpu(machine, command):
    finding = lead(VLLM_FAILS + torch_report(**machine, packages=["vllm==0.8.5"]))
    assert finding.fix.commands == (f"python -m pip {command}",)


def test_a_mistyped_import_is_not_blamed_on_a_pin():
    error = "ImportError: cannot import name 'EngineArg' from 'vllm'\n"
    assert suspected(error + torch_report(packages=["vllm==0.8.5"])) == []


@pytest.mark.parametrize(
    ("python", "commands"), [("3.11.9", ('python -m pip install "numpy>=1.23,<1.24"',)), ("3.12.3", ())]
)
def test_numpy_is_held_back_only_to_where_it_has_wheels(python, commands):
    error = "AttributeError: module 'numpy' has no attribute 'float'.\n"
    assert lead(f"{error}I use Python {python}.").fix.commands == commands


def test_no_command_takes_torch_back_by_years():
    assert lead("ModuleNotFoundError: No module named 'torchvision.transforms.functional_tensor'").fix.commands == ()


def test_no_cudnn_wheel_is_named_without_its_major():
    finding = lead("RuntimeError: Cannot load cudnn shared library.\npaddlepaddle-gpu 2.6.1, CUDA 11.8")
    assert (finding.cause, finding.fix.commands) == ("missing-library", ())


def test_torchaudio_is_of_one_set_with_its_namesake():
    error = (
        "RuntimeError: Detected that PyTorch and TorchAudio were compiled with different CUDA versions. "
        "PyTorch has CUDA version 12.8 whereas TorchAudio has CUDA version 13.0.\n"
    )
    (command,) = lead(error + torch_report("2.11.0+cu128", "12.8")).fix.commands
    assert "torchaudio==2.11.0+cu128 " in command


@pytest.mark.parametrize(
    ("reason", "causes"), [("Unknown option", ["toolkit-mismatch"]), ("No space left on device", [])]
)
def test_a_full_disk_is_no_fault_of_the_toolkit(reason, causes):
    assert suspected(f"nvcc fatal : {reason}" + torch_report(nvcc="11.8.89")) == causes


def test_cudnns_parts_are_put_on_the_windows_path():
    folder = 'python -c "import nvidia.cudnn as m; print(m.__path__[0])"'
    command, _ = lead(sample("collector/windows-parts-off-path.md")).fix.commands
    assert command == rf"$env:PATH = ({folder}) + '\bin;' + $env:PATH"
