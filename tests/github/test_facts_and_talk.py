"""Facts change what the bot says in a thread, and talk does not."""

import pytest

from envtriage.diagnosis import judge
from envtriage.github import Client, Options, triage_issue
from tests.support.fake_github import TOKEN, FakeGitHub
from tests.support.github_state import WORKFLOW_BOT
from tests.support.issue_texts import HEALTHY, OLD_DRIVER

NO_MODULE = "Training stops\n\nROCk module is NOT loaded, possibly no GPU devices"
NO_CUDART = "ImportError: libcudart.so.12: cannot open shared object file: No such file or directory"


@pytest.fixture
def github():
    with FakeGitHub() as github:
        yield github


def triage(github, issue):
    return triage_issue(Client(github.api_url, TOKEN), issue.repo.name, issue.number, WORKFLOW_BOT, Options())


def test_a_cause_that_only_restates_the_error_is_labelled_and_a_later_report_gets_its_answer(github):
    issue = github.repo().open(NO_MODULE)
    triage(github, issue)
    assert (issue.comments, "env: driver-missing" in issue.labels) == ([], True)
    assert triage(github, issue).writes == ()
    issue.comment(f"```\nRuntimeError: No CUDA GPUs are available\n```\n{OLD_DRIVER}")
    triage(github, issue)
    (comment,) = issue.comments_by()
    assert "driver-too-old" in comment.body
    issue.comments.remove(comment)
    triage(github, issue)
    assert issue.comments_by() == []


@pytest.mark.parametrize(
    ("later", "speaks"),
    [(f"```\n{NO_CUDART}\n```", False), (OLD_DRIVER, True)],
    ids=["an error", "a whole report"],
)
def test_after_a_maintainers_reply_only_a_whole_report_starts_a_topic(github, later, speaks):
    issue = github.repo().open("", title="It does not start")
    triage(github, issue)
    issue.comment("What does it print?", by="maintainer")
    issue.comment(later)
    triage(github, issue)
    assert bool(issue.comments_by()) == bool(issue.labels) == speaks


def test_the_bot_does_not_come_in_after_a_maintainer_unless_it_is_rechecked(github):
    issue = github.repo().open(f"```\n{NO_CUDART}\n```")
    issue.comment("I am looking into it.", by="maintainer")
    assert triage(github, issue).writes == ()
    issue.comment("/recheck", by="maintainer")
    triage(github, issue)
    assert "env: missing-library" in issue.labels


def test_the_error_that_the_title_speaks_of_is_no_new_topic(github):
    issue = github.repo().open("It does not load.", title="c10::UndefinedTensorImpl is missing")
    issue.comment("What does it print?", by="maintainer")
    issue.comment(
        "ImportError: /v/site-packages/ops/_C.so: undefined symbol: _ZN3c1019UndefinedTensorImpl10_singletonE"
    )
    triage(github, issue)
    assert "env: extension-abi-mismatch" in issue.labels


def test_a_posted_diagnosis_outlasts_an_upgrade_and_a_plus_one_but_not_a_new_fact(github, monkeypatch):
    issue = github.repo().open(OLD_DRIVER)
    triage(github, issue)
    monkeypatch.setattr(judge, "TABLE", ())
    issue.comment("+1")
    assert triage(github, issue).writes == ()
    issue.comment(HEALTHY)
    triage(github, issue)
    assert issue.labels == []


def test_a_maintainers_reply_holds_again_after_a_whole_report(github):
    issue = github.repo().open("", title="It is slow")
    issue.comment("Please add a report.", by="maintainer")
    issue.comment(HEALTHY)
    issue.comment("That is fine, so it is our bug.", by="maintainer")
    issue.comment(f"```\n{NO_CUDART}\n```")
    assert triage(github, issue).writes == ()
