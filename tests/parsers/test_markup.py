"""Fences and hidden text, as GitHub renders them."""

import pytest

from envtriage_parsers.text.markup import read_markup, without_fence


def blocks_in(text):
    return [(block.start, block.stop) for block in read_markup(text.split("\n")).blocks]


def shown(text):
    return "\n".join(read_markup(text.split("\n")).lines)


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("a\n```\nb\n```\nc", [(1, 4)]),
        ("~~~text\nb\n~~~", [(0, 3)]),
        ("- ```python\nb\n```", [(0, 3)]),
        ("````\n```\nb\n```\n````\nc", [(0, 5)]),
        ("~~~\n```\n~~~\nc", [(0, 3)]),
        ("```\n```python\n```\nc", [(0, 3)]),
        ("a\n```\nnever closed", [(1, 3)]),
        ("```first line\nlast line```\nc", [(0, 2)]),
        ("Run ```this``` first.", []),
        ("x = f(y)\n~~~~~~\nTypeError", []),
        ("```\n<!--\n```\nshown\n```\n-->\n```", [(0, 3), (4, 7)]),
        ("<!--\n```\n-->\nprose", []),
    ],
)
def test_code_blocks(text, blocks):
    assert blocks_in(text) == blocks


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <!-- x --> b <!-- y -->", "a  b"),
        ("<!-- x\ny\nz --> b", "\n\nb"),
        ("a <!-- x\ny --> b <!-- z --> c", "a\nb  c"),
        ("a\n<!-- never closed\n\nb", "a\n\n\n"),
        ("<!-- never closed", ""),
        ("<!--> a", "a"),
    ],
)
def test_a_comment_is_hidden_and_the_lines_keep_their_numbers(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize(
    "text",
    ["a <!-- x\n\ny --> b", "a <!-- x\nb <!-- y", "Write `<!--` and then `-->`.", "```\n<!-- x -->\n```"],
)
def test_what_only_looks_like_a_comment_is_shown(text):
    assert shown(text) == text


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("```python", "```python"),
        ("```text OS: Linux", "OS: Linux"),
        ("```python 3.12", "python 3.12"),
        ("OS: Linux```", "OS: Linux"),
        ("`OS: Linux`", "OS: Linux"),
        ("`a` and `b`", "`a` and `b`"),
    ],
)
def test_text_that_shares_a_line_with_backticks(line, text):
    assert without_fence(line) == text
