"""What an issue is about."""

import pytest

from envtriage.diagnosis import Filing, diagnose
from envtriage_parsers import scan
from tests.support.collected import collected
from tests.support.reports import SITE, diagnosed, torch_report

NO_CUDART = "ImportError: libcudart.so.12: cannot open shared object file: No such file or directory"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device"
OLD_DRIVER = "UserWarning: CUDA initialization: The NVIDIA driver on your system is too old (found version 11040)."
NO_KEY = "KeyError: 'lm_head.weight'"


def raised(exception, *paths, function="run"):
    frames = "".join(f'  File "{path}", line 1, in {function}\n' for path in ("/srv/app/main.py", *paths))
    return f"Traceback (most recent call last):\n{frames}{exception}\n"


def fenced(*logs):
    return f"\n```\n{''.join(logs)}```\n"


def focus_of(*texts):
    return diagnosed(*texts).focus


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (f"It stops{fenced(raised(NO_KEY))}", "error"),
        (f"What does this warning mean?\n\n{OLD_DRIVER}", "warning"),
        (f"The NVIDIA driver on your system is too old\n\nIt runs.\n\nx.py:1: {OLD_DRIVER}", "warning"),
        ("PyTorch does not see my GPU", "complaint"),
        ("Training is slow, it seems to run on the CPU", "complaint"),
        ("I cannot import it", "complaint"),
        ("The build fails", "complaint"),
        ("", "bare"),
        ("### Your current environment", "bare"),
        ("[Feature]: a faster loader", "not-a-report"),
        ("Decoding takes twice as long", "other"),
        ("デコードが遅い", "other"),
        (f"Decoding takes twice as long\n\nHere is the log.\n\nx.py:1: {OLD_DRIVER}", "warning"),
        (
            f"Decoding takes twice as long\n\nHere is the log.\n\nx.py:1: {OLD_DRIVER}" + "\nINFO loading a shard" * 9,
            "other",
        ),
    ],
)
def test_kinds(text, kind):
    assert focus_of(text + torch_report()).to_json()["kind"] == kind


@pytest.mark.parametrize(
    ("text", "line"),
    [
        pytest.param(f"It stops{fenced(raised(NO_CUDART), raised(NO_KEY))}", NO_KEY, id="the last of a run"),
        pytest.param(
            f"libcudart.so.12: cannot open shared object file\n{fenced(raised(NO_CUDART), raised(NO_KEY))}",
            NO_CUDART,
            id="the one in the title",
        ),
        pytest.param(
            fenced(raised(NO_CUDART), "\nDuring handling of the above exception, another exception occurred:\n\n", raised(NO_KEY)),
            NO_CUDART,
            id="the root of a chain",
        ),
        pytest.param(
            fenced(raised(NO_KEY), raised("RuntimeError: Engine process failed to start. See stack trace for the root cause.")),
            NO_KEY,
            id="not a launcher's complaint about its child",
        ),
        pytest.param(fenced(raised(NO_KERNEL), raised(NO_KEY)), NO_KERNEL, id="a kernel's error spoils what follows"),
        pytest.param(
            fenced(raised(NO_KEY), "Exception ignored in: <function close>\n", raised("AttributeError: no socket")),
            NO_KEY,
            id="not one at shutdown",
        ),
        pytest.param(
            f"At first:{fenced(raised(NO_CUDART))}I reinstalled. Now I get:{fenced(raised(NO_KEY))}",
            NO_KEY,
            id="not one that is history",
        ),
        pytest.param(
            f"It stops{fenced(raised(NO_KEY))}The script fails:{fenced(raised(NO_CUDART, '/srv/app/collect_env.py'))}",
            NO_KEY,
            id="not the collector's own",
        ),
    ],
)  # fmt: skip
def test_the_error_that_is_meant(text, line):
    focus = focus_of(text).to_json()
    assert focus == {"kind": "error", "line": text.split("\n").index(line) + 1, "text": line}


@pytest.mark.parametrize(
    ("log", "phase", "packages"),
    [
        (raised(NO_KEY, f"{SITE}/peft/a.py", f"{SITE}/torch/b.py"), "run", {"peft", "torch"}),
        (raised(NO_KEY, f"{SITE}/peft/__init__.py", function="<module>"), "import", {"peft"}),
        (raised(NO_CUDART, f"{SITE}/vllm/ops.py"), "import", {"vllm"}),
        (raised(NO_KEY, "/tmp/pip-install-x/demo/setup.py"), "build", set()),
    ],
)
def test_an_error_knows_its_phase_and_packages(log, phase, packages):
    focus = focus_of(fenced(log))
    assert focus.phase.value == phase
    assert focus.packages & {"peft", "torch", "vllm"} == packages


def test_a_package_that_is_absent_is_no_fault_of_its_importer():
    log = raised("ModuleNotFoundError: No module named 'soundfile'", f"{SITE}/torchaudio/io.py")
    assert focus_of(fenced(log)).packages == {"soundfile"}


@pytest.mark.parametrize(
    ("error", "on_gpu"),
    [
        (NO_KERNEL, True),
        ("RuntimeError: NCCL error in: ProcessGroup.cpp:12", True),
        ("torch.OutOfMemoryError: CUDA out of memory.", False),
        ("RuntimeError: Expected all tensors to be on the same device, but found cuda:0 and cpu!", False),
        (NO_CUDART, False),
        (NO_KEY, False),
    ],
)
def test_only_a_failure_to_use_the_gpu_is_on_it(error, on_gpu):
    assert focus_of(fenced(raised(error))).on_gpu is on_gpu


