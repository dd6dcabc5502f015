import re

import pytest

from envtriage_parsers import scan
from envtriage_parsers.text.page import Page


@pytest.mark.parametrize(
    ("pasted", "clean"),
    [
        ("\\[pip3\\] flash\\_attn==2.5.0", "[pip3] flash_attn==2.5.0"),
        ("numpy&lt;2<br>", "numpy<2"),
        ("␛[31mred␛[0m", "red"),
        ("OS：Linux", "OS:Linux"),
        ("[1,0]<stderr>:text", "text"),
        ("E   RuntimeError", "RuntimeError"),
    ],
)
def test_damage_is_undone(pasted, clean):
    assert scan(pasted).lines == [clean]


@pytest.mark.parametrize(
    "text",
    [
        r"C:\Users\me\_internal\torch\_C.pyd",
        "[pip3] numpy==2.0.0\n[pip3] torch==2.4.0\n[conda] numpy 2.0.0\n[conda] torch 2.4.0",
        "[Bug]: one title\nand a line",
        "[Hint: the driver is too old]\n[Hint: the driver is too old]",
        "| a | b |\n| c | d |",
        "- Platform: Linux\n- Python version: 3.11\n- PyTorch version: 2.4.0",
    ],
)
def test_what_only_looks_like_damage_stays(text):
    assert scan(text).lines == text.split("\n")


def test_a_fence_on_a_line_of_text_is_still_a_fence():
    page = Page(["```text one: 1", "two```", "```python", "```", "`three`", "`a` and `b`"])
    assert page.lines == ["one: 1", "two", "```python", "```", "three", "`a` and `b`"]
    assert page.fences == {0, 1, 2, 3}


def test_claimed_lines_are_not_searched_or_walked():
    page = Page(["x", "", "x", "x", "x"])
    page.claim(3)
    assert [index for index, _ in page.hits(re.compile("^x$", re.MULTILINE))] == [0, 2, 4]
    assert list(page.following(0)) == [(2, "x")]
