"""Issues that show a real fault, or a known error, and are about something else."""

import pytest

from tests.support.reports import SITE, diagnosed, suspected, torch_report, traceback

OLD_DRIVER = torch_report("2.12.1+cu130", "13.0", False, driver="550.90.07")
CPU_TORCH = torch_report("2.7.1+cpu", "None", False)
NO_CUDNN = "ImportError: libcudnn.so.8: cannot open shared object file: No such file or directory"
NO_CUDA = traceback("AssertionError: Torch not compiled with CUDA enabled", "/app/run.py")
NO_FLOAT = traceback("AttributeError: module 'numpy' has no attribute 'float'.", "/app/run.py")
BROKEN_PIN = "\n```\n$ pip check\ndatasets 2.1.0 has requirement numpy<2, but you have numpy 2.1.0.\n```\n"


@pytest.mark.parametrize("log", [traceback(NO_CUDNN, "/app/run.py"), f"\n\n> {NO_CUDNN}\n\n"], ids=["fence", "quote"])
@pytest.mark.parametrize(
    ("lead_in", "causes"),
    [
        ("This is not the same as #412, where people got:", []),
        ("Unlike #88 I do not get this error:", []),
        ("In #123 someone reported", []),
        ("@octocat wrote in #12:", []),
        ("Last month I used to get this:", []),
        ("I only found #55, which has a different error:", []),
        ("Same as #55:", ["missing-library"]),
        ("Someone reported this in #55, and I get it too:", ["missing-library"]),
        ("Someone reported a blur in #55. The log:", ["missing-library"]),
        ("I tried the fix from #55, and got a different error:", ["missing-library"]),
        ("I used to get pictures, but now:", ["missing-library"]),
        ("With the last release I don't get this:", ["missing-library"]),
    ],
)
def test_an_error_counts_unless_its_lead_in_disowns_it(lead_in, causes, log):
    assert suspected(f"Odd pictures\n\n{lead_in}{log}") == causes


def test_a_lead_in_disowns_only_the_block_below_it():
    theirs = traceback("KeyError: 'labels'", "/app/run.py")
    assert suspected(f"It stops\n\nSomeone reported:{theirs}{traceback(NO_CUDNN)}") == ["missing-library"]


@pytest.mark.parametrize(
    "error",
    [
        "FileNotFoundError: [Errno 2] No such file or directory: 'gpu.yaml'",
        "ValueError: invalid value for --gpus: 'a'",
        "KeyError: 'cuda'",
        "TypeError: Trainer.__init__() got an unexpected keyword argument 'gpus'",
        "AttributeError: 'Namespace' object has no attribute 'gpu'",
        "NameError: name 'cuda' is not defined",
        "PermissionError: [Errno 13] Permission denied: '/data/gpu'",
        "ValueError: cannot parse cuda/config.json",
    ],
)
def test_a_name_or_a_path_makes_no_error_one_of_the_gpu(error):
    assert suspected(f"It stops\n{traceback(error, '/app/run.py')}{OLD_DRIVER}") == []


@pytest.mark.parametrize(
    ("words", "causes"),
    [
        ("Typo in the GPU guide\n\nIt says 'recieve'.", []),
        ("Settings are lost\n\nNothing to do with the GPU: the file is empty.", []),
        ("Wrong sizes\n\nI made the report on the login node, so it shows no CUDA.", []),
    ],
)
def test_the_device_may_be_named_only_to_rule_it_out(words, causes):
    assert suspected(words + OLD_DRIVER) == causes


@pytest.mark.parametrize(
    ("words", "causes"),
    [
        ("Wrong padding\n\n### Using GPU in script?\n\nNo, not using GPU\n", []),
        ("TensorFlow does not see my GPU\n\nWhy?", []),
        ("The ONNX model is slow on the GPU\n\nWhy?", []),
        ("TensorFlow works, but PyTorch does not see my GPU\n\nWhy?", ["cpu-only-build"]),
    ],
)
def test_a_cpu_torch_counts_only_where_torch_is_to_use_the_gpu(words, causes):
    assert suspected(words + CPU_TORCH) == causes


