"""What the pass offers its callers. Its conduct is tested through the Action, in tests/action."""

import pickle
import threading
import time

import pytest

from envtriage.github import Client, Options, RateLimited, Refused, Retryable, triage_issue
from envtriage.triage.config import ConfigError
from tests.support.fake_github import TOKEN, FakeGitHub
from tests.support.github_state import WORKFLOW_BOT
from tests.support.issue_texts import DRIVER_LABELS, FAILURE_ALONE, OLD_DRIVER, OLD_TORCHVISION
from tests.support.waiting import eventually


@pytest.fixture
def github():
    with FakeGitHub() as github:
        yield github


def triage(github, issue, slept=None, **options):
    options = Options(sleep=([] if slept is None else slept).append, **options)
    return triage_issue(Client(github.api_url, TOKEN), issue.repo.name, issue.number, WORKFLOW_BOT, options)


def end_state(issue):
    return sorted(issue.labels), [(comment.user, comment.body[:27], comment.reactions) for comment in issue.comments]


@pytest.mark.parametrize("attempts", [1, 2], ids=["next run", "same run"])
@pytest.mark.parametrize("stored", [True, False], ids=["stored", "lost"])
@pytest.mark.parametrize("failing_write", range(7))
def test_any_write_can_fail(github, failing_write, stored, attempts):
    github.validate = False
    issue = github.repo().open(FAILURE_ALONE)
    triage(github, issue)
    issue.comment(OLD_DRIVER)
    issue.comment("/recheck", by="maintainer")
    before = len(github.writes)
    github.fail(None, "", 502, stored=stored, when=lambda _: len(github.writes) == before + failing_write + 1)
    if attempts == 1:
        with pytest.raises(Retryable):
            triage(github, issue, attempts=1)
    triage(github, issue, attempts=attempts)

    assert github.faults[0].times == 0
    assert end_state(issue) == (
        sorted(DRIVER_LABELS),
        [
            ("reporter", OLD_DRIVER[:27], []),
            ("maintainer", "/recheck", [(WORKFLOW_BOT, "eyes")]),
            (WORKFLOW_BOT, "<!-- envtriage:v1 diagnosis", []),
        ],
    )
    assert triage(github, issue).writes == ()


@pytest.mark.parametrize(
    ("status", "headers", "message", "delay"),
    [
        (403, {"Retry-After": 7}, "Slow down", 7),
        (429, {}, "Too many requests", 60),
        (403, {}, "You have exceeded a secondary rate limit", 60),
        (403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1}, "API rate limit exceeded", 1),
    ],
)
def test_a_rate_limit_is_waited_out_or_handed_back(github, status, headers, message, delay):
    issue, slept = github.repo().open(OLD_DRIVER), []
    github.fail("POST", "", status, headers=headers, message=message, times=2)
    with pytest.raises(RateLimited) as raised:
        triage(github, issue, slept, most_wait=0)
    assert (raised.value.delay, slept) == (delay, [])
    triage(github, issue, slept)
    assert (slept, issue.labels) == ([delay], DRIVER_LABELS)


def test_the_hourly_limit_lasts_until_its_reset(github):
    github.fail(None, "", 403, headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3600})
    with pytest.raises(RateLimited) as raised:
        triage(github, github.repo().open(OLD_DRIVER))
    assert 3000 < raised.value.delay <= 3601


def test_short_limits_add_up(github):
    slept = []
    github.fail(None, "", 429, times=99)
    with pytest.raises(RateLimited):
        triage(github, github.repo().open(OLD_DRIVER), slept)
    assert slept == [60, 60]


def test_a_lasting_failure_ends_before_any_label(github):
    issue, slept = github.repo().open(OLD_DRIVER), []
    github.fail("POST", "/comments$", 502, times=99)
    with pytest.raises(Retryable, match="with 502"):
        triage(github, issue, slept)
    assert (slept, issue.labels) == ([1, 2, 4], [])


