from datetime import datetime
from unittest.mock import Mock

import pytest

from envtriage.diagnosis.case import timeline
from envtriage.triage.thread.thread import Comment, read_recheck
from envtriage.triage.verdict import judge
from tests.support.issue_texts import OLD_DRIVER


def read(body):
    return read_recheck(Comment(1, body, "maintainer", False, datetime(2026, 1, 1)))


@pytest.mark.parametrize(
    "body",
    [
        "/recheck",
        " /Recheck \r\n",
        "/recheck please",
        "/recheck, the report is new.",
        "Please /recheck!",
        "Thanks.\r\n/recheck\r\nLet us see.",
        "> quoted\n\n/recheck",
        "```\ncode\n```\n/recheck",
        "````\n```\n````\n/recheck",
        "```inline```\n/recheck",
        "Use `<code>` or `<!--`.\n/recheck",
        "A stray ` tick.\n\n/recheck\n\nAnd ` another.",
        "/recheck https://github.com/acme/lib/issues/1",
    ],
)
def test_a_command(body):
    assert read(body).target is None


@pytest.mark.parametrize(
    "body",
    [
        "Try /recheck",
        "/recheck-later",
        "/rechecked",
        "`/recheck`",
        "> /recheck",
        "- /recheck",
        "    /recheck",
        "\t/recheck",
        "```\n/recheck\n```",
        "```sh\r\n/recheck",
        "~~~\n```\n/recheck\n~~~",
        "````\n```\n/recheck\n````",
        "1. ```\n   /recheck\n   ```",
        "`one\n/recheck\ntwo`",
        "<!--\n/recheck\n-->",
        "<pre>\n/recheck\n</pre>",
        "<blockquote>\n\n/recheck\n\n</blockquote>",
    ],
)
def test_no_command(body):
    assert read(body) is None


@pytest.mark.parametrize("form", ["{}", "<{}>", "\t{} ", "please, see {}."])
def test_a_target(form):
    assert read("/recheck " + form.format("https://github.com/acme/lib/issues/1#issuecomment-42")).target == 42


def test_the_work_on_package_lists_stops_growing_with_the_thread(monkeypatch):
    monkeypatch.setattr(timeline, "updated", laid_over := Mock(wraps=timeline.updated))
    lists = [f"Package Version\npkg{number} 1.0\nother{number} 1.0\nnumpy 1.26.{number}" for number in range(60)]
    (machine,) = judge([OLD_DRIVER, *lists]).diagnosis.machines
    assert laid_over.call_count == 13
    assert (machine.version_of("driver"), machine.version_of("numpy")) == ("535.183.01", "1.26.59")
