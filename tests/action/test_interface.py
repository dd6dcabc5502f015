"""Events, inputs, settings, outputs, the summary and the log."""

import json
import os
import re
import subprocess
from unittest.mock import Mock

import pytest

from tests.support.issue_texts import DRIVER_LABELS, FAILURE_ALONE, HEALTHY, OLD_DRIVER, UNRELATED, fenced, sample
from tests.support.rendering import escapes_in


@pytest.mark.parametrize(
    ("event", "action"),
    [("issues", action) for action in ("opened", "edited", "reopened", "unlabeled")]
    + [("issue_comment", action) for action in ("created", "edited", "deleted")],
)
def test_an_event_only_says_where_to_look(repo, runner, event, action):
    issue = repo.open(OLD_DRIVER)
    runner.run(repo.name, event, {"action": action, "issue": {"number": 1, "body": HEALTHY, "state": "closed"}})
    assert issue.labels == DRIVER_LABELS


@pytest.mark.parametrize(
    ("event", "payload"),
    [
        ("push", {}),
        ("issues", {"action": "labeled", "issue": {"number": 1}}),
        ("issue_comment", {"action": "created", "issue": {"number": 1, "pull_request": {}}}),
        ("issue_comment", {"action": "created", "issue": {"number": 1}, "sender": {"type": "Bot"}}),
    ],
)
def test_other_events_cost_no_request(github, repo, runner, event, payload):
    run = runner.run(repo.name, event, payload)
    assert (run.status, github.requests) == (0, [])
    assert (run.outputs["causes"], run.outputs["labels"]) == ("[]", "[]")


def test_an_issue_can_be_named(repo, runner):
    issue = repo.open(OLD_DRIVER)
    runner.run(repo.name, "workflow_dispatch", {}, issue="1")
    assert issue.labels == DRIVER_LABELS


@pytest.mark.parametrize(
    ("inputs", "named"), [({"mode": "loud"}, "`mode`"), ({"issue": "../1"}, "`issue`"), ({"token": ""}, "GITHUB_TOKEN")]
)
def test_a_bad_input_is_named(github, repo, runner, inputs, named):
    run = runner.run(repo.name, "issues", {}, **inputs)
    assert (run.status, github.requests) == (1, [])
    assert named in run.log


def test_outputs(repo, runner):
    issue = repo.open(OLD_DRIVER)
    outputs = {name: json.loads(value) for name, value in runner.look_at(issue).outputs.items()}
    assert (outputs["causes"], outputs["labels"]) == (["driver-too-old"], DRIVER_LABELS)
    assert outputs["json"]["input"] == "acme/lib#1"
    assert outputs["json"]["comment"] == issue.comments[0].body


@pytest.mark.parametrize("where", ["input", "settings"])
@pytest.mark.parametrize(("mode", "labels"), [("labels", DRIVER_LABELS), ("dry-run", [])])
def test_quieter_modes(github, repo, settle, where, mode, labels):
    issue = repo.open(OLD_DRIVER)
    repo.configure(f"mode: {mode}" if where == "settings" else "mode: comment")
    run = settle(issue, mode=mode if where == "input" else "comment")
    assert (issue.comments, issue.labels, bool(github.writes)) == ([], labels, bool(labels))
    assert ("Suspected cause:" in run.summary) == (mode == "dry-run")


@pytest.mark.parametrize(
    ("settings", "body", "labels"),
    [
        ("labels: {mismatch: setup, cause: 'why/{cause}'}", OLD_DRIVER, ["setup", "why/driver-too-old"]),
        ("labels: {cause: null}".encode("utf-16"), OLD_DRIVER, ["env: mismatch"]),
        ("disabled-causes: [driver-too-old]\nask-for-report: never", OLD_DRIVER, []),
        ("min-confidence: confirmed", OLD_DRIVER, []),
        ("ask-for-report: never", FAILURE_ALONE, []),
        ("ask-for-report: always", UNRELATED, ["env: needs report"]),
        ("ask-for-report: always", HEALTHY, []),
        ("start-date: 2030-01-01", OLD_DRIVER, []),
        ("start-date: 2026-06-01", OLD_DRIVER, DRIVER_LABELS),
    ],
    ids=lambda value: str(value)[:24],
)
def test_settings(repo, settle, settings, body, labels):
    repo.configure(settings)
    issue = repo.open(body)
    settle(issue)
    assert (issue.labels, len(issue.comments)) == (labels, bool(labels))


def test_a_routing_label_is_no_sign_of_a_deleted_comment(repo, settle):
    repo.configure("routing-labels: [platform]")
    issue = repo.open(HEALTHY)
    settle(issue)
    assert (issue.labels, issue.comments) == (["platform: linux"], [])
    issue.comment(OLD_DRIVER)
    settle(issue)
    assert len(issue.comments_by()) == 1


def test_bad_settings_mean_no_writes(github, repo, runner):
    repo.configure("min-confidense: likely")
    run = runner.look_at(repo.open(OLD_DRIVER), status=1)
    assert github.writes == []
    assert "min-confidense: unknown key (did you mean min-confidence?)" in run.log
    assert "min-confidense" in run.summary


@pytest.mark.parametrize(
    "value",
    [
        "@octocat",
        "[x](https://evil.example)",
        "`@octocat`",
        "--><img/src=evil.example>",
        "##[error]evil",
        "::error::evil",
        "$(evil);'evil'",
    ],
)
def test_the_reporters_text_stays_text(repo, runner, value):
    issue = repo.open(fenced(sample("cudnn-old-cudnn-on-path.txt").replace("/opt/vendor", f"/opt/{value}")))
    run = runner.look_at(issue)
    (comment,) = issue.comments
    assert value.strip("`")[-4:] in comment.body
    assert escapes_in(comment.body) == escapes_in(run.summary) == []
    assert value not in run.log
    assert not re.search(r"[#'`$<]", "".join(run.outputs.values()))


def test_an_unexpected_failure_cannot_give_the_runner_commands(repo, runner, monkeypatch):
    monkeypatch.setattr(
        "envtriage.github.triage_issue", Mock(side_effect=ValueError("x\n::warning::evil ##[warning]evil token=s3cr3t"))
    )
    issue, runner.shell = repo.open(OLD_DRIVER), False
    *trace, last = runner.look_at(issue, status=1).log.splitlines()
    assert any("evil token=***" in line for line in trace)
    assert not any("##[" in line or line.lstrip().startswith("::") for line in trace)
    assert last.startswith("::error title=envtriage::")


@pytest.mark.parametrize("error", [MemoryError, RecursionError])
def test_running_out_of_memory_is_one_line(repo, runner, monkeypatch, error):
    monkeypatch.setattr("envtriage.github.triage_issue", Mock(side_effect=error))
    runner.shell = False
    run = runner.look_at(repo.open(OLD_DRIVER), status=1)
    assert run.log == "::error title=envtriage::envtriage ran out of memory on this issue.\n"
    assert "out of memory" in run.summary


def test_the_json_output_fits_into_an_environment_variable(repo, runner):
    packages = "\n".join(f"package{number} 1.{number}" for number in range(3000))
    issue = repo.open(f"{OLD_DRIVER}\n```\nPackage Version\n------- -------\n{packages}\n```")
    output = runner.look_at(issue).outputs["json"]
    subprocess.run(["true"], env={"PATH": os.defpath, "VERDICT": output}, check=True)
    assert (json.loads(output)["reports"], json.loads(output)["comment"]) == ([], issue.comments[0].body)
