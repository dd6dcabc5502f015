"""Reading the report, from the lab's real captures."""

import json
import re
import textwrap
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest

from envtriage.diagnosis import diagnose
from envtriage_parsers import scan
from envtriage_parsers.formats import envtriage_report
from envtriage_parsers.text.page import Page

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests/samples/collector"
INDEX = json.loads((SAMPLES / "index.json").read_text())
PAIRS = [path.stem for path in sorted(SAMPLES.glob("*.json")) if path.stem != "index"]
BOTH_FORMS = ["old-cudnn-on-path.md", "old-cudnn-on-path.json"]


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def report_in(text):
    (report,) = (report for report in scan(text).reports if report.format == "envtriage-collect-env")
    return report


def facts(text):
    return [replace(fact, line=0) for fact in report_in(text).facts]


@pytest.mark.parametrize("entry", INDEX, ids=lambda entry: entry["file"])
def test_each_capture_gets_its_verdict(entry):
    reading = scan(sample(entry["file"]))
    assert [(report.format, report.problem) for report in reading.reports] == [("envtriage-collect-env", None)]
    diagnosis = diagnose([reading])
    lead = diagnosis.suspected[0].cause if diagnosis.suspected else None
    assert lead in (entry["expect"] or [None, *entry.get("note", ())])
    if "note" in entry:
        assert {finding.cause for finding in diagnosis.findings} & set(entry["note"])


@pytest.mark.parametrize("name", PAIRS)
def test_both_forms_give_the_same_facts(name):
    jsonschema.validate(
        json.loads(sample(f"{name}.json")), json.loads((ROOT / "docs/schemas/report.schema.json").read_text())
    )
    assert facts(sample(f"{name}.md")) == facts(sample(f"{name}.json"))


@pytest.mark.parametrize(
    "text",
    [*map(sample, BOTH_FORMS), json.dumps(json.loads(sample(BOTH_FORMS[1])), indent=2)],
    ids=["md", "json", "reformatted"],
)
def test_each_fact_points_at_its_own_line(text):
    lines = text.splitlines()
    versioned = [fact for fact in report_in(text).facts if fact.version]
    assert len(versioned) > 80
    assert all(fact.version in lines[fact.line - 1] for fact in versioned)


@pytest.mark.parametrize(
    "paste",
    [
        lambda text: f"It fails.\n\n```\n{text}```\nThanks! | a | b |",
        lambda text: f"<details><summary>Report</summary>{text}</details>",
        lambda text: textwrap.indent(text, "> "),
        lambda text: textwrap.indent(text, "2026-01-02T03:04:05.678Z     "),
        lambda text: text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace(" | ", "   |   ").replace("| --- ", "|:-----"),
        lambda text: "$ python collect_env.py " + text.strip(),
    ],
    ids=["fenced", "folded", "quoted", "logged", "double-spaced", "aligned", "after a prompt"],
)
@pytest.mark.parametrize("name", BOTH_FORMS)
def test_it_survives_pasting(name, paste):
    assert report_in(paste(sample(name))).problem is None
    assert facts(paste(sample(name))) == facts(sample(name))


@pytest.mark.parametrize("name", ["import-crashes.md", "import-crashes.json", "stub-driver.json", "cudnn-removed.md"])
def test_a_cut_paste_gives_only_true_facts(name):
    text = sample(name).rstrip()
    whole, counts = report_in(text).facts, set()
    for end in range(40, len(text) - 1, 23):
        (report,) = envtriage_report.find(Page(text[:end].splitlines()))
        assert report.problem == "it is cut short"
        assert report.facts == whole[: len(report.facts)]
        counts.add(len(report.facts))
    assert len(counts) > 15


def test_a_paste_without_its_start_or_a_line_says_so():
    text = sample("mixed-folder.md")
    for damaged in (
        text[text.index("| Import") :],
        re.sub(r"\| libnccl.*\n", "", text),
        text.replace("nvidia/nccl", "nvi\ndia/nccl"),
    ):
        assert report_in(damaged).problem == "some of its lines are missing or broken in two"
        assert set(facts(text)) > set(facts(damaged)) > set()


def test_two_reports_stay_apart():
    first, second = sample("healthy.md"), sample("stub-driver.md")
    reports = scan(first[: first.index("| Package | Folder")] + second + first).reports
    assert [report.problem for report in reports] == ["it is cut short", None, None]


@pytest.mark.parametrize("name", BOTH_FORMS)
def test_a_newer_format_is_not_guessed_at(name):
    report = report_in(re.sub(r'(format |_report": )1', r"\g<1>2", sample(name)))
    assert (report.facts, report.problem) == ((), "a newer collector wrote it")


@pytest.mark.parametrize("value", [7, None, True, "two words", "\N{SNOWMAN}"])
def test_a_malformed_value_loses_only_its_entry(value):
    report = json.loads(sample("healthy.json"))
    nccl = next(entry for entry in report["loaded"] if "nccl" in entry["loaded"])
    nccl["version"] = value
    assert report_in(json.dumps(report)).problem == "some of its values are malformed"
    assert [fact.component for fact in set(facts(sample("healthy.json"))) - set(facts(json.dumps(report)))] == ["nccl"]


@pytest.mark.parametrize(
    "rest", ['"1"}', "[]}", '1, "loaded": {"a": {"b": 1}}, "entries": 1}', '1, "gpus": [[["x"]], 3], "entries": "x"}']
)
def test_json_of_another_shape_gives_a_problem(rest):
    assert report_in('{"envtriage_report": ' + rest).problem


@pytest.mark.parametrize("order", [sorted, reversed])
def test_json_reads_the_same_with_its_keys_in_another_order(order):
    original = sample("mixed-folder.json")
    reordered = json.dumps(json.loads(original, object_pairs_hook=lambda pairs: dict(order(pairs))), indent=1)
    text = '{"errors": [{"error": "of another tool"}]}\n' + reordered
    assert (report_in(text).line, report_in(text).problem) == (2, None)
    assert set(facts(text)) == set(facts(original))


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("released").glob("*.facts")), ids=lambda path: path.stem
)
def test_a_report_of_the_first_release_still_gives_every_fact_that_it_gave_then(path):
    report = report_in(path.with_suffix("").read_text(encoding="utf-8"))
    now = [fact.to_json() for fact in report.facts if fact.component not in ("interpreter", "container")]
    assert (report.problem, now) == (None, list(map(json.loads, path.read_text().splitlines())))
