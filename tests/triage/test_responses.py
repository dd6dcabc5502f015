"""Only a few whole sentences answer the bot, and only an author's own words count."""

import re
from pathlib import Path

import pytest

from envtriage.triage.thread.quotes import own_part
from envtriage.triage.thread.responses import Response, last_response, response_in

MANUAL = (Path(__file__).parents[2] / "docs/action.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("comment", "response"),
    [
        ("Solved", Response.SOLVED),
        ("solved, thanks!", Response.SOLVED),
        ("Thank you. Never mind, it works now 🎉", Response.SOLVED),
        ("“That did not help”", Response.DID_NOT_HELP),
        ("Thanks, but that didn't help.", Response.DID_NOT_HELP),
    ],
)
def test_a_listed_sentence_counts_with_thanks_and_any_punctuation(comment, response):
    assert response_in(comment) is response


@pytest.mark.parametrize(
    "comment",
    [
        "No, I still haven't tried it",
        "Solved?",
        "Not solved",
        "Rebooting did not help.",
        "That did not help, but I only did half of it.",
        "Thanks",
        "",
    ],
)
def test_other_talk_is_no_response(comment):
    assert response_in(comment) is None


@pytest.mark.parametrize("response", Response)
def test_each_sentence_that_the_manual_lists_counts(response):
    first = {Response.SOLVED: "Solved", Response.DID_NOT_HELP: "That did not help"}[response]
    (row,) = re.findall(rf'^\| The author \| Comments ("{first}"[^|]*)', MANUAL, re.MULTILINE)
    assert {response_in(sentence) for sentence in re.findall('"(.+?)"', row)} == {response}


def test_the_newest_response_stands():
    assert last_response(["That did not help", "Solved", "Any news?"]) is Response.SOLVED


@pytest.mark.parametrize(
    "tail",
    [
        "> PyTorch version: 2.7.1",
        "On Mon, Sep 22, 2025, 4:03 PM someone ***@***.***>\nwrote:\n\nPyTorch version: 2.7.1",
        "From: someone ***@***.***>\nSent: Monday\nTo: a/b\nSubject: Re: [a/b] Crash\n\nPyTorch version: 2.7.1",
        "Am 22.09.2025 um 16:03 schrieb someone ***@***.***>:\n\nPyTorch version: 2.7.1",
        "6 janvāris 2025, plkst. 10:00 someone ***@***.***>:\n\nPyTorch version: 2.7.1",
        "<blockquote>\nPyTorch version: 2.7.1\n</blockquote>",
    ],
    ids=["quote", "gmail", "outlook", "german", "another language", "html"],
)
def test_a_quote_and_the_tail_of_an_email_are_not_the_authors(tail):
    assert own_part(f"I will try.\n\n{tail}").strip() == "I will try."


@pytest.mark.parametrize(
    "comment", ["```\n> python app.py\nKeyError: 1\n```", "On my machine, it wrote:\n\nKeyError: 1"]
)
def test_a_prompt_or_a_lead_in_is_no_quote(comment):
    assert own_part(comment) == comment
