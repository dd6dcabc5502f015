"""Standard answers, and the conditions that they share with `known-bad`."""

import json

import pytest

from envtriage.triage.config import load_config
from envtriage.triage.thread.marker import Kind
from envtriage.triage.verdict import judge
from tests.support.issue_texts import FAILURE_ALONE, OLD_DRIVER, fenced, quoted, sample
from tests.triage.test_knowledge import report

OOM = fenced("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB")
ENTRY = {"id": "ours", "title": "The GPU ran out of memory.", "message": "Lower `--max-model-len`."}
PACKAGES = ["certifi 2025.1.31", "filelock 3.17.0", "numpy 2.2.3", "packaging 24.2", "torch 2.6.0", "wheel 0.45.1"]
HEADING = ["Package Version", "------- -------"]


def settings(key="replies", more=None, **conditions):
    return load_config(json.dumps({key: [ENTRY | conditions], **(more or {})}))


def speaks(text, **conditions):
    """Both lists agree."""
    answered = bool(judge(text, settings(**conditions)).replies)
    suspected = "ours" in [finding.cause for finding in judge(text, settings("known-bad", **conditions)).suspected]
    assert answered == suspected
    return answered


def test_a_forms_checklist_is_not_the_reporters_error():
    checklist = "- [x] I have read the FAQ on CUDA out of memory"
    assert not speaks(f"Garbled output\n\n{checklist}", error="CUDA out of memory")
    assert speaks(f"It stops\n\n{checklist}\n\n{OOM}", error="CUDA out of memory")


def test_an_answer_blames_no_versions():
    verdict = judge(OOM, settings(error="CUDA out of memory", link="https://example.com/memory", label="oom"))
    assert (verdict.kind, verdict.labels, verdict.suspected) == (Kind.REPLY, ("oom",), ())
    assert verdict.comment.splitlines()[1:4] == [
        "**The GPU ran out of memory.**",
        "",
        "Lower `--max-model-len`. [Read more](https://example.com/memory).",
    ]
    result = verdict.to_json("-")
    assert result["why"] == "The issue meets the `replies` entry `ours`."
    assert (result["findings"], result["replies"][0]["evidence"][0]["line"]) == ([], 2)


@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({"error": ["HIP out of memory", "CUDA out of memory"]}, True),
        ({"error": ["HIP out of memory", "cuda out of memory"]}, False),
        ({"gpu": ">=sm_100"}, True),
        ({"gpu": "<sm_80"}, False),
        ({"gpu": "<=sm_120"}, True),
        ({"gpu": ">sm_120"}, False),
        ({"gpu": ["gfx1100", "blackwell"]}, True),
        ({"platform": ["windows", "linux"]}, True),
        ({"platform": "windows"}, False),
        ({"platform": "linux", "gpu": "hopper"}, False),
        ({"versions": {"torch": ["<2.4", "==2.7.*"]}}, True),
        ({"versions": [{"torch": "<2.4"}, {"torch": ">=2.7", "python": ">=3.12"}]}, True),
        ({"versions": [{"torch": "<2.4"}, {"torch": ">=2.7", "python": "<3.12"}]}, False),
        ({"absent": "xformers"}, False),
    ],
    ids=str,
)
def test_conditions(conditions, expected):
    assert speaks(f"It stops\n\n{OOM}\n{fenced(report())}", **conditions) is expected


def test_an_amd_target_is_known_from_the_gpus_name():
    text = f"It stops on my RX 7900 XTX\n\n{OOM}"
    assert [speaks(text, gpu=gpu) for gpu in ("gfx1100", "gfx90a", "<sm_80")] == [True, False, False]


def test_a_path_shows_the_platform():
    text = 'Traceback (most recent call last):\n  File "C:\\app\\main.py", line 1, in <module>\nKeyError: 1'
    assert speaks(fenced(text), platform="windows")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([*HEADING, *PACKAGES], True),
        ([row.replace(" ", "==") for row in PACKAGES], True),
        ([*HEADING, *PACKAGES, "xformers 0.0.29"], False),
        ([*HEADING, "numpy 2.2.3", "torch 2.6.0"], False),
        ([*HEADING, *PACKAGES[:4]], False),
        ([*HEADING, *PACKAGES, "..."], False),
        (["$ pip list | grep -v nvidia", *PACKAGES], False),
        (["packaging 24.2", "torch 2.6.0", "triton 3.2.0"], False),
    ],
    ids=["pip list", "freeze", "present", "trimmed", "cut", "shortened", "grep", "few"],
)
def test_only_a_full_list_shows_an_absence(lines, expected):
    assert speaks("It is slow\n\n" + fenced("\n".join(lines)), absent="xformers") is expected


def test_every_package_of_a_list_must_be_absent():
    text = "It is slow\n\n" + fenced("\n".join([*HEADING, *PACKAGES]))
    assert speaks(text, absent=["xformers", "flash_attn"])
    assert not speaks(text, absent=["xformers", "numpy"])


def test_a_collector_can_say_that_a_package_is_absent():
    assert speaks(sample("formats/flashinfer.txt"), absent="flashinfer-cubin")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("formats/flashinfer.txt", "flashinfer"),
        ("cudnn-healthy.txt", "cudnn-frontend"),
        ("With cudnn-frontend 1.12.0:\nKeyError: 1", "cudnn-frontend"),
    ],
)
def test_a_package_goes_by_its_usual_name(text, name):
    assert speaks(sample(text) if text.endswith(".txt") else text, versions={name: ">0.1"})


@pytest.mark.parametrize(
    ("conditions", "summary"),
    [
        ({"title": "Ours leaks.", "gpu": "sm_120"}, "Ours leaks."),
        ({"versions": {"torch": ">2"}}, "torch `2.7.1+cu128` is known to fail with this project."),
        ({"platform": "linux"}, "This project is known to fail under Linux."),
        ({"error": "out of memory"}, "This project is known to fail with this error."),
    ],
)
def test_what_known_bad_says(conditions, summary):
    verdict = judge(f"{OOM}\n{fenced(report())}", settings("known-bad", **{"title": None, **conditions}))
    assert verdict.suspected[0].summary == summary


def test_an_answer_follows_a_suspected_cause():
    verdict = judge(OLD_DRIVER, settings(platform="linux", label="linux"))
    assert verdict.labels == ("env: mismatch", "env: driver-too-old", "linux")
    assert verdict.comment.index("Suspected cause") < verdict.comment.index("\n\n**The GPU ran out of memory.**\n\n")


@pytest.mark.parametrize(("asking", "asks"), [("gpu-failure", False), ("bug-reports", True), ("always", True)])
def test_an_answer_carries_only_a_request_that_the_settings_insist_on(asking, asks):
    config = settings(more={"ask-for-report": asking, "collector-command": "acme env"}, error="No CUDA GPUs")
    verdict = judge(f"[Bug] It stops\n\n{FAILURE_ALONE}", config)
    assert (verdict.kind, "acme env" in verdict.comment) == (Kind.REPLY, asks)
    assert verdict.labels == ("env: needs report",) * asks


def test_a_proposal_gets_no_answer():
    assert not judge("[Feature]: explain CUDA out of memory", settings(error="CUDA out of memory")).replies


def test_a_quote_of_an_answer_is_no_evidence():
    config = settings(error="ran out of memory")
    comment = judge("It ran out of memory", config).comment
    assert not judge(["It is slow", quoted(comment)], config).replies
