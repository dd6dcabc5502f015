"""Each sample of a format gives the facts in the file beside it, and the manual knows its format."""

import importlib
import pkgutil
import re
import shutil
import textwrap
from pathlib import Path

import pytest

from envtriage.triage.verdict import judge
from envtriage_parsers import formats, scan
from envtriage_parsers.text.cleaning import clean, split_lines
from envtriage_parsers.text.page import Page
from tests.support.samples import FORMAT_SAMPLES, describe, every_sample, index_of, listing, text_of
from tests.support.write_facts import write_facts

MANUAL = Path(__file__).parents[2] / "docs" / "formats.md"
each_entry = pytest.mark.parametrize("entry", index_of(FORMAT_SAMPLES), ids=lambda entry: entry["file"])
MODULES = [importlib.import_module(f"{formats.__name__}.{it.name}") for it in pkgutil.iter_modules(formats.__path__)]


def cleaned(text):
    return clean(split_lines(text), formats.LANDMARK)


def facts_in_example(docstring, find):
    page = Page(cleaned(docstring.partition("Example:")[2]))
    return [describe(fact) for report in find(page) for fact in report.facts if find.is_cued(page.text)]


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
    texts = [cleaned(text_of(sample)) for sample in every_sample()]
    for find in formats.FINDERS:
        assert any(report.facts for lines in texts for report in find(Page(lines))), find


# The collector's report has a page of its own in the manual.
@pytest.mark.parametrize(
    "module",
    [it for it in MODULES if hasattr(it, "find") and it is not formats.envtriage_report],
    ids=lambda it: it.__name__,
)
def test_a_format_is_listed_and_reads_its_own_example(module):
    assert module.find in formats.FINDERS
    assert facts_in_example(module.__doc__, module.find)


def test_the_template_in_the_manual_works():
    module = {}
    exec(textwrap.dedent(re.search("```python\n(.+?)```", text_of(MANUAL), re.DOTALL)[1]), module)
    facts = facts_in_example(module["__doc__"], module["find"])
    assert {"acme loaded 1.4.0", "cuda built-with 12.4 owner=torch", "gpu installed detail=NVIDIA L4"} <= set(facts)


def test_make_facts_writes_what_is_missing_or_outdated(tmp_path):
    (tmp_path / "index.json").write_text('[{"file": "jax.txt"}, {"file": "ldd.txt"}, {"file": "cupy.txt"}]')
    for name in ("jax.txt", "ldd.txt", "cupy.txt", "cupy.txt.facts"):
        shutil.copy(FORMAT_SAMPLES / name, tmp_path)
    (tmp_path / "ldd.txt.facts").write_text("outdated")
    written = write_facts(tmp_path)
    assert [path.name for path in written] == ["jax.txt.facts", "ldd.txt.facts"]
    assert all(text_of(path) == text_of(FORMAT_SAMPLES / path.name) for path in written)


def test_the_manual_lists_exactly_the_formats():
    read = {report.format for sample in every_sample() for report in scan(text_of(sample)).reports}
    formats = MANUAL.read_text(encoding="utf-8").partition("## The vocabulary")[0]
    first_cells = re.findall(r"^\| (`[^|]+`) \|", formats, re.MULTILINE)
    assert {name for cell in first_cells for name in re.findall("`(.+?)`", cell)} == read