@pytest.mark.parametrize(
    ("later", "line"),
    [
        ("Any news?", NO_CUDART),
        (f"By the way:{fenced(raised(NO_KEY))}", NO_CUDART),
        (f"Now I get:{fenced(raised(NO_KEY))}", NO_CUDART),
        (fenced(raised(NO_KERNEL)), NO_CUDART),
        (fenced(raised(NO_KERNEL)) + torch_report(), NO_KERNEL),
    ],
)
def test_a_later_comment_moves_the_focus_only_with_a_whole_report(later, line):
    assert focus_of(fenced(raised(NO_CUDART)), later).evidence.text == line


def test_a_later_comment_can_bring_the_failure():
    assert focus_of("It does not start.", fenced(raised(NO_KEY))).evidence.text == NO_KEY


@pytest.mark.parametrize(
    ("words", "filing", "is_report"),
    [
        ("It stops", Filing(type="Feature"), False),
        ("It stops", Filing(labels=("kind/feature",)), False),
        ("It stops", Filing(type="Bug", labels=("enhancement",)), True),
        ("It stops", Filing(labels=("enhancement", "bug")), True),
        ("It stops", Filing(labels=("feature: lora",)), True),
        ("Add a loader", Filing(), False),
        ("Add a loader", Filing(labels=("bug",)), True),
        ("It stops\n\nSee the nightly run.", Filing(author_association="MEMBER"), False),
        ("[Bug] It stops\n\nSee the nightly run.", Filing(author_association="MEMBER"), True),
        ("It stops\n\nSee the nightly run.", Filing(author_association="CONTRIBUTOR"), True),
        ("PSA: an upgrade is needed", Filing(), False),
        ("It stops\n\nThe cause is that my CUDA version is 11.", Filing(type="Bug"), False),
        ("It stops\n\nMaybe the cause is that my CUDA version is 11?", Filing(), True),
        ("[Solved] It stops", Filing(), False),
    ],
)
def test_how_an_issue_is_filed_counts_before_its_words(words, filing, is_report):
    diagnosis = diagnose([scan(words + fenced(raised(NO_CUDART)))], filing=filing)
    assert diagnosis.focus.kind.value == ("error" if is_report else "not-a-report")
    assert bool(diagnosis.suspected) is is_report


@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        ("Installing the CUDA 12 build fixed it.", "not-a-report"),
        ("Pinning torch==2.1 makes it work again.", "not-a-report"),
        ("Solution: install the CUDA 12 build", "not-a-report"),
        ("Any workaround is welcome.", "error"),
        ("I hoped that a reinstall fixes it.", "error"),
        ("A reinstall fixed it for a day, but it still fails.", "error"),
    ],
)
def test_a_reporter_who_has_solved_it_is_not_told_again(ending, kind):
    assert focus_of(f"It stops{fenced(raised(NO_CUDART))}{ending}").kind.value == kind


@pytest.mark.parametrize(
    ("paragraph", "kind"),
    [
        ("I got `{}`. It may be a bug; either way, the CUDA 12 build fixed it.", "not-a-report"),
        ("The CUDA 12 build fixed that, and then came `{}`.", "error"),
    ],
)
def test_within_a_paragraph_the_order_of_fix_and_error_decides(paragraph, kind):
    assert focus_of(f"It stops\n\n{paragraph.format(NO_CUDART)}").kind.value == kind


NO_MODEL = "ImportError: cannot import name 'BertModel' from 'transformers'"


@pytest.mark.parametrize(
    ("through", "last_error", "causes"),
    [
        ("transformers, torchao, torch", NO_MODEL, ["package-too-old"]),
        ("torchao, torch", NO_MODEL, []),
        ("transformers, torchao, torch", NO_KEY, []),
    ],
    ids=["the same failure", "through another package", "another failure"],
)
@pytest.mark.parametrize("is_a_comment", [False, True])
def test_the_collectors_run_shows_what_a_package_swallowed(through, last_error, causes, is_a_comment):
    issue = f"It does not start.\n{fenced(raised(NO_MODEL))}\n"
    report = collected(
        {"Package": "torch==2.5.1, torchao==0.17.0, transformers==4.56.2"},
        {"Error": "AttributeError: module 'torch' has no attribute 'int1'", "Process": "run", "Through": through},
        {"Error": last_error, "Process": "run"},
    )
    texts = [issue, report] if is_a_comment else [issue + report]
    assert [finding.cause for finding in diagnosed(*texts).suspected] == causes


@pytest.mark.parametrize(
    "text",
    [
        f"RuntimeError: Failed to load the plugin\n{fenced(raised(NO_CUDART))}{fenced('RuntimeError: Failed to load the plugin')}",
        fenced(f"{NO_CUDART.partition(': ')[2]}\nRuntimeError: the model could not be started"),
        fenced(f"{NO_CUDART}\nFatalError: `Process abort signal` is detected by the operating system."),
    ],
    ids=["the title quotes the wrapper", "above the wrapper", "above a crash"],
)
def test_the_root_beats_its_wrappers_message(text):
    assert "libcudart" in focus_of(text).evidence.text
