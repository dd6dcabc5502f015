import pytest

from envtriage.triage.thread.events import reason_to_ignore


@pytest.mark.parametrize(
    ("event", "payload", "reason"),
    [
        ("issues", {"action": "unlabeled", "issue": {}}, None),
        ("issue_comment", {"action": "deleted", "issue": {}, "sender": {"type": "User"}}, None),
        ("issues", {"action": "deleted", "issue": {}}, "the event changes no text and removes no label"),
        ("issues", {"action": "opened", "issue": {"pull_request": {}}}, "it is a pull request"),
        ("issues", {"action": "unlabeled", "issue": {}, "sender": {"type": "Bot"}}, "a bot caused the event"),
    ],
)
def test_which_events_are_worth_a_look(event, payload, reason):
    assert reason_to_ignore(event, payload) == reason