@pytest.mark.parametrize(
    "words",
    [
        "Better message for this",
    ],
)
def test_no_gpu_build_is_urged_on_whoever_wants_none(words):
    assert suspected(words + NO_CUDA) == []


@pytest.mark.parametrize(
    "words",
    [
        "np.float was removed in numpy 1.24, please use float.",
        "This is due to numpy 1.24.",
        "EDIT: never mind, it was too new.",
        "Fixed with `pip install 'numpy<1.24'`.",
        "Downgrading to numpy 1.23.5 helped.",
        "I was in the wrong environment. Please close.",
    ],
)
def test_whoever_has_the_answer_is_not_told_it(words):
    assert suspected(f"The demo fails\n{NO_FLOAT}{words}") == []


@pytest.mark.parametrize(
    "words",
    ["Is this due to my numpy?", "I tried downgrading numpy, but that did not help.", "Can it be fixed with a flag?"],
)
def test_a_question_or_an_attempt_is_no_answer(words):
    assert suspected(f"The demo fails\n{NO_FLOAT}{words}") == ["package-too-new"]


def test_an_errors_own_reason_in_the_title_is_not_the_reporters():
    assert suspected(f"np.float was removed in numpy 1.24\n{NO_FLOAT}") == ["package-too-new"]


@pytest.mark.parametrize(("caller", "causes"), [("/app/run.py", []), ("datasets/table.py", ["pin-violation"])])
def test_a_broken_pin_explains_no_typo_of_the_reporters(caller, causes):
    error = f"ImportError: cannot import name 'arrays' from 'numpy' ({SITE}/numpy/__init__.py)"
    assert suspected(f"It stops\n{traceback(error, caller)}{BROKEN_PIN}") == causes


def test_importing_data_is_no_import_of_a_package():
    assert suspected(f"Cannot import numpy arrays into the viewer\n\nNothing happens.{BROKEN_PIN}") == []


@pytest.mark.parametrize(("target", "causes"), [(71, []), (70, ["unsupported-gpu-arch"])])
def test_no_toolkit_is_blamed_for_a_target_that_never_existed(target, causes):
    assert suspected(f"nvcc fatal   : Unsupported gpu architecture 'compute_{target}'") == causes


def test_no_report_is_asked_for_where_a_script_only_looked_for_a_gpu():
    probe = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\n"
    log = probe + "Connection closed.\n" * 8
    assert not diagnosed(f"The node does not come up\n```\n{log}```").needs_report


@pytest.mark.parametrize(
    ("sentence", "causes"),
    [
        ("On Monday I had {}, but a clean install sorted it out.", []),
        ("There was {} and it went away after a reboot.", []),
        ("We got around {} by relinking.", []),
        ("The {} of #7 is gone.", []),
        ("I never saw {} here.", []),
        ("I have not got past {} yet.", ["missing-library"]),
        ("I don't get why {} is printed.", ["missing-library"]),
        ("I hoped that {} was gone, but no.", ["missing-library"]),
        ("The {} went away only on the CPU.", ["missing-library"]),
        ("The {} disappeared for a day and is back.", ["missing-library"]),
        ("I get {}. My patience is gone.", ["missing-library"]),
    ],
)
def test_an_error_in_a_sentence_counts_unless_that_says_it_is_over(sentence, causes):
    assert suspected(f"Odd pictures\n\n{sentence.format(f'`{NO_CUDNN}`')}") == causes


def test_a_cpu_build_under_directml_is_not_said_to_lack_the_gpu():
    assert diagnosed(f"A node crashes\n\nRX 6600, torch 2.4.1+cpu, started with --directml.{NO_CUDA}").findings == ()
