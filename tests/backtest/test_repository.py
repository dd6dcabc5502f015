import time

import pytest

from envtriage.github import Client, Options, triage_issue
from tests.backtest.past import github_with_history, rows_in
from tests.support.fake_github import TOKEN
from tests.support.github_state import WORKFLOW_BOT, Identity
from tests.support.issue_texts import (
    DRIVER_LABELS,
    FAILURE_ALONE,
    HEALTHY,
    OLD_DRIVER,
    OLD_TORCHVISION,
    UNRELATED,
    listing,
)

KNOWN_BAD = "known-bad: [{id: new-torch, versions: {torch: '>=2.14'}, message: Use an older torch.}]"


def run_bot(github, issue):
    triage_issue(Client(github.api_url, TOKEN), "acme/lib", issue.number, WORKFLOW_BOT, Options())


def exhaust(github, pattern, **details):
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 3000)}
    github.fail("GET", pattern, 403, message="API rate limit exceeded", headers=headers, **details)


def paths(github):
    """The requests since the last call."""
    seen, github.requests = github.requests, []
    return [request.path.removeprefix("/repos/acme/lib") for request in seen]


def attach(github, text):
    github.route("GET", "/user-attachments/files/1/env.txt", lambda request: (200, text.encode()), True, False)
    github.route("GET", "/user-attachments/files/2/gone.txt", lambda request: (404, b""), True, False)
    return [f"{github.url}/user-attachments/files/{name}" for name in ("1/env.txt", "2/gone.txt")]


@pytest.mark.parametrize(
    "settings", ["", "mode: labels", f"{KNOWN_BAD}\nask-for-report: always\nrouting-labels: [gpu]"]
)
def test_it_says_what_the_bot_then_does(github, settings):
    repo = github.repo()
    repo.configure(settings)
    present, gone = attach(github, OLD_DRIVER)
    for body in (OLD_DRIVER, OLD_TORCHVISION, HEALTHY, FAILURE_ALONE, None, present, f"{OLD_DRIVER}\n{gone}"):
        repo.open(body)
    repo.open(OLD_DRIVER, user=None)
    repo.open(OLD_DRIVER, user="renovate[bot]")
    repo.open(OLD_DRIVER, locked=True)
    repo.open(FAILURE_ALONE).comment(OLD_DRIVER)
    repo.open(UNRELATED).comment(OLD_DRIVER, by="bystander")
    repo.open(OLD_DRIVER).comment(HEALTHY)
    repo.open(OLD_DRIVER).label("env: skip")
    # The back-test knows no release that is newer than the issue.
    for issue in repo.issues.values():
        issue.created_at = "2100-01-01T00:00:00Z"

    rows = rows_in(github.backtest("--json"))

    for issue in repo.issues.values():
        run_bot(github, issue)
        comment = next((comment.body for comment in issue.comments_by()), None)
        labels = [label for label in issue.labels if label != "env: skip"]
        assert (rows[issue.number]["comment"], rows[issue.number]["labels"]) == (comment, labels), issue.number
    assert rows[6]["causes"][0] == rows[11]["causes"][0] == "driver-too-old"


def test_closed_issues_count_as_open_and_pull_requests_not_at_all(github):
    github.repo().open(OLD_DRIVER, state="closed")
    github.repo().open(OLD_DRIVER, state="closed", locked=True)
    github.repo().open(OLD_DRIVER, pull_request=True)
    rows = rows_in(github.backtest("--json"))
    assert {number: row["labels"] for number, row in rows.items()} == {1: DRIVER_LABELS, 2: DRIVER_LABELS}


def test_a_release_is_outdated_as_of_the_issues_date(github):
    repo = github.repo()
    repo.configure("project: {package: vllm}")
    repo.release("v0.8.0", "2025-03-18T17:00:00Z")
    repo.release("v0.9.0", "2025-07-01T17:00:00Z")
    for day in ("2025-03-01", "2025-04-01", "2025-06-01"):
        repo.open(listing(vllm="0.7.3"), created_at=f"{day}T00:00:00Z")
    rows = rows_in(github.backtest("--json"))
    assert [rows[number]["outdated"] and rows[number]["outdated"]["newest"] for number in (1, 2, 3)] == [
        None,
        None,
        "0.8.0",
    ]
    assert paths(github).count("/releases") == 1


