"""Each sample of a format gives the facts in the file beside it, and the manual knows its format."""

import re
from pathlib import Path

import pytest

from envtriage.triage.verdict import judge
from envtriage_parsers import formats, scan
from envtriage_parsers.cleaning import clean, split_lines
from envtriage_parsers.page import Page
from tests.support.samples import FORMAT_SAMPLES, every_sample, index_of, listing, text_of

MANUAL = Path(__file__).parents[2] / "docs" / "formats.md"
each_entry = pytest.mark.parametrize("entry", index_of(FORMAT_SAMPLES), ids=lambda entry: entry["file"])


@each_entry
def test_facts(entry):
    expected = text_of(FORMAT_SAMPLES / f"{entry['file']}.facts")
    assert listing(scan(text_of(FORMAT_SAMPLES / entry["file"]))) == expected


@each_entry
def test_lead_cause(entry):
    causes = [finding.cause for finding in judge(text_of(FORMAT_SAMPLES / entry["file"])).suspected]
    assert causes[0] in entry["expect"] if causes else not entry["expect"]


@each_entry
def test_two_copies_are_two_reports(entry):
    text = text_of(FORMAT_SAMPLES / entry["file"])
    once, twice = ([(r.format, len(r.facts)) for r in scan(it).reports if r.whole] for it in (text, f"{text}\n{text}"))
    assert twice == once * 2


def test_the_index_says_where_every_sample_came_from():
    entries = index_of(FORMAT_SAMPLES)
    listed = {name for entry in entries for name in (entry["file"], f"{entry['file']}.facts")}
    assert {path.name for path in FORMAT_SAMPLES.iterdir()} == {*listed, "index.json"}
    assert all(entry["source"].startswith(("captured: ", "composed after ")) for entry in entries)


def test_every_format_has_a_sample():
    texts = [text_of(sample) for sample in every_sample()]
    for find in formats.FORMATS:
        pages = (Page(clean(split_lines(text), formats.LANDMARK)) for text in texts)
        assert any(report.facts for page in pages for report in find(page)), find


def test_the_manual_lists_exactly_the_formats():
    read = {report.format for sample in every_sample() for report in scan(text_of(sample)).reports}
    first_cells = re.findall(r"^\| (`[^|]+`) \|", MANUAL.read_text(encoding="utf-8"), re.MULTILINE)
    assert {name for cell in first_cells for name in re.findall("`(.+?)`", cell)} == read