def test_a_comment_that_is_stored_after_its_repeat_ends_as_one(github):
    issue, slept = github.repo().open(OLD_DRIVER), []
    github.fail("POST", "/comments$", 502)

    def sleep(seconds):
        slept.append(seconds)
        if sum(slept) >= 25:
            github.catch_up(next(request for request in github.requests if request.status == 502))
            assert len(issue.comments) == 2

    triage_issue(Client(github.api_url, TOKEN), issue.repo.name, issue.number, WORKFLOW_BOT, Options(sleep=sleep))
    assert (slept, len(issue.comments), issue.labels) == ([1, 30], 1, DRIVER_LABELS)


def test_a_comment_that_timed_out_is_given_time_to_appear(github, monkeypatch):
    monkeypatch.setattr("envtriage.github.client._TIMEOUT", 1)
    issue, slept, go_on = github.repo().open(OLD_DRIVER), [], threading.Event()
    github.before_request = lambda request: request.method == "POST" and go_on.wait(30)

    def sleep(seconds):
        slept.append(seconds)
        go_on.set()
        eventually(lambda: issue.comments)

    triage_issue(Client(github.api_url, TOKEN), issue.repo.name, issue.number, WORKFLOW_BOT, Options(sleep=sleep))
    assert (slept, issue.labels) == ([30], DRIVER_LABELS)
    assert github.writes.count("POST /repos/acme/lib/issues/1/comments") == 1


@pytest.mark.parametrize("body", [b"", b"null", b"7", b"<html>", b"{}", b"[null]", b'[{"id": []}]'])
@pytest.mark.parametrize(
    ("method", "path"),
    [
        *(("GET", path) for path in ("/issues/1$", "/contents/", "/comments$", "/events$", "/permission$")),
        *(("GET", path) for path in ("/reactions$", "/labels/")),
        *(("POST", path) for path in ("/comments$", "/1/labels$", "/reactions$")),
    ],
)
def test_an_answer_of_the_wrong_shape_is_a_failure_to_retry(github, method, path, body):
    issue = github.repo().open(OLD_DRIVER)
    issue.comment("/recheck", by="maintainer")
    github.fail(method, path, 200, body=body)
    with pytest.raises(Retryable, match="GitHub's answer"):
        triage(github, issue, attempts=1)


@pytest.mark.parametrize("body", [b"", b"null", b"{}", b"[]"])
def test_an_unconfirmed_edit_is_made_again(github, body):
    issue = github.repo().open(OLD_DRIVER)
    comment = issue.comment("<!-- envtriage:v1 diagnosis -->", by=WORKFLOW_BOT)
    github.fail("PATCH", "", 200, body=body)
    triage(github, issue)
    assert "Suspected cause" in comment.body


@pytest.mark.parametrize("state", ["open", "closed"])
def test_a_new_cause_whose_old_comment_was_not_deleted_ends_as_one(github, state):
    issue = github.repo().open(OLD_DRIVER)
    triage(github, issue)
    issue.comment(OLD_TORCHVISION)
    github.fail("DELETE", "/comments/", 502)
    with pytest.raises(Retryable):
        triage(github, issue, attempts=1)
    (_, newer), issue.state = issue.comments_by(), state
    triage(github, issue)
    assert issue.comments_by() == [newer]


@pytest.mark.parametrize("state", ["open", "closed"])
def test_a_dismissal_is_told_from_a_label_that_could_not_be_set(github, state):
    dismissed, interrupted = github.repo().open(OLD_DRIVER), github.repo().open(OLD_DRIVER)
    triage(github, dismissed)
    dismissed.unlabel("env: mismatch")
    interrupted.comment(dismissed.comments[0].body, by=WORKFLOW_BOT)
    for issue in (dismissed, interrupted):
        issue.state = state
        triage(github, issue)
        assert ("Dismissed" in issue.comments[0].body) == (issue is dismissed)
    assert dismissed.labels == []


def test_a_dry_run_only_plans_to_take_a_quotation_back(github):
    issue = github.repo().open(OLD_DRIVER)
    triage(github, issue)
    issue.body, issue.state, written = "", "closed", github.writes
    outcome = triage(github, issue, mode="dry-run")
    assert (outcome.steps, github.writes) == (["update the comment"], written)
    assert "left alone: it is closed" in outcome.summary()


