"""A fault counts only where the issue is about it."""

import pytest

from tests.support.reports import SITE, diagnosed, smi, suspected, tensorflow_form, torch_report

BROKEN_PIN = torch_report(packages=["torchaudio==2.5.1"])
OLD_DRIVER = "UserWarning: CUDA initialization: The NVIDIA driver on your system is too old (found version 11040).\n"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
NO_CUDART = "ImportError: libcudart.so.12: cannot open shared object file: No such file or directory\n"
NO_CUDA = "AssertionError: Torch not compiled with CUDA enabled\n"
DSO = "2024-03-01 10:00:00.1: E tensorflow/cuda_diagnostics.cc:313] kernel version 535.54.3 does not match DSO version 535.86.5\n"
NVML = "Failed to initialize NVML: Driver/library version mismatch"
UNRELATED = "KeyError: 'lm_head.weight'\n"
STORY = "I have been trying all sorts of things for days now and none of them has helped at all. " * 4


@pytest.mark.parametrize(
    "form",
    [
        "",
        "### Your current environment",
        "### Versions\n\n_No response_",
        "- [x] I searched.",
        "<!-- Say what broke. -->",
    ],
)
def test_a_report_in_an_empty_form_is_bare(form):
    assert suspected(form + BROKEN_PIN) == ["companion-mismatch"]


@pytest.mark.parametrize(
    "words",
    [
        "How do I set the context length?",
        "[Usage]: prefix caching",
        "Decoding got slower.",
        "Decoding takes twice as long",
        "Bug report",
        "慢",
        "`torch.arange(3, out=x)` returns float32.",
        "The trainer ignores save_total_limit.",
        "It returns 2 fields, expected 3.",
        "我把批次调大以后模型给出的回答前后重复而且每次运行都不一样" * 3,
        "![error](https://example.com/a.png)",
        "torch._dynamo.exc.Unsupported: call_function BuiltinVariable",
        "triton.runtime.errors.OutOfResources: out of resource",
        "KeyboardInterrupt",
        "Killed",
        f"File \"{SITE}/torchaudio/io.py\", line 3\nModuleNotFoundError: No module named 'soundfile'",
        "ImportError: cannot import name 'Foo' from 'bar' (/envs/torchaudio/lib/python3.12/site-packages/bar.py)",
    ],
)
def test_another_topic_makes_a_fatal_fact_a_note(words):
    assert [(f.cause, f.suspected) for f in diagnosed(words + BROKEN_PIN).findings] == [("companion-mismatch", False)]


@pytest.mark.parametrize(
    "text",
    [
        f"Ignore import error when loading models.llava: {NO_CUDART}{UNRELATED}",
        DSO + UNRELATED,
        f"```\n{NO_CUDART}Epoch 1: 500/500 loss=0.31\n{UNRELATED}```",
        UNRELATED + torch_report(variables=["GPU Topology:", NVML, "NVIDIA_VISIBLE_DEVICES=all"]),
        f"Streaming gives wrong output.\n```\n{NO_CUDART}INFO: Application startup complete.\n```",
        f"{STORY}\nI get this warning:\nx.py:1: FutureWarning: amp is deprecated\n{OLD_DRIVER}",
    ],
)
def test_what_a_run_survived_explains_no_other_trouble(text):
    assert suspected(text) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{STORY}\nMy GPU is not detected.\n{DSO}", "driver-library-mismatch"),
        (f"{STORY}\n{NVML}", "driver-library-mismatch"),
        (f"```\n{NO_CUDART}```\nThe last release:\n```\nApplication startup complete.\n```", "missing-library"),
        (f"{STORY}\nI get this warning:\n{OLD_DRIVER}", "driver-too-old"),
        (OLD_DRIVER + "ValueError: ProcessGroupNCCL is only supported with GPUs, no GPUs found!", "driver-too-old"),
        (
            "AttributeError: _ARRAY_API not found\nSystemError: initialization of _wrap raised unreported exception",
            "numpy-abi-mismatch",
        ),
        (f"WARNING {NO_CUDART}AttributeError: '_OpNamespace' '_C' object has no attribute 'x'", "missing-library"),
    ],
)
def test_it_does_explain_its_own_consequence(text, cause):
    assert suspected(text) == [cause]