def test_feedback_on_a_standard_answer(github):
    github.repo().configure("replies: [{id: oom, error: memory, title: No memory., message: Use less., label: big}]")
    issue = github.repo().open("It runs out of memory.")
    run_bot(github, issue)
    issue.unlabel("big")
    assert rows_in(github.backtest("--json"))[1]["feedback"] == [
        {"cause": "oom", "label_removed": True, "thumbs_down": 0}
    ]


def test_filters_and_pages(tmp_path):
    with github_with_history(tmp_path, validate=False, prefix="/api/v3") as github:
        for number in range(1, 251):
            issue = github.repo().open(UNRELATED, created_at=f"2026-{number // 30 + 1:02}-01T00:00:00Z")
            if number % 2:
                issue.label("Bug")
        assert list(rows_in(github.backtest("--json"))) == list(range(250, 0, -1))
        chosen = github.backtest("--json", "--label", "bug", "--since", "2026-02-01", "--until", "2026-02-01")
        assert list(rows_in(chosen)) == list(range(59, 30, -2))
        paths(github)
        assert len(rows_in(github.backtest("--json", "--limit", 100))) == 100
        assert paths(github) == ["/contents/.github/envtriage.yml", "/git/trees/HEAD", "/issues"]


def test_a_long_rate_limit_loses_nothing(github):
    github.repo().files["requirements.txt"] = "torch"
    for _ in range(3):
        github.repo().open(UNRELATED).comment("Thanks")
    exhaust(github, "/2/comments")

    stopped = github.backtest("--json")
    assert (stopped.exit_code, list(rows_in(stopped))) == (2, [3])
    assert "run the same command again" in stopped.stderr
    paths(github)

    resumed = github.backtest("--json")
    assert (resumed.exit_code, list(rows_in(resumed))) == (0, [3, 2, 1])
    assert paths(github) == ["/contents/.github/envtriage.yml", "/issues/2/comments", "/issues/1/comments"]


def test_a_partial_summary_says_so(github):
    for _ in range(2):
        github.repo().open(UNRELATED).comment("Thanks")
    exhaust(github, "/1/comments")
    assert "This is incomplete" in github.backtest().stdout


def test_a_short_rate_limit_is_waited_out(github):
    github.repo().open(OLD_DRIVER)
    github.fail("GET", "/issues$", 429, headers={"retry-after": "1"})
    result = github.backtest("--json")
    assert (result.exit_code, list(rows_in(result))) == (0, [1])
    assert "Waiting 1 s" in result.stderr


def test_the_next_run_reads_only_the_threads_that_changed(github):
    first, second = github.repo().open(UNRELATED), github.repo().open(FAILURE_ALONE)
    first.comment("Thanks")
    edited = second.comment("Thanks")
    github.backtest()
    edited.edit(OLD_DRIVER)
    github.repo().open(OLD_TORCHVISION)
    paths(github)
    rows = rows_in(github.backtest("--json"))
    assert [row["causes"] for row in rows.values()] == [["companion-mismatch"], ["driver-too-old"], []]
    assert [path for path in paths(github) if "comments" in path] == ["/issues/2/comments"]


def test_without_comments_only_the_list_is_read(github):
    github.repo().open(OLD_DRIVER).comment(HEALTHY)
    assert rows_in(github.backtest("--json", "--no-comments"))[1]["labels"] == DRIVER_LABELS
    assert paths(github) == ["/contents/.github/envtriage.yml", "/git/trees/HEAD", "/issues"]


def test_an_issue_that_is_deleted_meanwhile(github):
    github.repo().open(OLD_DRIVER).comment("Thanks")
    github.fail("GET", "/issues/1/", 410, times=2)
    assert github.backtest().exit_code == 0


def test_tokens(github):
    github.repo().open(UNRELATED)
    github.tokens |= {"": Identity("anyone"), "from-gh": Identity("ann")}
    for env, token in (({"GH_TOKEN": "from-gh"}, "from-gh"), ({}, "")):
        assert github.backtest(GITHUB_TOKEN="", **env).exit_code == 0
        assert github.requests[-1].token == token
    refused = github.backtest(GITHUB_TOKEN="ghp_expired")
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "Check the token" in refused.stderr
    assert "ghp_expired" not in refused.output


