import pytest

from envtriage.triage.thread.marker import Kind
from envtriage.triage.thread.responses import did_not_help
from envtriage.triage.verdict import judge
from envtriage_parsers import scan
from tests.support.issue_texts import FAILURE_ALONE, OLD_DRIVER, fenced

ADVICE = "Update the NVIDIA driver to 580 or later, or keep it and install torch for CUDA 12.6."


@pytest.mark.parametrize(
    "comment",
    [
        "Solved",
        "SOLVED!",
        "Fixed, thanks.",
        "Thanks, resolved.",
        "Update: solved by a reboot.",
        "Never mind, it works now.",
        "nvm",
        "**Solved**: I had the wrong environment.",
        "Got it working, this can be closed.",
        "Problem solved :)",
        "This is resolved now, closing.",
        "It’s fixed.",
        "I solved it by reinstalling the driver.",
        "Sorry for the noise.\r\n\r\nFigured it out, it was my typo.",
        "已解决",
        "Solved, if anyone has the same problem: reboot.",
        "The issue has now been resolved.",
        "Everything works fine now",
        "I managed to solve it.",
        "Please close this, user error.",
    ],
)
def test_solved_ends_a_request(comment):
    verdict = judge([FAILURE_ALONE, comment, "Thanks all."])
    assert (verdict.kind, verdict.labels) == (None, ())
    assert "solved" in verdict.why


@pytest.mark.parametrize(
    "comments",
    [
        ["Solved?"],
        ["Has anyone solved it?"],
        ["Not solved."],
        ["It works now on my laptop but not on the server."],
        ["Closing other apps frees memory."],
        ["I don't think this can be closed."],
        ["Fixed: typo in the title. The crash is the same."],
        ["I have not figured it out."],
        ["I hope that it is solved soon."],
        ["Fixed seeds make no difference."],
        ["I fixed the typo, but it still fails."],
        [fenced("Resolved 12 packages in 3ms\nsolved")],
        ["Solved.", "Sorry, it is back."],
        ["Solved.", FAILURE_ALONE],
    ],
    ids=lambda comments: ascii(comments)[:60],
)
def test_the_request_stands(comments):
    assert judge([FAILURE_ALONE, *comments]).kind is Kind.REQUEST


def test_a_diagnosis_stays_when_solved_and_asks_for_nothing():
    error = "RuntimeError: operator torchvision::nms does not exist"
    assert "collect_env" in judge(error).comment
    assert "collect_env" not in judge([error, "Solved."]).comment


@pytest.mark.parametrize(
    "comment",
    [
        "That did not help.",
        "that didn’t help",
        "Didn't work :(",
        "Thanks, but this doesn't fix it.",
        "Unfortunately that doesn't work for me.",
        "I tried that, but it did not help.",
        "Tried that, same error.",
        "No luck.",
        "That didn't help, any other ideas?",
        "That did not help, I will try something else.",
        "Thanks for the hint, but it didn't help.",
        "Nope, still the same error.",
        "Still doesn't work.",
        "That wasn't the problem.",
        "I already tried that.",
        "Did that. Still broken.",
        "I followed the instructions, but the error persists.",
        "I upgraded the driver and nothing changed.",
        "@github-actions that did not help",
        "The suggested fix made no difference.",
        "Updating the driver did not help.",
        "I ran the command and it did not help.",
        "Same error after installing torch for CUDA 12.6.",
        f"That did not help:\n\n{FAILURE_ALONE}",
    ],
)
def test_advice_did_not_help(comment):
    assert did_not_help([scan(comment), scan("Any news?")], ADVICE)


@pytest.mark.parametrize(
    "comments",
    [
        ["That helped, thanks."],
        ["Still failing, any news?"],
        ["I will report back if that does not help."],
        ["I did not fix the driver yet."],
        ["I cannot update the driver."],
        ["I haven't updated the driver, so it still fails."],
        ["I tried it on another dataset, same error."],
        ["Rebooting did not help."],
        ["I tried a reboot, but it did not help."],
        ["I updated the driver and it works, but training is still slow."],
        ["It didn't work before the upgrade, now it does."],
        [f"Still doesn't work.\n\n{OLD_DRIVER}"],
        ["I also tried a smaller batch, same error."],
        ["CUDA does not work in the notebook either."],
        [fenced("that did not help")],
        ["That did not help. A reboot fixed it."],
        ["That did not help.", "Sorry, wrong terminal. It works now."],
    ],
    ids=lambda comments: ascii(comments)[:60],
)
def test_advice_stands(comments):
    assert not did_not_help(list(map(scan, comments)), ADVICE)