def test_the_summary_shows_the_focus_and_the_reasons(github):
    outcome = triage(github, github.repo().open(f"{FAILURE_ALONE}\n{OLD_DRIVER}"))
    assert "- Focus: `error`, at `RuntimeError: No CUDA GPUs are available`" in outcome.summary()
    assert f"| {outcome.verdict.suspected[0].reason} |" in outcome.summary()
    assert "- Why: The bot suspects `driver-too-old`" in outcome.summary()


@pytest.mark.parametrize(
    ("answer", "is_withdrawn"),
    [
        ("That did not help.", True),
        ("> Update the NVIDIA driver\n\nThat did not help.", True),
        ("> Try a smaller batch.\n\nThat did not help.", True),
        ("@Maintainer that did not help.", False),
        ("> That did not help.\n\nSays a colleague.", False),
    ],
)
def test_only_an_answer_to_the_bot_withdraws_its_advice(github, answer, is_withdrawn):
    issue = github.repo().open(OLD_DRIVER)
    issue.comment("That did not help.")
    triage(github, issue)
    issue.comment("Try a smaller batch.", by="maintainer")
    issue.comment(answer)
    assert ("withdrawn" in triage(github, issue).summary()) == is_withdrawn
    assert issue.labels == ([] if is_withdrawn else DRIVER_LABELS)


def test_an_unconfirmed_label_is_not_taken_for_set(github):
    issue = github.repo().open(OLD_DRIVER)
    github.fail("POST", "/1/labels$", 200, body=b"null")
    triage(github, issue)
    assert issue.labels == DRIVER_LABELS


@pytest.mark.parametrize(
    "body", [b'[{"type": "file"}]', b'{"type": "symlink"}', b'{"type": "file", "encoding": "none", "content": ""}']
)
def test_settings_that_are_no_small_file_are_final(github, body):
    github.fail("GET", "/contents/", 200, body=body)
    with pytest.raises(ConfigError, match="ordinary, small file"):
        triage(github, github.repo().open(OLD_DRIVER))


def test_half_an_emoji_is_no_wrong_shape(github):
    issue = github.repo().open(f"\ud83d\n{OLD_DRIVER}", title="\ud83d")
    triage(github, issue)
    assert issue.labels == DRIVER_LABELS


def test_all_work_on_the_text_can_be_done_in_another_process(github):
    def elsewhere(work):
        names.append(work.func.__name__)
        return pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(work))()))

    names, issue = [], github.repo().open(OLD_DRIVER)
    issue.repo.configure("supported: [{id: old, versions: {torch: '>=9'}, message: No.}]")
    triage(github, issue, contain=elsewhere)
    assert names == ["texts_to_read", "judge", "make_plan"]
    assert set(issue.labels) >= set(DRIVER_LABELS)
    assert triage(github, issue).writes == ()


def test_an_invalid_request_is_final(github):
    github.fail("POST", "/labels$", 422, times=99)
    with pytest.raises(Refused):
        triage(github, github.repo().open(OLD_DRIVER))
    assert len(github.writes) == 2


def test_the_hook_comes_before_every_write(github):
    calls = []
    triage(
        github, github.repo().open(OLD_DRIVER), before_write=lambda comment: calls.append((comment, len(github.writes)))
    )
    assert calls == [(True, 0), (False, 1), (False, 2), (False, 3)]
    assert len(github.writes) == 4


def test_settings_fall_back_on_the_owners_when_asked(github):
    repo = github.repo()
    github.repo("acme/.github").configure("mode: loud")
    assert triage(github, repo.open(OLD_DRIVER)).mode == "comment"
    with pytest.raises(ConfigError, match=r"acme/\.github: mode"):
        triage(github, repo.open(OLD_DRIVER), owner_settings=True)
    repo.configure("mode: labels")
    assert triage(github, repo.open(OLD_DRIVER), owner_settings=True).mode == "labels"


def test_a_redirect_never_takes_the_token_to_another_server(github):
    with FakeGitHub() as elsewhere:
        issue = github.repo().open(OLD_DRIVER)
        github.fail("POST", "", 307, headers={"Location": f"{elsewhere.url}/repos/acme/lib/issues/1/comments"})
        triage(github, issue)
        assert elsewhere.requests == []