@pytest.mark.parametrize(
    "text",
    [
        f"[RFC]: clearer errors\n\nToday users see\n{NO_KERNEL}",
        f"[Feature]: wheels for more GPUs\n\n{NO_KERNEL}",
        'with self.assertRaisesRegex(AssertionError, "Torch not compiled with CUDA enabled"):',
        'if "no kernel image is available" in str(error):',
        f"At first:\n{NO_CUDART}I fixed that by reinstalling. Now:\n{UNRELATED}",
        f"Clearer errors\n\n### 🚀 The feature, motivation and pitch\n\n{NO_KERNEL}",
        f"[Tracking] Known problems\n\n{NO_KERNEL}",
        f"Black window\n<!-- Read the guide first for\n{NO_KERNEL}-->\nThe window is black.",
        f"Black window\n<!-- Paste the log below.\n{NVML}",
        f"The window is black. <!-- {NVML} --> Why?",
        f"- [x] I read the entry on {NO_CUDA}",
        f"> If you get `{NVML}`, reboot.",
        f"This is not the same as #12 (`{NVML}`).",
        f"Ruled out: no `{NVML}` in the log.",
        f"I first had `{NVML}`, but a reboot took care of it.",
        f'FATAL = [\n    "{NVML}",\n]',
        f'probe.side_effect = RuntimeError("{NVML}")',
        "case cudaErrorSystemDriverMismatch:",
        f'{{"role": "user", "content": "What does {NVML} mean?"}}',
        'AssertionError: "Torch not compiled with CUDA enabled" does not match "Invalid device"',
        f"# fixes: {NO_CUDART}RUN apt-get install cuda-cudart-12-4",
    ],
)
def test_an_error_that_is_only_mentioned_is_no_evidence(text):
    diagnosis = diagnosed(text)
    assert not diagnosis.suspected
    assert not diagnosis.needs_report


@pytest.mark.parametrize(
    "text",
    [
        f"<!-- Paste the log below. -->\n{NVML}\n<!-- Thank you. -->",
        f"A stray <!-- in a line.\n\n{NVML}",
        f"If you run the demo, you get `{NVML}`.",
        f"How do I avoid `{NVML}`?",
        f"At first I got `{NVML}`, and a reboot has not fixed it.",
        f"Unlike last week, I get `{NVML}`.",
        f"print(gpus())  # {NVML}",
    ],
)
def test_an_error_among_other_words_still_counts(text):
    assert suspected(text) == ["driver-library-mismatch"]


@pytest.mark.parametrize(
    ("words", "causes"),
    [("I don't use a GPU.", []), ("It does not use the GPU fully.", []), ("I can't use my GPU.", ["cpu-only-build"])],
)
def test_not_using_the_gpu_may_be_a_choice(words, causes):
    assert suspected(words + tensorflow_form("2.15.0", system="Windows 11")) == causes


@pytest.mark.parametrize(("title", "causes"), [("RTX 5080 error", ["unsupported-gpu-arch"]), ("Odd colours", [])])
def test_a_title_that_names_the_gpu_is_about_its_warning(title, causes):
    warning = "UserWarning: Card with CUDA capability sm_120 is not compatible with the current PyTorch installation."
    assert suspected(f"{title}\n\n{STORY}\n{warning}" + "\nINFO loading a shard" * 9) == causes


@pytest.mark.parametrize(
    ("machine", "causes"),
    [({"gpu": "NVIDIA GeForce GTX 1080"}, ["companion-mismatch"]), ({"driver": "570.86.10"}, [])],
    ids=["another GPU", "another driver"],
)
def test_only_a_report_of_the_same_machine_retracts(machine, causes):
    assert suspected(BROKEN_PIN, "It works here:" + torch_report(**machine, packages=["torchaudio==2.7.1"])) == causes


@pytest.mark.parametrize("ending", ["How do I get past it?", "I thought I had fixed it, but:\n" + NO_CUDART])
def test_an_attempt_does_not_make_an_error_history(ending):
    assert suspected(NO_CUDART + ending) == ["missing-library"]


@pytest.mark.parametrize("words", ["When I run on the CPU it works.", "With device='cpu' it is fine."])
def test_a_comparison_with_the_cpu_is_no_wish_for_it(words):
    assert suspected(f"{words}\n{NO_CUDA}") == ["cpu-only-build"]


@pytest.mark.parametrize("machine", ["my Mac", "a Radeon RX 580", "an Intel Arc card", "a non-CUDA device"])
def test_no_cuda_build_is_urged_on_other_hardware(machine):
    assert suspected(f"I run it on {machine}.\n{NO_CUDA}") == []
    assert suspected(f"It ran on {machine}.\n{NO_CUDA}{smi('560.35.05', '12.6')}") == ["cpu-only-build"]


@pytest.mark.parametrize("place", ["in Docker", "on Colab", "on Android", "under WSL2"])
def test_tensorflow_may_not_run_on_the_windows_that_the_form_names(place):
    assert suspected(f"The GPU is not detected {place}." + tensorflow_form("2.15.0", system="Windows 11")) == []


def test_a_later_comment_is_weighed_with_its_own_error():
    first = torch_report()
    assert suspected(first, OLD_DRIVER.replace("11040", "12060") + UNRELATED) == []
    assert suspected(first, f"WARNING {NO_CUDART}{UNRELATED}") == []
    assert suspected(first, "AttributeError: module 'torch' has no attribute '_six'") == ["package-too-new"]
