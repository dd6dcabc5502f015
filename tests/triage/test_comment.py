"""Whole comments. Review a changed snapshot as writing."""

import re
from dataclasses import replace
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from envtriage.diagnosis.findings import Confidence, Evidence, Finding, Fix, Row, quote
from envtriage.triage import verdict as verdicts
from envtriage.triage.comment.markdown import cell, code, prose
from envtriage.triage.comment.rendering import Standing, standing_of
from envtriage.triage.config import load_config
from envtriage.triage.links import Links
from envtriage.triage.thread.marker import Kind, Marker, read_marker
from envtriage.triage.thread.quotes import without_own_words
from envtriage.triage.writes.kinds import PostComment
from envtriage.triage.writes.outcome import Outcome
from tests.support.issue_texts import (
    FAILURE_ALONE,
    HEALTHY,
    OLD_DRIVER,
    OLD_TORCHVISION,
    UNRELATED,
    quoted,
    sample,
)
from tests.support.rendering import escapes_in, to_html

judge = partial(verdicts.judge, links=Links("fork/envtriage", "v1.0.0"))

SHADOWED = sample("cudnn-old-cudnn-on-path.txt")
SILENCE = judge(UNRELATED)
KNOWN_BAD = """
known-bad:
  - {id: slow-start, versions: {torch: ">=2"}, error: it hangs, message: Please set `LAZY=1`., link: "https://example.com/hang"}
"""
UNSUPPORTED = "supported: [{id: old-python, versions: {python: '>=3.12'}, message: Please use Python 3.12.}]"
COMMENTS = {
    "table": lambda: judge(SHADOWED).comment,
    "quoted-lines": lambda: judge(OLD_DRIVER).comment,
    "error-alone": lambda: judge("RuntimeError: operator torchvision::nms does not exist").comment,
    "two-reports": lambda: judge(f"Works here:\n{HEALTHY}\nFails here:\n{OLD_TORCHVISION}").comment,
    "known-bad": lambda: judge(f"it hangs\n{HEALTHY}", load_config(KNOWN_BAD)).comment,
    "two-causes": lambda: judge(OLD_DRIVER, load_config(UNSUPPORTED)).comment,
    "request": lambda: judge(FAILURE_ALONE).comment,
    "request-windows": lambda: judge(r"C:\work\train.py: RuntimeError: No CUDA GPUs are available").comment,
    "request-own-command": lambda: (
        judge(UNRELATED, load_config("{ask-for-report: always, collector-command: lib env}")).comment
    ),
    "resolved": lambda: judge([OLD_DRIVER, HEALTHY]).render(Kind.RESOLVED),
    "resolved-by-settings": lambda: judge(OLD_DRIVER, load_config("disabled-causes: [driver-too-old]")).render(
        Kind.RESOLVED
    ),
    "clean": lambda: judge(sample("cudnn-unused-copy.txt")).render(Kind.CLEAN),
    "request-no-address": lambda: verdicts.judge(FAILURE_ALONE).comment,
    "solved": lambda: judge([FAILURE_ALONE, "Solved, thanks."]).render(Kind.CLEAN),
    "solved-in-the-title": lambda: judge(f"[Solved] No GPU\n\n{FAILURE_ALONE}").render(Kind.CLEAN),
    "dismissed": lambda: judge(OLD_DRIVER).render(Kind.DIAGNOSIS, standing=Standing.DISMISSED),
    "withdrawn": lambda: judge(OLD_DRIVER).render(Kind.DIAGNOSIS, standing=Standing.WITHDRAWN),
    "unquoted": lambda: judge(HEALTHY).render(Kind.RESOLVED, standing=Standing.UNQUOTED),
    "clean-no-report": lambda: judge(UNRELATED).render(Kind.CLEAN),
}

PIECES = (
    *"`\\|*_~[]()<>&#@$!-=+ \n\r\t\0\u202e\u2028\ud800a1.",
    *("```", "````", "~~~", "\n\n", "-->", "<!--", "</details>", "<img src=x>", "&#64;", "1. ", "\\|", "\\\\|"),
    *("@octocat", "#1", "GH-1", "acme/lib#1", "https://evil.example", "www.evil.example", "[a](b)", "![a](b)"),
)
hostile = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)


class Markdown(SingleFileSnapshotExtension):
    file_extension = "md"
    _write_mode = WriteMode.TEXT


