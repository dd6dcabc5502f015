"""What each line of an issue is."""

import pytest

from envtriage_parsers import scan
from envtriage_parsers.text.structure import Part
from tests.support.reports import torch_report

ISSUE = [
    ("Decoding is slow", Part.TITLE),
    ("", Part.BLANK),
    ("### Describe the bug", Part.FORM),
    ("It takes a minute for each token.", Part.PROSE),
    ("<!-- Say more. -->", Part.BLANK),
    ("### GPU model and memory", Part.FORM),
    ("RTX 4090", Part.ANSWER),
    ("### My own heading", Part.HEADING),
    ("Python version: 3.11", Part.ANSWER),
    ("- [x] I have searched.", Part.FORM),
    ("_No response_", Part.FORM),
    ("import torch", Part.CODE),
    ("", Part.BLANK),
    ("Then I get `Torch not compiled with CUDA enabled`.", Part.QUOTE),
    ("", Part.BLANK),
    ("INFO 10-06 10:12:01 [engine.py:41] Loading", Part.LOG),
    ("weights from the hub", Part.UNCLEAR),
    ("```", Part.CODE),
    ("Traceback (most recent call last):", Part.LOG),
    ('  File "run.py", line 1, in <module>', Part.LOG),
    ("KeyError: 'x'", Part.LOG),
    ("```", Part.CODE),
]


def test_each_line_has_one_part():
    structure = scan("\n".join(line for line, _ in ISSUE)).structure
    assert list(zip((line for line, _ in ISSUE), structure.parts, strict=True)) == ISSUE
    assert [(field.question, field.answer) for field in structure.short_answers] == [
        ("GPU model and memory", "RTX 4090"),
        ("Python version", "3.11"),
    ]


@pytest.mark.parametrize(
    ("first", "has_title"),
    [
        ("It is slow", True),
        ("很慢", True),
        ("KeyError: 'x'\n", True),
        ("KeyError: 'x'", False),
        ("### Environment", False),
        ("[rank0]: KeyError: 'x'\n", False),
    ],
)
def test_a_first_line_of_words_is_the_title(first, has_title):
    assert scan(first + torch_report()).structure.has_title is has_title


@pytest.mark.parametrize(
    ("body", "is_output"),
    [
        ("### Versions\n\n_No response_", True),
        ("```\n$ python run.py\nINFO loading\n```", True),
        ("torch 2.7.1, numpy 2.2", True),
        ("It is slow.", False),
        ("медленно", False),
        ("```python\nmodel.generate(prompt)\n```", False),
        ("import torch", False),
    ],
)
def test_a_body_of_output_has_no_words_and_no_program(body, is_output):
    assert scan(f"A title\n\n{body}\n{torch_report()}").structure.body_is_output is is_output