def test_an_unknown_repository(github):
    result = github.backtest()
    assert result.exit_code == 2
    assert "Check the name" in result.stderr


def test_settings(github, tmp_path):
    github.repo().open(OLD_DRIVER)
    github.repo().configure("mod: labels")
    broken = github.backtest()
    assert broken.exit_code == 2
    assert ".github/envtriage.yml in acme/lib: mod: unknown key" in broken.stderr
    (tmp_path / "try.yml").write_text("labels: {cause: null}")
    assert rows_in(github.backtest("--json", "--settings", tmp_path / "try.yml"))[1]["labels"] == ["env: mismatch"]


def test_a_damaged_cache_is_named(github, tmp_path):
    github.repo().open(UNRELATED)
    github.backtest()
    (file,) = (tmp_path / "cache").iterdir()
    assert file.stat().st_mode & 0o077 == 0
    file.write_text("not a database, " * 100)
    assert f"cannot use the cache in {tmp_path / 'cache'}" in github.backtest().stderr


def test_feedback_on_a_running_bot(github):
    issues = [github.repo().open(body) for body in (*[OLD_DRIVER] * 5, OLD_TORCHVISION, FAILURE_ALONE)]
    for issue in issues:
        run_bot(github, issue)
    accepted, removed, silenced, resolved, tidied, disliked, asked = issues
    github.backtest()
    accepted.comment(disliked.comments_by()[0].body, by="imitator").reactions.append(("ann", "-1"))
    removed.unlabel("env: driver-too-old")
    silenced.comments.clear()
    for label in DRIVER_LABELS:
        silenced.unlabel(label)
    resolved.comment(HEALTHY)
    run_bot(github, resolved)
    tidied.unlabel("env: mismatch", by="stale[bot]")
    disliked.comments_by()[0].reactions += [("ann", "-1"), ("bob", "-1"), ("cy", "+1")]

    rows = rows_in(github.backtest("--json"))

    assert [[tuple(entry.values()) for entry in rows[issue.number]["feedback"]] for issue in issues] == [
        [("driver-too-old", False, 0)],
        [("driver-too-old", True, 0)],
        [("driver-too-old", True, 0)],
        [("driver-too-old", False, 0)],
        [("driver-too-old", False, 0)],
        [("companion-mismatch", False, 2)],
        [("(report requested)", False, 0)],
    ]
    lines = [line.split() for line in github.backtest().stdout.splitlines()]
    assert ["driver-too-old", "5", "2", "0"] in lines
    assert ["companion-mismatch", "1", "0", "1"] in lines
    assert asked.labels == ["env: needs report"]


@pytest.mark.parametrize("settings", ["labels: {cause: null}", "mode: labels", "labels: {cause: environment}"])
def test_feedback_finds_the_cause_in_the_comment_or_the_label(github, settings):
    github.repo().configure(f"{settings}\n{KNOWN_BAD}")
    issues = [github.repo().open(body) for body in (OLD_DRIVER, HEALTHY)]
    for issue in issues:
        run_bot(github, issue)
        issue.unlabel("env: mismatch")
    assert [row["feedback"] for row in rows_in(github.backtest("--json")).values()] == [
        [{"cause": cause, "label_removed": True, "thumbs_down": 0}] for cause in ("new-torch", "driver-too-old")
    ]


def test_an_answer_that_is_no_list_is_not_kept(github):
    github.repo().open(UNRELATED)
    github.fail("GET", "/issues$", 200)
    assert "is not a list" in github.backtest().stderr
    assert github.backtest().exit_code == 0


def test_wait_sits_out_what_would_otherwise_stop_the_run(github, monkeypatch):
    waits = []
    monkeypatch.setattr("envtriage.cli.backtest.from_github.sleep", waits.append)
    github.repo().open(UNRELATED)
    exhaust(github, "/issues$")
    assert github.backtest("--wait").exit_code == 0
    assert waits == [pytest.approx(3000, abs=60)]