@pytest.mark.parametrize("name", COMMENTS)
def test_comment(name, snapshot):
    assert COMMENTS[name]() == snapshot(extension_class=Markdown)


@pytest.mark.parametrize("repeat", [str, quoted, lambda body: quoted(body.partition("\n")[2])])
@pytest.mark.parametrize("name", COMMENTS)
def test_every_comment_is_known_when_it_is_repeated(name, repeat):
    assert without_own_words(f"Before\n\n{repeat(COMMENTS[name]())}\n\nAfter").split() == ["Before", "After"]


def test_the_first_markers_stay_readable():
    assert read_marker("<!-- envtriage:v1 request -->\r\nText") == Marker(Kind.REQUEST)
    assert read_marker("<!-- envtriage:v1 clean recheck=12 -->") == Marker(Kind.CLEAN, 12)


@pytest.mark.parametrize("standing", [None, *Standing])
def test_a_comment_shows_its_standing(standing):
    assert standing_of(judge(OLD_DRIVER).render(Kind.DIAGNOSIS, standing=standing)) is standing


def test_a_cut_report_is_said_so_until_a_whole_one_follows():
    whole = sample("collector/old-cudnn-on-path.md")
    cut = whole[: len(whole) // 2]
    assert "could not be read in full" in Outcome(judge(cut)).summary()
    assert "could not be read in full" in judge(cut).render(Kind.CLEAN)
    assert "could not be read in full" not in judge([cut, whole]).comment


def finding_with(value, unquoted):
    sentence = f"{unquoted}{quote(value)}{unquoted} is {quote(value)}{quote(value)}."
    fix = Fix(sentence, (f"run {value}", value))
    return Finding("shadowed-library", Confidence.LIKELY, sentence, (Evidence(1, value),), fix, unquoted)


def verdict_with(value, unquoted, copies):
    finding = finding_with(value, unquoted)
    tabled = replace(
        finding, rows=(Row(f"A {unquoted}.", value, finding.summary, True), Row("B", value, unquoted)) * copies
    )
    diagnosis = replace(SILENCE.diagnosis, overview=finding.summary, harmless=(finding.summary,) * copies)
    return replace(SILENCE, diagnosis=diagnosis, suspected=(tabled, finding) * copies, notes=(finding,) * copies)


@seeded
@given(hostile, hostile)
def test_no_value_escapes_even_where_a_rule_forgot_to_quote_it(value, unquoted):
    verdict = verdict_with(value, unquoted, copies=1)
    verdict.comment.encode()
    assert escapes_in(Outcome(verdict, writes=(PostComment(verdict.comment),)).summary()) == []
    assert escapes_in(verdict.render(Kind.CLEAN, remarks=[unquoted])) == []
    assert to_html(verdict.comment).count("<td>") == 2 * 3


@settings(seeded, max_examples=100)
@given(hostile)
def test_no_value_in_a_report_escapes(value):
    report = SHADOWED.replace("/opt/vendor", f"/opt/{value}")
    other = re.sub(r"(?<=2\.14\.1)", lambda _: value, sample("cudnn-healthy.txt"))
    assert escapes_in(judge(f"{other}\n{report}").comment or "") == []


@pytest.mark.parametrize(
    "value", ["`" * 10_000, "|" * 10_000, "<" * 900, "@ " * 10_000, "😀" * 100_000], ids=lambda value: ascii(value[0])
)
def test_a_comment_is_never_too_long(value):
    comment = verdict_with(value, value, copies=9).comment
    assert len(comment) <= 60_000
    assert to_html(comment).count("<td>") == 2 * 8 * 3
    assert escapes_in(comment) == []


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        (
            prose("Set LD_LIBRARY_PATH to `/a_b/*`, _not_ <this>."),
            "Set LD_LIBRARY_PATH to <code>/a_b/*</code>, _not_ &lt;this&gt;.",
        ),
        (prose("Ask @me about #1"), "Ask <code>@me</code> about <code>#1</code>"),
        (code("`a`"), "<code>`a`</code>"),
        (f"| A |\n|---|\n| {cell(code('a|b'))} |", "<td><code>a|b</code></td>"),
    ],
)
def test_escaped_text_still_reads_as_it_was_written(markdown, html):
    assert html in to_html(markdown)
