import pytest

from tests.support.github_state import WORKFLOW_BOT
from tests.support.issue_texts import (
    DRIVER_LABELS,
    HEALTHY,
    OLD_DRIVER,
    OLD_TORCHVISION,
    TORCHVISION_LABELS,
    UNRELATED,
)

ANSWERED = [(WORKFLOW_BOT, "eyes")]


def naming(comment):
    return f"/recheck https://github.com/acme/lib/issues/1#issuecomment-{comment.id}"


@pytest.mark.parametrize("role", ["triage", "write", "maintain", "admin", "custom role above write"])
@pytest.mark.parametrize("body", [HEALTHY, UNRELATED], ids=["healthy", "no report"])
def test_a_clean_result_is_answered_too(repo, settle, role, body):
    repo.roles["helper"] = role
    issue = repo.open(body)
    command = issue.comment("/recheck", by="helper")
    settle(issue)
    (answer,) = issue.comments_by()
    assert "No version conflict" in answer.body
    assert command.reactions == ANSWERED
    assert issue.labels == []


def test_a_custom_role_that_builds_on_triage(repo, settle):
    repo.roles["helper"] = "custom role above triage"
    command = (issue := repo.open(HEALTHY)).comment("/recheck", by="helper")
    settle(issue)
    assert command.reactions == ANSWERED


@pytest.mark.parametrize("counts", [True, False], ids=["a friend reacted too", "no counts of reactions"])
def test_an_interrupted_answer_is_finished(github, repo, runner, settle, counts):
    issue = repo.open(OLD_DRIVER)
    settle(issue)
    issue.unlabel("env: mismatch")
    command = issue.comment("/recheck", by="maintainer")
    command.reactions.append(("friend", "eyes"))
    command.lists_reactions = counts
    github.fail("POST", "/issues/1/labels$", 502)
    settle(issue)
    assert (command.reactions[1:], sorted(issue.labels)) == (ANSWERED, sorted(DRIVER_LABELS))
    github.requests.clear()
    runner.look_at(issue)
    assert len(github.requests) <= 6


def test_a_token_that_runs_out_does_not_make_a_maintainer_a_stranger(github, repo, runner):
    issue = repo.open(HEALTHY)
    issue.comment("/recheck", by="maintainer")
    github.fail("GET", "/permission$", 401, message="Bad credentials")
    assert "Bad credentials" in runner.look_at(issue, status=1).log


@pytest.mark.parametrize("by", ["reporter", "stranger", "other[bot]", None])
def test_anyone_elses_causes_no_write(github, repo, settle, by):
    repo.roles["other[bot]"] = "admin"
    issue = repo.open(OLD_DRIVER, state="closed")
    issue.comment("/recheck", by=by).reactions.append(("friend", "eyes"))
    settle(issue)
    assert github.writes == []


@pytest.mark.parametrize("status", [403, 404])
def test_a_role_that_cannot_be_read_is_none(github, repo, runner, status):
    issue = repo.open(HEALTHY)
    issue.comment("/recheck", by="maintainer")
    github.fail("GET", "/permission$", status)
    assert ("refused to tell" in runner.look_at(issue).log) == (status == 403)
    assert github.writes == []


def test_each_one_is_answered_once_even_when_found_late(repo, settle):
    issue = repo.open(OLD_DRIVER)
    settle(issue)
    (comment,) = issue.comments
    commands = [issue.comment("/recheck", by="maintainer") for _ in range(2)]
    commands[0].reactions.append(("friend", "eyes"))
    issue.comment("Any news?")
    settle(issue)
    assert [command.reactions[-1:] for command in commands] == [ANSWERED, ANSWERED]
    assert issue.comments_by() == [comment]
    assert f"#issuecomment-{commands[1].id}" in comment.body


def test_a_comment_edited_into_one_counts(repo, settle):
    issue = repo.open(HEALTHY)
    typo = issue.comment("/rechekc", by="maintainer")
    issue.comment("/recheck", by="maintainer")
    settle(issue)
    typo.edit("/recheck")
    settle(issue)
    assert typo.reactions == ANSWERED


def test_found_late_it_does_not_undo_what_a_person_did_since(repo, settle):
    issue = repo.open(OLD_DRIVER)
    settle(issue)
    issue.comment("/recheck", by="maintainer")
    issue.unlabel("env: mismatch")
    settle(issue)
    assert "env: mismatch" not in issue.labels


def test_a_closed_issue_is_rechecked_and_then_left_alone_again(repo, settle):
    issue = repo.open(OLD_DRIVER, state="closed")
    issue.comment("/recheck", by="maintainer")
    settle(issue)
    issue.comment(HEALTHY)
    settle(issue)
    assert issue.labels == DRIVER_LABELS
    assert issue.state == "closed"


def test_a_named_report_is_read_until_the_author_posts_another(repo, settle):
    issue = repo.open(HEALTHY)
    issue.comment(naming(issue.comment(OLD_DRIVER, by="bystander")), by="maintainer")
    settle(issue)
    (comment,) = issue.comments_by()
    assert "not about the author's machine" in comment.body

    issue.comment("Interesting.")
    settle(issue)
    assert issue.labels == DRIVER_LABELS

    issue.comment(OLD_TORCHVISION)
    settle(issue)
    assert issue.labels == TORCHVISION_LABELS


def test_a_plain_recheck_returns_to_the_author(repo, settle):
    issue = repo.open(OLD_DRIVER)
    settle(issue)
    (comment,) = issue.comments
    issue.comment(naming(issue.comment(HEALTHY, by="bystander")), by="maintainer")
    settle(issue)
    assert "No version conflict" in comment.body
    issue.comment("/recheck", by="maintainer")
    settle(issue)
    assert issue.labels == DRIVER_LABELS


def test_a_strangers_recheck_does_not_get_a_report_read(github, repo, settle):
    issue = repo.open(HEALTHY)
    issue.comment(naming(issue.comment(OLD_DRIVER, by="bystander")), by="bystander")
    settle(issue)
    assert github.writes == []


def test_a_comment_on_another_issue_is_not_read(repo, settle):
    issue, other = repo.open(HEALTHY), repo.open(UNRELATED)
    issue.comment(naming(other.comment(OLD_DRIVER)), by="maintainer")
    settle(issue)
    assert "is not on this issue" in issue.comments_by()[0].body
    assert issue.labels == []


def test_without_comments_the_reaction_is_the_answer(repo, settle):
    issue = repo.open(UNRELATED)
    command = issue.comment(naming(issue.comment(OLD_DRIVER, by="bystander")), by="maintainer")
    settle(issue, mode="labels")
    assert (command.reactions, issue.comments_by(), issue.labels) == (ANSWERED, [], DRIVER_LABELS)
