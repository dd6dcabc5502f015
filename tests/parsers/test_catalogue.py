"""Every line of the catalogue reads something that a real program prints."""

import re
import textwrap
from dataclasses import dataclass, field
from itertools import product

import pytest
import tomli

from envtriage_parsers import scan
from envtriage_parsers.errors.catalogue import Wording, entries, in_lower_case
from tests.support.samples import SAMPLES, text_of


@dataclass(frozen=True)
class Printed:
    kind: str
    name: str
    line: str
    source: str
    captures: dict[str, str] = field(default_factory=dict)


PRINTED = [
    Printed(kind, name, **row)
    for kind, rows in tomli.loads(text_of(SAMPLES / "error_lines.toml")).items()
    for name, row in rows.items()
]
each_printed = pytest.mark.parametrize("printed", PRINTED, ids=lambda it: f"{it.kind}.{it.name}")


def symptoms_of(kind, text):
    return [symptom for symptom in scan(text).symptoms if symptom.kind == kind]


def patterns_of(entry, line):
    """One for each way to make the line's choices."""
    parts = (part.split("|") for part in re.split(r"<([^<>]*\|[^<>]*)>", line))
    return [Wording(entry, "".join(chosen)).pattern for chosen in product(*parts)]


@each_printed
def test_a_real_line_gives_its_kind_and_captures(printed):
    assert [symptom.values for symptom in symptoms_of(printed.kind, printed.line)] == [printed.captures]


@each_printed
def test_a_real_line_is_read_wrapped_and_boxed(printed):
    # A `same_line` value is not meant to be read across a break.
    free = re.findall(r"\{(\w+):same_line\}", " ".join(entries()[printed.kind].lines))
    width = len(printed.line) if any(" " in printed.captures.get(name, "") for name in free) else 60
    rows = textwrap.wrap(printed.line, width, break_long_words=False, break_on_hyphens=False)
    for text in (
        "\n".join(rows),
        "\n".join(f"│ {row:70} │" for row in rows),
        "\r\n".join(f"[rank0]: {row}" for row in rows),
    ):
        assert [symptom.values for symptom in symptoms_of(printed.kind, text)] == [printed.captures]


@pytest.mark.parametrize("kind", entries())
def test_every_line_of_the_catalogue_reads_a_real_one(kind):
    """It must match all that was read, so a short form does not pass on the sample of a fuller one."""
    entry = entries()[kind]
    read = [in_lower_case(found.text) for it in PRINTED if it.kind == kind for found in symptoms_of(kind, it.line)]
    untested = [
        line
        for line in entry.lines
        if not any(pattern.fullmatch(text) for pattern in patterns_of(entry, line) for text in read)
    ]
    assert not untested, "Add what a program prints to tests/samples/error_lines.toml"


def test_every_real_line_says_where_it_was_seen():
    starts = ("https://", "captured: ", "source of ", "output of ", "an issue of ")
    assert [printed.name for printed in PRINTED if not printed.source.startswith(starts)] == []
